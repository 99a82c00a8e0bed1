#include "probe/meter.h"

#include "os/clock.h"
#include "os/cpu.h"
#include "os/kernel_log.h"
#include "probe/peers.h"
#include "probe/profiler.h"
#include "probe/ticker.h"

#include <unistd.h>

/* A request may cost a wake-up of a kernel thread and one of the caller, besides its interrupt. */
#define WAKE_UPS_PER_REQUEST 2
#define DEPTH_SAMPLE_MS 8

struct snapshot {
    uint64_t now_ns;
    struct own_usage own;
    struct cpu_reading cpu;
    struct counters devices;
};

struct meter {
    struct cpu_watch *cpu_watch;
    struct ticker *depth_ticker;
    struct counters depth;
    struct profiler *profiler; /* NULL unless asked for */
    int kernel_log;
    json_t *seen;
    struct block_stack *no_devices;
    const struct block_stack *stack;
    struct snapshot start;
    double written_at_stop; /* by the devices, in bytes */
    uint64_t opened_ns;     /* for all ranks */
};

/* The kernel's mean queue length will not do, as it includes what waits in the scheduler. */
static void sample_depth(void *context)
{
    struct meter *meter = context;
    double in_flight = block_in_flight(meter->stack);

    counters_add(&meter->depth, COUNTER_DEPTH_SUM, in_flight);
    counters_add(&meter->depth, COUNTER_DEPTH_SAMPLES, is_known(in_flight) ? 1 : NAN);
}

struct meter *meter_new(void)
{
    struct meter *meter = g_new0(struct meter, 1);

    meter->cpu_watch = cpu_watch_new();
    meter->depth_ticker = ticker_new(sample_depth, meter, DEPTH_SAMPLE_MS);
    meter->kernel_log = kernel_log_open();
    meter->seen = json_object();
    meter->no_devices = block_stack_new();
    return meter;
}

bool meter_profile(struct meter *meter, bool children, GError **error)
{
    meter->profiler = profiler_new(meter->cpu_watch, children, error);
    return meter->profiler != NULL;
}

json_t *meter_take_sightings(struct meter *meter)
{
    json_t *seen = meter->seen;

    meter->seen = json_object();
    return seen;
}

void meter_skip_log(struct meter *meter)
{
    if (meter->kernel_log >= 0)
        close(meter->kernel_log);
    meter->kernel_log = kernel_log_open();
}

void meter_free(struct meter *meter)
{
    cpu_watch_free(meter->cpu_watch);
    ticker_free(meter->depth_ticker);
    g_clear_pointer(&meter->profiler, profiler_free);
    if (meter->kernel_log >= 0)
        close(meter->kernel_log);
    json_decref(meter->seen);
    block_stack_free(meter->no_devices);
    g_free(meter);
}

/* The slowest readings come first here and last in meter_stop, and so stay outside the window. */
void meter_start(struct meter *meter, const struct block_stack *stack, bool watch_depth)
{
    struct snapshot *start = &meter->start;

    meter->stack = stack = stack ? stack : meter->no_devices;
    start->devices = meter->depth = counters_unknown();
    peers_meet(MEETING_WINDOW, NULL, NULL);
    if (peers_leads_node())
        cpu_watch_read_tasks(meter->cpu_watch, &start->cpu, NULL, 0);
    if (meter->profiler)
        profiler_get_ready(meter->profiler);
    block_read_counters(stack, &start->devices);
    cpu_read_machine(stack->interrupt_lines, &start->cpu);
    meter->opened_ns = peers_open_window();
    if (watch_depth && peers_leads_node() && is_known(start->devices.of[COUNTER_DEVICE_READS]))
        ticker_start(meter->depth_ticker);
    if (meter->profiler)
        profiler_start(meter->profiler);
    start->own = own_usage_read();
    start->now_ns = clock_now_ns();
}

/*
 * The busy time that no task was charged for went to interrupts. Timers and other devices
 * interrupt an idle machine too, so the load gets the share that it can have caused.
 */
static void add_machine_cpu(const struct snapshot *start, const struct snapshot *end,
                            struct counters *window)
{
    const struct cpu_reading *a = &start->cpu;
    const struct cpu_reading *b = &end->cpu;
    double *of = window->of;
    double kernel_threads_ns = b->kernel_threads_ns - a->kernel_threads_ns;
    double others_ns = b->others_ns - a->others_ns;
    double busy_ns = (b->capacity_ns - a->capacity_ns) - (b->unused_ns - a->unused_ns);
    double charged_ns = (b->own_ns - a->own_ns) + kernel_threads_ns + others_ns;
    double interrupts = rise_of(a->device_interrupts, b->device_interrupts, 1);
    double requests = or_zero(of[COUNTER_DEVICE_READS] + of[COUNTER_DEVICE_WRITES]);
    double share = fmin(1, (interrupts + WAKE_UPS_PER_REQUEST * requests) /
                               (rise_of(a->all_interrupts, b->all_interrupts, 1) + 1));
    double user_ns = b->user_ns - a->user_ns;
    /*
     * Of programs that were short-lived or are hidden. System ticks may fall in step with the load,
     * or be those of hidden kernel threads, so they count only if tasks began and none is hidden.
     */
    double unseen_ns = b->starts > a->starts && b->kernel_threads_ns > 0
                           ? user_ns + (b->system_ns - a->system_ns) - charged_ns
                           : user_ns - of[COUNTER_USER_CPU_NS] - others_ns;

