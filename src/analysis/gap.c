#include "analysis/gap.h"

#include "base/list.h"
#include "base/text.h"

#define SMALL_BYTES (16 * KIB)

const struct switchable switchables[] = {
    {"scheduler", "queue.scheduler", "scheduler"},
    {"max-sectors-kb", "queue.max_sectors_kb", "request-split"},
    {"queue-depth", "queue.depth", "queue-depth"},
    {"read-ahead-kb", "queue.read_ahead_kb", "read-ahead"},
    {"nr-requests", "queue.nr_requests", "queue-depth"},
    {"write-cache", "device.write_cache", "write-cache"},
    {NULL},
};

enum counter unit_of_work(const struct phase *a, const struct phase *b)
{
    if (phases_differ_in_size(a, b))
        return COUNTER_BYTES;
    return is_known(a->totals.of[COUNTER_OPS]) ? COUNTER_OPS : COUNTER_REPEATS;
}

struct side side_of(const struct setup *setup, const struct phase *phase, enum counter work)
{
    const double *of = phase->totals.of;
    struct time_split split = time_split_of(phase, work);
    /* At a fixed rate the pace is a given, and the wait is what differs. */
    bool paced = is_known(facts_number(phase->params, "rate"));
    double pace_ns = paced ? split.total : 1e9 * of[COUNTER_SECONDS] / of[work];

    return (struct side){setup, phase, of, of[work], pace_ns, of[COUNTER_CPU_NS] / of[work], split};
}

struct gap gap_between(const struct result *result, const struct setup *slow_setup,
                       const struct phase *slow, const struct setup *fast_setup,
                       const struct phase *fast)
{
    enum counter work = unit_of_work(slow, fast);
    struct gap gap = {result, side_of(slow_setup, slow, work), side_of(fast_setup, fast, work),
                      work == COUNTER_OPS     ? "operation"
                      : work == COUNTER_BYTES ? "byte"
                                              : "run"};

    if (!is_known(gap.slow.cpu_ns + gap.fast.cpu_ns)) {
        gap.slow.cpu_ns = per_op(&gap.slow, COUNTER_PROCESS_CPU_NS);
        gap.fast.cpu_ns = per_op(&gap.fast, COUNTER_PROCESS_CPU_NS);
    }
    return gap;
}

double device_requests(const struct side *side)
{
    const double *of = side->of;

    return of[COUNTER_DEVICE_READS] +
           fmax(0, of[COUNTER_DEVICE_WRITES] - or_zero(of[COUNTER_DEVICE_FLUSHES]));
}

double device_bytes(const struct side *side)
{
    return side->of[COUNTER_DEVICE_BYTES_READ] + side->of[COUNTER_DEVICE_BYTES_WRITTEN];
}

bool side_writes(const struct side *side)
{
    return is_known(side->of[COUNTER_BYTES_WRITTEN]) ? side->of[COUNTER_BYTES_WRITTEN] > 0
                                                     : side->of[COUNTER_PROCESS_BYTES_WRITTEN] > 0;
}

double side_concurrency(const struct side *side)
{
    return fmax(1, side->of[COUNTER_LATENCY_NS] / 1e9 / side->of[COUNTER_SECONDS]);
}

double gap_ratio(const struct gap *gap)
{
    return gap->slow.pace_ns / gap->fast.pace_ns;
}

static double at_most_all(double share)
{
    return share > 1 ? 1 : share;
}

double gap_share_of_time(const struct gap *gap, double extra_ns)
{
    return at_most_all(extra_ns / (gap->slow.pace_ns - gap->fast.pace_ns));
}

double gap_share_of_factor(const struct gap *gap, double factor)
{
    return at_most_all(log(factor) / log(gap_ratio(gap)));
}

/* An operation's waits overlap those of others, so each counts by its share of the whole. */
double gap_share_elsewhere(const struct gap *gap)
{
    const struct side *slow = &gap->slow;
    const struct side *fast = &gap->fast;

    return gap_share_of_time(gap, slow->pace_ns * slow->split.elsewhere / slow->split.total -
                                      fast->pace_ns * fast->split.elsewhere / fast->split.total);
}

const struct phase *small_reads_of(const struct side *side)
{
    FOR_EACH (const struct phase, phase, side->setup->phases) {
        const json_t *params = phase->params;

        if (phase != side->phase && facts_number(params, "bs") <= SMALL_BYTES &&
            facts_number(params, "depth") * facts_number(params, "jobs") == 1 &&
            phase_param_is(phase, "cache", "direct") &&
            phase->totals.of[COUNTER_BYTES_WRITTEN] == 0)
            return phase;
    }
    return NULL;
}

bool gap_is_general(const struct gap *gap)
{
    const struct phase *slow = small_reads_of(&gap->slow);
    const struct phase *fast = small_reads_of(&gap->fast);

    return slow && fast &&
           gap_share_of_factor(gap, phase_value(slow, METRIC_LATENCY_MEAN_NS) /
                                        phase_value(fast, METRIC_LATENCY_MEAN_NS)) > 0.7;
}

bool fact_differs(const struct gap *gap, const char *key)
{
    const json_t *slow = json_object_get(gap->slow.setup->facts, key);
    const json_t *fast = json_object_get(gap->fast.setup->facts, key);

    return slow && fast && !json_equal(slow, fast);
}

bool add_fact_if_differs(const struct gap *gap, struct finding *finding, const char *key)
{
    if (!fact_differs(gap, key))
        return false;

    g_autofree char *slow = facts_describe(gap->slow.setup->facts, key);
    g_autofree char *fast = facts_describe(gap->fast.setup->facts, key);

    finding_add_evidence(finding, "%s is %s there and %s on %s", key, slow, fast,
                         gap->fast.setup->name);
    return true;
}

