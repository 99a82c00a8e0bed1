#include "os/cpu.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/freebsd/interrupts.h"
#include "os/freebsd/sysctl.h"

#include <sys/param.h>

#include <math.h>
#include <sys/resource.h>
#include <sys/user.h>
#include <unistd.h>

struct cpu_watch {
    GHashTable *runtimes_us; /* pid to uint64_t, at the latest reading */
    double kernel_threads_ns;
    double others_ns;
};

struct cpu_watch *cpu_watch_new(void)
{
    struct cpu_watch *watch = g_new0(struct cpu_watch, 1);

    watch->runtimes_us = g_hash_table_new(NULL, NULL);
    return watch;
}

void cpu_watch_free(struct cpu_watch *watch)
{
    g_hash_table_unref(watch->runtimes_us);
    g_free(watch);
}

/* Interrupt handlers are threads of a kernel process, and so is idleness. */
static void add_process(struct cpu_watch *watch, const struct kinfo_proc *process, GHashTable *now)
{
    const uint64_t *before =
        g_hash_table_lookup(watch->runtimes_us, GINT_TO_POINTER(process->ki_pid));
    uint64_t before_us = before && *before <= process->ki_runtime ? *before : 0;
    bool in_kernel = process->ki_flag & P_KPROC;

    if (process->ki_pid == getpid() || (in_kernel && text_equal(process->ki_comm, "idle")))
        return;
    *(in_kernel ? &watch->kernel_threads_ns : &watch->others_ns) +=
        1e3 * (double)(process->ki_runtime - before_us);
    g_hash_table_insert(now, GINT_TO_POINTER(process->ki_pid),
                        g_memdup2(&process->ki_runtime, sizeof(uint64_t)));
}

void cpu_watch_read_tasks(struct cpu_watch *watch, struct cpu_reading *reading, json_t *neighbours,
                          dev_t device)
{
    size_t bytes = 0;
    g_autofree struct kinfo_proc *table = sysctl_fetch("kern.proc.proc", &bytes);
    GHashTable *now = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    (void)neighbours;
    (void)device;
    for (size_t i = 0; i < bytes / sizeof *table && table[i].ki_structsize == sizeof *table; i++)
        add_process(watch, &table[i], now);
    g_hash_table_unref(watch->runtimes_us);
    watch->runtimes_us = now;

    /* A jail, or security.bsd.see_other_uids, hides the kernel's own process with the rest. */
    bool sees_all = g_hash_table_contains(now, GINT_TO_POINTER(0));

    reading->kernel_threads_ns = sees_all ? watch->kernel_threads_ns : NAN;
    reading->others_ns = sees_all ? watch->others_ns : NAN;
    reading->others_bytes = NAN;
}

void cpu_read_machine(const GArray *lines, struct cpu_reading *reading)
{
    long ticks[CPUSTATES];
    struct clockinfo rates;

    reading->own_ns = own_usage_read().cpu_ns;
    reading->capacity_ns = reading->unused_ns = reading->user_ns = NAN;
    interrupts_read(lines, reading);
    if (!sysctl_read("kern.cp_time", ticks, sizeof ticks) ||
        !sysctl_read("kern.clockrate", &rates, sizeof rates))
        return;

    double tick_ns = 1e9 / (rates.stathz ? rates.stathz : rates.hz);

    reading->capacity_ns = 0;
    for (int i = 0; i < CPUSTATES; i++)
        reading->capacity_ns += (double)ticks[i] * tick_ns;
    reading->unused_ns = (double)ticks[CP_IDLE] * tick_ns;
    reading->user_ns = (double)(ticks[CP_USER] + ticks[CP_NICE]) * tick_ns;
}
