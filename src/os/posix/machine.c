#include "os/machine.h"

#include "base/units.h"
#include "os/posix/native.h"

#include <math.h>
#include <sys/utsname.h>
#include <unistd.h>

double memory_total_bytes(void)
{
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

void machine_add_facts(json_t *facts)
{
    struct utsname names;

    if (uname(&names) == 0) {
        facts_set_text(facts, "kernel.name", names.sysname);
        facts_set_text(facts, "kernel.release", names.release);
        facts_set_text(facts, "cpu.arch", names.machine);
    }
    facts_set_number(facts, "cpu.count", g_get_num_processors());
    native_add_machine_facts(facts);
    /* Rounded, since what the kernel keeps for itself changes a little with each boot. */
    facts_set_number(facts, "memory.gib", round(memory_total_bytes() / GIB * 10) / 10);
}