static const char *fact_of(const char *setting)
{
    for (const struct switchable *switchable = switchables; switchable->name; switchable++)
        if (text_equal(setting, switchable->name))
            return switchable->fact;
    return "";
}

char *setting_value(const struct setup *setup, const char *setting)
{
    const json_t *value = json_object_get(setup->facts, fact_of(setting));

    if (json_is_boolean(value))
        return g_strdup(json_is_true(value) ? "on" : "off");
    return value ? facts_describe(setup->facts, fact_of(setting)) : NULL;
}

static void append_word(GString *command, const char *before, const char *word)
{
    g_autofree char *quoted = word ? text_shell_word(word) : NULL;

    if (word)
        g_string_append_printf(command, " %s%s", before, quoted);
}

static void append_param(GString *command, const struct phase *phase, const char *key,
                         const char *usual)
{
    g_autofree char *value = facts_describe(phase->params, key);
    g_autofree char *option = g_strdup_printf("--%s ", key);
    double number = facts_number(phase->params, key);

    if (text_equal(key, "bs") && fmod(number, KIB) == 0) {
        g_free(value);
        value = fmod(number, MIB) == 0 ? g_strdup_printf("%.0fm", number / MIB)
                                       : g_strdup_printf("%.0fk", number / KIB);
    }
    /* The jobs of a whole cluster are no load for one machine. */
    if (text_equal(key, "jobs") && json_object_get(phase->params, "ranks"))
        return;
    if (json_object_get(phase->params, key) && !text_equal(value, usual))
        append_word(command, option, value);
}

/* A command line is only ever shown, never run. `varied` may be NULL; its keys are left out. */
static void append_load(GString *command, const struct phase *phase, GPtrArray *varied)
{
    static const char *const usual[][2] = {
        {"command", NULL},   {"bs", NULL},        {"depth", "1"},  {"jobs", "1"},
        {"cache", "direct"}, {"engine", "psync"}, {"driver", NULL}};

    if (text_equal(phase->workload, "fio")) {
        const char *path = facts_text(phase->params, "job_file");

        if (!(varied && g_ptr_array_find_with_equal_func(varied, "fio", g_str_equal, NULL)))
            append_word(command, "--fio ", path ? path : "JOBFILE");
        return;
    }
    if (!facts_text(phase->params, "command") && (phase->workload || !phase_is_pasted(phase)))
        append_word(command, "-w ", phase->workload ? phase->workload : phase->name);
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        if (!(varied && g_ptr_array_find_with_equal_func(varied, usual[i][0], g_str_equal, NULL)) &&
            !text_equal(facts_text(phase->params, usual[i][0]), "io_uring"))
            append_param(command, phase, usual[i][0], usual[i][1]);
}

static const char *target_of(const struct side *side)
{
    return side->setup->target ? side->setup->target : "TARGET";
}

static GString *start_command(const char *verb, const struct side *side)
{
    GString *command = g_string_new("ioverdict ");

    g_string_append(command, verb);
    append_word(command, "", target_of(side));
    return command;
}

static void end_command(GString *command, const char *more, struct finding *finding)
{
    g_string_append_printf(command, " %s", more);
    g_free(finding->next);
    finding->next = g_strchomp(g_string_free(command, false));
}

void suggest(const struct side *side, struct finding *finding, const char *verb, const char *more)
{
    end_command(start_command(verb, side), more, finding);
}

void suggest_run(const struct side *side, struct finding *finding, const char *more)
{
    GString *command = start_command("run", side);

    append_load(command, side->phase, NULL);
    end_command(command, more, finding);
}

void suggest_comparison(const struct gap *gap, struct finding *finding, bool same_load,
                        const char *more)
{
    /* A result holds a command as it ran: without its hooks, and with each {KEY} filled in. */
    if (same_load && facts_text(gap->slow.phase->params, "command") &&
        !phase_is_pasted(gap->slow.phase)) {
        end_command(g_string_new("ioverdict run ..."), more, finding);
        return;
    }

    g_autoptr(GPtrArray) varied = facts_differing(gap->slow.setup->varied, gap->fast.setup->varied);

    /* What is varied in a job may mean nothing to another workload. */
    if (!same_load && varied->len && text_equal(gap->slow.phase->workload, "fio")) {
        same_load = true;
        more = "--profile";
    }

    GString *command = start_command("run", &gap->fast);

    if (!text_equal(target_of(&gap->fast), target_of(&gap->slow)))
        append_word(command, "", target_of(&gap->slow));
    if (same_load)
        append_load(command, gap->slow.phase, varied);
    FOR_EACH (const char, key, varied) {
        g_autofree char *fast = facts_describe(gap->fast.setup->varied, key);
        g_autofree char *slow = facts_describe(gap->slow.setup->varied, key);
        g_autofree char *values = g_strdup_printf("%s=%s,%s", key, fast, slow);

        if (same_load || !json_object_get(gap->slow.phase->params, key) ||
            text_equal(key, "engine") || text_equal(key, "driver"))
            append_word(command, "--vary ", values);
    }
    end_command(command, more, finding);
}

bool suspect_setting(const struct gap *gap, struct finding *finding, const char *setting)
{
    if (!add_fact_if_differs(gap, finding, fact_of(setting)))
        return false;
    if (finding->setting)
        return true;

    g_autofree char *now = setting_value(gap->slow.setup, setting);

    finding->setting = g_strdup(setting);
    finding->value = setting_value(gap->fast.setup, setting);

    g_autofree char *values = g_strdup_printf("%s=%s,%s", setting, now, finding->value);
    g_autofree char *word = text_shell_word(values);
    g_autofree char *more = g_strconcat("--vary ", word, NULL);

    suggest_run(&gap->slow, finding, more);
    return true;
}
