#include "os/machine.h"

#include "base/units.h"
#include "os/cgroup.h"
#include "os/posix/native.h"
#include "os/sysfs.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Stops at the first CPU: the whole file is slow to make on a large machine. */
static void add_cpu_model(json_t *facts)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    char line[256];

    while (file && fgets(line, sizeof line, file) && line[0] != '\n') {
        char *value = strchr(line, ':');

        if (value && g_str_has_prefix(line, "model name"))
            facts_set_text(facts, "cpu.model", g_strstrip(value + 1));
    }
    if (file)
        (void)fclose(file);
}

void native_add_machine_facts(json_t *facts)
{
    g_autofree char *governor =
        sysfs_text("/sys/devices/system/cpu/cpu0", "cpufreq/scaling_governor");

    add_cpu_model(facts);
    facts_set_text(facts, "cpu.governor", governor);
}

char *machine_boot_id(void)
{
    return sysfs_text("/proc/sys/kernel/random", "boot_id");
}

uint64_t memory_available_bytes(void)
{
    g_autofree char *memory = sysfs_text("/proc", "meminfo");
    double bytes = fmin(memory_total_bytes(), sysfs_field(memory, "MemAvailable:") * KIB);

    return (uint64_t)fmin(bytes, cgroup_memory_limit_bytes());
}

static size_t mapped_bytes(size_t bytes)
{
    return bytes < OWN_HUGE_PAGE_BYTES ? bytes
                                       : (bytes + HUGE_PAGE_BYTES - 1) & ~(HUGE_PAGE_BYTES - 1);
}

/* Only an aligned stretch can be a huge page, and before 6.7 Linux aligns none by itself. */
static char *map_aligned(size_t length)
{
    size_t spare = length < HUGE_PAGE_BYTES ? 0 : HUGE_PAGE_BYTES;
    char *memory =
        mmap(NULL, length + spare, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        return NULL;

    size_t before = spare ? -(uintptr_t)memory % HUGE_PAGE_BYTES : 0;

    if (before)
        munmap(memory, before);
    if (spare)
        munmap(memory + before + length, spare - before);
    return memory + before;
}

void *memory_map(size_t bytes)
{
    size_t length = mapped_bytes(bytes);
    char *memory = map_aligned(length);

    if (!memory)
        return NULL;
    madvise(memory, length, MADV_HUGEPAGE);
    /* The guardian is a fork, and sharing these pages with it would put copying into a slice. */
    madvise(memory, length, MADV_DONTFORK);
    return memset(memory, 0, bytes);
}

void memory_unmap(void *memory, size_t bytes)
{
    if (memory)
        munmap(memory, mapped_bytes(bytes));
}
