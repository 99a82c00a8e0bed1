/* Where the machine's CPU time goes: this process, kernel threads, other programs, idle. */
#pragma once

#include "model/facts.h"

#include <stdint.h>
#include <sys/types.h>

/* Running totals; only the change between two readings means anything. NAN is unknown. */
struct cpu_reading {
    double capacity_ns;       /* wall time, for each CPU */
    double unused_ns;         /* idle, waiting for I/O, or taken by the hypervisor */
    double user_ns;           /* of all tasks, by ticks */
    double own_ns;            /* this process, at the moment of those three */
    double system_ns;         /* like user_ns; it may stay 0 if `starts` does */
    double starts;            /* of processes and threads */
    double kernel_threads_ns; /* stays 0 in a container, which hides them */
    double others_ns;         /* the other programs that we can see */
    double others_bytes;      /* that they read and wrote, on any device */
    double all_interrupts;
    double device_interrupts;
};

struct cpu_watch;

struct cpu_watch *cpu_watch_new(void);
void cpu_watch_free(struct cpu_watch *watch);
/*
 * Each of the next two fills its part of `reading`. `neighbours` may be NULL; it gets the bytes
 * that other programs read and wrote since the last call, by their names, and whether they have
 * something open on `device`.
 */
void cpu_watch_read_tasks(struct cpu_watch *watch, struct cpu_reading *reading, json_t *neighbours,
                          dev_t device);
/* `lines` (of unsigned) are the interrupt lines to count as the device's; if none, all devices'
 * count. */
void cpu_read_machine(const GArray *lines, struct cpu_reading *reading);

enum task_kind {
    TASK_NEW, /* since the tasks were last read */
    TASK_KERNEL,
    TASK_PROGRAM,
};

enum task_kind cpu_watch_kind_of(const struct cpu_watch *watch, pid_t pid);

struct own_usage {
    double cpu_ns; /* with the children that it has waited for, as are the others */
    double user_ns;
    double context_switches;
    double bytes_read;    /* asked of block devices */
    double bytes_written; /* to them, or dirtied in the page cache */
};

struct own_usage own_usage_read(void);
