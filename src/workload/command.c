/* Times a whole shell command. */
#include "os/process.h"
#include "workload/workload.h"

struct command {
    const struct site *site;
    bool wrote;
};

static void *prepare(const struct site *site, const struct workload_type *type, GError **error)
{
    (void)type;
    /* What a hook or anyone else left dirty is not this command's to pay for. */
    if (!write_back_target(site->target, error))
        return NULL;

    struct command *command = g_new0(struct command, 1);

    command->site = site;
    return command;
}

static bool time_process(struct command *command, struct process *process,
                         struct counters *counters, GError **error)
{
    const struct site *site = command->site;
    struct process_usage usage;

    meter_start(site->workshop->meter, site->target->stack, false);

    bool succeeded = process_run(process, &usage, error);

    meter_stop(site->workshop->meter, counters);
    if (!succeeded)
        return false;
    meter_set_process_cpu(counters, usage.user_ns, usage.system_ns);
    counters->of[COUNTER_SECONDS] = (double)usage.real_ns / 1e9;
    counters->of[COUNTER_REPEATS] = 1;
    counters->of[COUNTER_PEAK_MEMORY_BYTES] = usage.peak_memory_bytes;
    command->wrote = usage.wrote;
    return true;
}

static bool run(void *state, struct slice_limit limit, struct outcome *outcome, GError **error)
{
    struct command *command = state;
    const struct site *site = command->site;
    bool inside = site->phase->runs_in_target && site->target->kind == TARGET_DIRECTORY;
    g_autoptr(process_t) process = process_prepare(
        site->phase->command, inside ? site->target->path : NULL, site->setup->environment, error);

    (void)limit;
    if (process && time_process(command, process, &outcome_whole(outcome)->counters, error))
        return true;
    g_prefix_error(error,
                   "the command '%s' failed%s%s: ", facts_text(site->phase->config, "command"),
                   inside ? " in " : "", inside ? site->target->name : "");
    return false;
}

static bool settle(void *state, struct counters *counters, GError **error)
{
    struct command *command = state;

    if (command->wrote) {
        uint64_t start_ns = clock_now_ns();

        command->wrote = false;
        if (!write_back_target(command->site->target, error))
            return false;
        count_write_back(command->site->workshop->meter, start_ns, counters);
        return true;
    }
    counters_add(counters, COUNTER_SETTLE_NS, filesystem_sync_waits ? 0 : NAN);
    if (is_known(counters->of[COUNTER_DEVICE_BYTES_WRITTEN]))
        counters_add(counters, COUNTER_SETTLE_BYTES, 0);
    return true;
}

const struct workload_type workload_command = {
    .name = "command",
    .uses = USES_RUNS,
    .footing = ON_ANYTHING,
    .primary = METRIC_REAL_S,
    .warmups = 1,
    .least_repeats = 5,
    .prepare = prepare,
    .run = run,
    .settle = settle,
    .release = g_free,
};