    of[COUNTER_INTERRUPTS] = interrupts;
    of[COUNTER_KERNEL_THREAD_CPU_NS] = kernel_threads_ns;
    of[COUNTER_OTHER_CPU_NS] = others_ns;
    of[COUNTER_OTHER_PROGRAMS_BYTES] = b->others_bytes - a->others_bytes;
    of[COUNTER_INTERRUPT_CPU_NS] = round(share * (busy_ns - charged_ns));
    of[COUNTER_UNSEEN_CPU_NS] = round(share * unseen_ns);
    of[COUNTER_CPU_NS] =
        of[COUNTER_PROCESS_CPU_NS] + kernel_threads_ns + of[COUNTER_INTERRUPT_CPU_NS];
}

void meter_forget_cpu(struct counters *window)
{
    static const enum counter costs[] = {
        COUNTER_CPU_NS,        COUNTER_PROCESS_CPU_NS,       COUNTER_USER_CPU_NS,
        COUNTER_SYSTEM_CPU_NS, COUNTER_KERNEL_THREAD_CPU_NS, COUNTER_INTERRUPT_CPU_NS,
        COUNTER_UNSEEN_CPU_NS};

    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++)
        window->of[costs[i]] = NAN;
}

void meter_stop(struct meter *meter, struct counters *counters)
{
    const struct snapshot *start = &meter->start;
    struct snapshot end = {0};

    end.now_ns = clock_now_ns();
    end.own = own_usage_read();

    uint64_t span_ns = peers_close_window(meter->opened_ns, start->now_ns, end.now_ns);
    double watching_ns =
        ticker_stop(meter->depth_ticker) + (meter->profiler ? profiler_stop(meter->profiler) : 0);
    struct counters window = meter->depth;
    double own_ns = fmax(0, end.own.cpu_ns - start->own.cpu_ns - watching_ns);

    end.devices = counters_unknown();
    cpu_read_machine(meter->stack->interrupt_lines, &end.cpu);
    block_read_counters(meter->stack, &end.devices);
    if (meter->profiler)
        profiler_collect(meter->profiler, own_ns, facts_group(meter->seen, "profile"));
    if (peers_leads_node())
        cpu_watch_read_tasks(meter->cpu_watch, &end.cpu, facts_group(meter->seen, "neighbours"),
                             meter->stack->number);
    kernel_log_read_trouble(meter->kernel_log, meter->stack,
                            facts_group(meter->seen, "kernel_log"));
    /* What a rank does next must not get into its leader's readings. */
    peers_meet(MEETING_WINDOW, NULL, NULL);

    counters_add_change(&window, &start->devices, &end.devices);
    meter->written_at_stop = end.devices.of[COUNTER_DEVICE_BYTES_WRITTEN];
    window.of[COUNTER_SECONDS] = (double)span_ns / 1e9;
    window.of[COUNTER_PROCESS_CPU_NS] = own_ns;
    window.of[COUNTER_USER_CPU_NS] = fmin(own_ns, end.own.user_ns - start->own.user_ns);
    window.of[COUNTER_SYSTEM_CPU_NS] = own_ns - window.of[COUNTER_USER_CPU_NS];
    window.of[COUNTER_CONTEXT_SWITCHES] = end.own.context_switches - start->own.context_switches;
    window.of[COUNTER_PROCESS_BYTES_READ] = end.own.bytes_read - start->own.bytes_read;
    window.of[COUNTER_PROCESS_BYTES_WRITTEN] = end.own.bytes_written - start->own.bytes_written;
    /* The kernel charges no process for commands that are passed through. */
    if (meter->stack->tally) {
        window.of[COUNTER_PROCESS_BYTES_READ] = window.of[COUNTER_DEVICE_BYTES_READ];
        window.of[COUNTER_PROCESS_BYTES_WRITTEN] = window.of[COUNTER_DEVICE_BYTES_WRITTEN];
    }
    add_machine_cpu(start, &end, &window);
    if (meter->stack->tally && meter->stack->tally->polled)
        meter_forget_cpu(&window);
    counters_merge(counters, &window);
}

double meter_bytes_written_since(const struct meter *meter)
{
    struct counters now = counters_unknown();

    block_read_counters(meter->stack, &now);
    return now.of[COUNTER_DEVICE_BYTES_WRITTEN] - meter->written_at_stop;
}

void meter_set_process_cpu(struct counters *counters, double user_ns, double system_ns)
{
    double *of = counters->of;

    of[COUNTER_CPU_NS] += user_ns + system_ns - of[COUNTER_PROCESS_CPU_NS];
    of[COUNTER_PROCESS_CPU_NS] = user_ns + system_ns;
    of[COUNTER_USER_CPU_NS] = user_ns;
    of[COUNTER_SYSTEM_CPU_NS] = system_ns;
}
