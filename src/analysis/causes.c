#include "analysis/causes.h"

#include "analysis/limits.h"
#include "base/list.h"
#include "base/text.h"

#define LEAST_SHARE 0.4
/* With one run a side there is no interval, but a gap of this factor is worth a look. */
#define LARGE_GAP 1.25
#define FEWER_REQUESTS 4

/*
 * What holds a device back also changes how requests reach it, and that in turn what they cost. So
 * the first rank in which a rule accounts for the gap has the last word.
 */
static const struct cause *const ranks[][7] = {
    {&cause_device_errors, &cause_competing_io, &cause_link_speed},
    {&cause_throttled},
    {&cause_transfer_mode},
    {&cause_write_cache, &cause_read_ahead, &cause_queue_depth},
    {&cause_scheduler},
    {&cause_flush_cost, &cause_write_amplification, &cause_request_split},
    {&cause_command_overhead},
    {&cause_cpu_cost},
};

static bool has_finding(const struct result *result, const char *id, const struct setup *setup,
                        const struct phase *phase)
{
    FOR_EACH (const struct finding, finding, result->findings)
        if (text_equal(finding->id, id) && text_equal(finding->setup, setup->name) &&
            text_equal(finding->phase, phase->name))
            return true;
    return false;
}

/* Then it was not two devices that were compared, and a note says so already. */
static bool is_explained_by_a_note(const struct gap *gap)
{
    static const char *const ids[] = {"cached", "unflushed", "unwritten"};

    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        if (has_finding(gap->result, ids[i], gap->fast.setup, gap->fast.phase) &&
            !has_finding(gap->result, ids[i], gap->slow.setup, gap->slow.phase) &&
            !(device_bytes(&gap->fast) >= 0.8 * gap->fast.of[COUNTER_BYTES]))
            return true;
    return phase_param_is(gap->fast.phase, "engine", "null");
}

/* One target, interleaved, with this one setting varied and nothing else: that is the experiment.
 */
static bool was_switched_alone(const struct gap *gap, const char *key)
{
    g_autoptr(GPtrArray) differing =
        facts_differing(gap->slow.setup->varied, gap->fast.setup->varied);

    return gap->result->design == DESIGN_INTERLEAVED &&
           text_equal(gap->slow.setup->target, gap->fast.setup->target) && differing->len == 1 &&
           text_equal(differing->pdata[0], key);
}

static struct finding *finding_for(const struct gap *gap, const char *id,
                                   enum finding_status status)
{
    struct finding *finding = finding_new(id, status, gap->slow.setup->name, gap->slow.phase->name);

    finding->against = g_strdup(gap->fast.setup->name);
    finding->gap = gap_ratio(gap);
    return finding;
}

struct finding *suspect_of_setting(const struct gap *gap, const char *setting)
{
    for (const struct switchable *switchable = switchables; switchable->name; switchable++) {
        g_autoptr(finding_t) finding = finding_for(gap, switchable->cause, FINDING_LIKELY);

        if (!text_equal(setting, switchable->name) || !suspect_setting(gap, finding, setting))
            continue;
        finding_set_text(finding, "%s is slower for its setting of %s.", gap->slow.setup->name,
                         setting);
        return g_steal_pointer(&finding);
    }
    return NULL;
}

static void add_likely(const struct gap *gap, GPtrArray *found)
{
    for (size_t rank = 0; rank < G_N_ELEMENTS(ranks) && found->len == 0; rank++) {
        for (const struct cause *const *cause = ranks[rank]; *cause; cause++) {
            g_autoptr(finding_t) finding = finding_for(gap, (*cause)->id, FINDING_LIKELY);

            if ((*cause)->applies(gap, finding) && finding->share >= LEAST_SHARE)
                g_ptr_array_add(found, g_steal_pointer(&finding));
        }
    }
}

/* An experiment's outcome stands when its result is judged again. */
static void drop_ruled_out(const struct gap *gap, GPtrArray *found)
{
    const json_t *settings = json_object_get(json_object_get(gap->slow.phase->details, RULED_OUT),
                                             gap->fast.setup->name);

    for (guint i = found->len; i-- > 0;)
        if (json_object_get(settings, ((struct finding *)found->pdata[i])->setting))
            g_ptr_array_remove_index(found, i);
}

/* If the run itself switched one setting, that is the cause, in the rule's words if one saw it. */
static void credit_experiment(const struct gap *gap, GPtrArray *found)
{
    for (const struct switchable *switchable = switchables; switchable->name; switchable++) {
        const char *setting = switchable->name;

        if (!was_switched_alone(gap, setting))
            continue;
        for (guint j = found->len; j-- > 0;)
            if (!text_equal(((struct finding *)found->pdata[j])->setting, setting))
                g_ptr_array_remove_index(found, j);

        struct finding *finding =
            found->len ? g_ptr_array_steal_index(found, 0) : suspect_of_setting(gap, setting);

        if (!finding)
            return;
        finding->status = FINDING_PROVEN;
        finding->share = 1;
        g_clear_pointer(&finding->next, g_free);
        g_ptr_array_add(found, finding);
    }
}

