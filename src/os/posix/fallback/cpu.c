/* POSIX tells a process of its own CPU time and no other. */
#include "os/cpu.h"

#include <math.h>

struct cpu_watch *cpu_watch_new(void)
{
    return NULL;
}

void cpu_watch_free(struct cpu_watch *watch)
{
    (void)watch;
}

void cpu_watch_read_tasks(struct cpu_watch *watch, struct cpu_reading *reading, json_t *neighbours,
                          dev_t device)
{
    (void)watch;
    (void)neighbours;
    (void)device;
    reading->kernel_threads_ns = reading->others_ns = reading->others_bytes = NAN;
}

void cpu_read_machine(const GArray *lines, struct cpu_reading *reading)
{
    (void)lines;
    reading->own_ns = own_usage_read().cpu_ns;
    reading->capacity_ns = reading->unused_ns = reading->user_ns = NAN;
    reading->all_interrupts = reading->device_interrupts = NAN;
}
