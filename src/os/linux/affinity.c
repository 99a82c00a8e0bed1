#include "os/thread.h"

#include <errno.h>
#include <sched.h>
#include <stdint.h>

static _Thread_local cpu_set_t unpinned;

bool thread_pin(const char *cpus, GError **error)
{
    g_auto(GStrv) ranges = g_strsplit(cpus, ",", -1);
    cpu_set_t set;

    CPU_ZERO(&set);
    for (char **range = ranges; *range; range++) {
        char *end;
        uint64_t first = g_ascii_strtoull(*range, &end, 10);
        uint64_t last = *end == '-' ? g_ascii_strtoull(end + 1, NULL, 10) : first;

        for (uint64_t cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, &set);
    }
    sched_getaffinity(0, sizeof unpinned, &unpinned);
    return sched_setaffinity(0, sizeof set, &set) == 0 ||
           refuse(error, "cannot run on CPUs %s: %s", cpus,
                  errno == EINVAL ? "none of them is there, or allowed" : g_strerror(errno));
}

void thread_unpin(void)
{
    sched_setaffinity(0, sizeof unpinned, &unpinned);
}