static struct finding *prove_alone(const struct gap *gap, const char *id, GPtrArray *found)
{
    struct finding *finding = finding_for(gap, id, FINDING_PROVEN);

    finding->share = 1;
    g_ptr_array_insert(found, 0, finding);
    return finding;
}

/* The page cache gathers small requests, reads ahead and writes behind. */
static void credit_cache(const struct gap *gap, GPtrArray *found)
{
    if (!was_switched_alone(gap, "cache") || !phase_param_is(gap->slow.phase, "cache", "direct") ||
        !(device_requests(&gap->slow) / gap->slow.work >
          FEWER_REQUESTS * device_requests(&gap->fast) / gap->fast.work))
        return;
    g_ptr_array_set_size(found, 0);

    struct finding *finding = prove_alone(gap, cause_command_overhead.id, found);

    finding_set_text(finding,
                     "%s pays for a command to the device in each operation, where the page cache "
                     "gathers many into one.",
                     gap->slow.setup->name);
    finding_add_evidence(finding, "device requests for each %s: %.3g, against %.3g", gap->unit,
                         device_requests(&gap->slow) / gap->slow.work,
                         device_requests(&gap->fast) / gap->fast.work);
}

/* Beside a driver, what is specific, such as its scheduler, stays as the likely reason. */
static void credit_driver(const struct gap *gap, GPtrArray *found)
{
    for (guint i = found->len; i-- > 0;) {
        const char *id = ((struct finding *)found->pdata[i])->id;

        if (text_equal(id, cause_command_overhead.id) || text_equal(id, cause_cpu_cost.id))
            g_ptr_array_remove_index(found, i);
    }
    finding_set_text(prove_alone(gap, "driver", found),
                     "It is the driver, not the disk: the same disk is faster under %s.",
                     phase_has_own_driver(gap->fast.phase) ? "our own" : "the kernel's");
}

/* What only our own driver can switch. Elsewhere these keys are a user's own. */
static void credit_own_switch(const struct gap *gap, GPtrArray *found)
{
    const char *slow = gap->slow.setup->name;

    if (!phase_has_own_driver(gap->fast.phase) && !phase_has_own_driver(gap->slow.phase))
        return;
    if (was_switched_alone(gap, "driver")) {
        credit_driver(gap, found);
    } else if (was_switched_alone(gap, "mode")) {
        g_ptr_array_set_size(found, 0);
        finding_set_text(prove_alone(gap, cause_transfer_mode.id, found),
                         "%s is slower for its transfer mode.", slow);
    } else if (was_switched_alone(gap, "completion")) {
        g_ptr_array_set_size(found, 0);
        finding_set_text(prove_alone(gap, "driver", found),
                         "%s is slower for the way in which it waits for the disk.", slow);
    }
}

struct finding *unexplained_for(const struct gap *gap)
{
    struct finding *finding = finding_for(gap, "unexplained", FINDING_NOTE);
    bool same_rest = !gap_is_general(gap) && !setup_find_phase(gap->slow.setup, "overhead") &&
                     is_known(gap->slow.of[COUNTER_OPS]);

    finding_set_text(finding, "Nothing that was counted accounts for the gap.");
    if (phase_is_pasted(gap->slow.phase) && !gap->slow.phase->workload)
        return finding;
    if (phase_is_pasted(gap->slow.phase))
        suggest_comparison(gap, finding, true, "# on both, which counts what a paste lacks");
    else if (is_known(gap->slow.of[COUNTER_SECONDS]))
        suggest_comparison(gap, finding, !same_rest, same_rest ? "--profile --prove" : "--profile");
    return finding;
}

static void keep(GPtrArray *causes, struct finding *finding, bool conditional)
{
    if (conditional && finding->status != FINDING_NOTE) {
        g_autofree char *text = g_steal_pointer(&finding->text);

        finding_set_text(finding, "If this gap holds on more runs: %s", text);
    }
    g_ptr_array_add(causes, finding);
}

static bool was_proven(const struct gap *gap)
{
    FOR_EACH (const struct finding, finding, gap->result->findings)
        if (finding->status == FINDING_PROVEN &&
            text_equal(finding->setup, gap->slow.setup->name) &&
            text_equal(finding->against, gap->fast.setup->name) &&
            text_equal(finding->phase, gap->slow.phase->name))
            return true;
    return false;
}

static void explain(GPtrArray *causes, const struct gap *gap, bool conditional)
{
    g_autoptr(GPtrArray) found = LIST_OF(finding_free);

    if (is_explained_by_a_note(gap) || was_proven(gap))
        return;
    if (gap_ratio(gap) > 1) {
        add_likely(gap, found);
        drop_ruled_out(gap, found);
        credit_experiment(gap, found);
        credit_cache(gap, found);
        credit_own_switch(gap, found);
    }
    if (found->len == 0)
        g_ptr_array_add(found, unexplained_for(gap));
    while (found->len)
        keep(causes, g_ptr_array_steal_index(found, 0), conditional);
}

static bool is_a_gap(const struct comparison *comparison)
{
    if (comparison->verdict == VERDICT_BETTER || comparison->verdict == VERDICT_WORSE)
        return true;
    return !is_known(comparison->ratio.low) && !is_known(comparison->welch.difference.low) &&
           fabs(log(comparison->ratio.estimate)) > log(LARGE_GAP);
}

/* The gap that a comparison shows, with the side that did worse as the slow one. */
static bool find_gap(const struct result *result, const struct comparison *comparison,
                     struct gap *gap)
{
    const struct setup *baseline = result_find_setup(result, comparison->baseline);
    const struct setup *setup = result_find_setup(result, comparison->setup);
    const struct phase *first = setup_find_phase(baseline, comparison->phase);
    const struct phase *other = setup_counterpart(setup, baseline, first);

    if (!is_a_gap(comparison) ||
        (!is_known(comparison->ratio.low) && result->design == DESIGN_INTERLEAVED))
        return false;
    *gap = (comparison->ratio.estimate > 1) == result_higher_is_better(result, comparison->metric)
               ? gap_between(result, baseline, first, setup, other)
               : gap_between(result, setup, other, baseline, first);
    return true;
}

/* More CPU at the same speed is a gap too, and its own explanation. */
static void explain_cpu(GPtrArray *causes, const struct result *result,
                        const struct comparison *primary)
{
    const struct comparison *cpu =
        result_find_comparison(result, primary->setup, primary->phase, METRIC_CPU_NS_PER_BYTE);
    struct gap gap;

    if (!cpu || !find_gap(result, cpu, &gap) || fabs(log(cpu->ratio.estimate)) < log(LARGE_GAP))
        return;

    struct finding *finding = finding_for(&gap, cause_cpu_cost.id, FINDING_LIKELY);

    finding->gap = NAN;
    describe_cpu_cost(&gap, finding);
    keep(causes, finding, cpu->verdict == VERDICT_UNDECIDED);
}

/* Alone, a limit is the answer. In a comparison it explains no gap, but may spoil the figures. */
static void add_limits(struct result *result, const struct setup *setup, const struct phase *phase)
{
    static const struct {
        const char *id;
        bool (*applies)(const struct side *, struct finding *);
        bool spoils;
    } limits[] = {
        {"device-errors", limit_errors, true},
        {"competing-io", limit_neighbours, true},
        {"throttled", limit_cap},
        {"link-speed", limit_link},
        {"command-overhead", limit_fixed_cost},
        {"command-overhead", limit_small_requests, true},
    };
    struct side side = side_of(setup, phase, unit_of_work(phase, phase));
    bool alone = result->setups->len == 1;

    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        g_autoptr(finding_t) finding = finding_new(
            limits[i].id, alone ? FINDING_LIKELY : FINDING_NOTE, setup->name, phase->name);

        if ((alone || limits[i].spoils) && limits[i].applies(&side, finding) &&
            !has_finding(result, limits[i].id, setup, phase))
            g_ptr_array_add(result->findings, g_steal_pointer(&finding));
    }
}

/* Causes before notes, and among them those of the widest gap that account for the most. */
static int by_strength(const void *a, const void *b)
{
    const struct finding *left = *(struct finding *const *)a;
    const struct finding *right = *(struct finding *const *)b;
    double difference =
        or_zero(log(right->gap) * right->share) - or_zero(log(left->gap) * left->share);

    if (left->status != right->status)
        return (int)left->status - (int)right->status;
    if (left->status == FINDING_NOTE)
        return is_known(right->gap) - is_known(left->gap);
    return (difference > 0) - (difference < 0);
}

void sort_findings(struct result *result)
{
    g_ptr_array_sort(result->findings, by_strength);
}

void add_causes(struct result *result)
{
    /* Kept apart for now, as each gap looks through the findings that came before. */
    GPtrArray *causes = g_ptr_array_new();
    struct gap gap;

    FOR_EACH (const struct comparison, comparison, result->comparisons) {
        if (!comparison->primary || comparison->metric == METRIC_VALUE)
            continue;
        if (find_gap(result, comparison, &gap))
            explain(causes, &gap, comparison->verdict == VERDICT_UNDECIDED);
        else
            explain_cpu(causes, result, comparison);
    }
    g_ptr_array_extend_and_steal(result->findings, causes);
    FOR_EACH (const struct setup, setup, result->setups)
        FOR_EACH (const struct phase, phase, setup->phases)
            if (!phase_is_part(phase))
                add_limits(result, setup, phase);
    sort_findings(result);
}
