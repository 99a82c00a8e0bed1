/* Which layers and functions take really more or less time for each operation than on the baseline.
 */
#include "analysis/analysis.h"
#include "analysis/gap.h"
#include "base/list.h"
#include "model/pairing.h"
#include "model/profile.h"

/* Of the larger side's total. Less is not worth a line, and has too few samples for an interval. */
#define LEAST_SHARE 0.03
#define FEWEST_SAMPLES 20
#define SAMPLE_NS (1e9 / PROFILE_SAMPLES_PER_S)
/* Batches of one saved run do not show how much the next run would differ. */
#define ONE_RUN_TOLERANCE 0.3
#define CALLEE_SHARE 0.8

struct contrast {
    const json_t *profiles[2]; /* the baseline's first */
    json_t *sums[2];
    const char *work; /* the counter that times are divided by */
    double tolerance;
    double alpha;
};

static double per_work(const struct contrast *contrast, const json_t *batch, const char *group,
                       const char *name)
{
    return or_zero(facts_number(json_object_get(batch, group), name)) /
           facts_number(json_object_get(batch, "counters"), contrast->work);
}

static struct summary across_batches(const struct contrast *contrast, int side, const char *group,
                                     const char *name)
{
    const json_t *batches = json_object_get(contrast->profiles[side], "batches");
    g_autofree double *values = g_new(double, json_array_size(batches));
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(batches); i++)
        if (isfinite(values[count] = per_work(contrast, json_array_get(batches, i), group, name)))
            count++;

    struct summary summary = summarise(values, count);
    double work = facts_number(json_object_get(contrast->sums[side], "counters"), contrast->work);

    summary.mean = per_work(contrast, contrast->sums[side], group, name);
    /* Counting samples has an error of its own, even where all batches happen to agree. */
    summary.stddev = fmax(
        summary.stddev, sqrt((summary.mean * work + SAMPLE_NS) * SAMPLE_NS * (double)count) / work);
    return summary;
}

static double total_of(const struct contrast *contrast, int side)
{
    double total = 0;
    const char *name;
    json_t *value;

    json_object_foreach (json_object_get(contrast->sums[side], "layers"), name, value)
        total += per_work(contrast, contrast->sums[side], "layers", name);
    return total;
}

static json_t *candidates_of(const struct contrast *contrast, const char *group)
{
    double least = LEAST_SHARE * fmax(total_of(contrast, 0), total_of(contrast, 1));
    json_t *names = json_object();
    const char *name;
    json_t *value;

    for (int side = 0; side < 2; side++)
        json_object_foreach (json_object_get(contrast->sums[side], group), name, value)
            if (per_work(contrast, contrast->sums[side], group, name) >= least &&
                json_number_value(value) >= FEWEST_SAMPLES * SAMPLE_NS)
                facts_set_number(names, name, least);
    return names;
}

/* By name. */
static json_t *changes_in(const struct contrast *contrast, const char *group)
{
    g_autoptr(json_t) candidates = candidates_of(contrast, group);
    json_t *changes = json_object();
    const char *name;
    json_t *least;

    json_object_foreach (candidates, name, least) {
        struct summary a = across_batches(contrast, 0, group, name);
        struct summary b = across_batches(contrast, 1, group, name);
        struct interval change =
            unpaired_test(&a, &b, contrast->alpha / (double)json_object_size(candidates))
                .difference;
        double margin = contrast->tolerance * fmax(a.mean, b.mean);

        if ((change.low > margin || change.high < -margin) &&
            fabs(change.estimate) >= json_number_value(least))
            json_object_set_new(changes, name,
                                json_pack("{s:f, s:f, s:f, s:f}", "baseline_ns", a.mean, "setup_ns",
                                          b.mean, "low", change.low, "high", change.high));
    }
    return changes;
}

static double change_of(const json_t *changes, const char *name)
{
    const json_t *change = json_object_get(changes, name);

    return facts_number(change, "setup_ns") - facts_number(change, "baseline_ns");
}

/* All the callers of a slow function are slow too, and say nothing new. */
static void mark_callers(const json_t *profile, json_t *changes)
{
    const char *stack;
    json_t *value;

    json_object_foreach (json_object_get(profile, "stacks"), stack, value) {
        g_auto(GStrv) frames = g_strsplit(stack, ";", -1);

        for (char **caller = frames; *caller; caller++)
            for (char **callee = caller + 1; *callee; callee++)
                if (!g_str_equal(*caller, *callee) &&
                    change_of(changes, *callee) / change_of(changes, *caller) >= CALLEE_SHARE &&
                    !facts_flag(json_object_get(changes, *callee), "in_a_callee"))
                    facts_set_flag(json_object_get(changes, *caller), "in_a_callee", true);
    }
}

static void add_changes(const struct result *result, const struct phase *baseline,
                        struct phase *phase)
{
    const json_t *profiles[2] = {phase_profile(baseline), phase_profile(phase)};
    g_autoptr(json_t) baseline_sum = profile_sum(profiles[0]);
    g_autoptr(json_t) sum = profile_sum(profiles[1]);
    bool is_sound = result->design == DESIGN_INTERLEAVED ||
                    (facts_flag(profiles[0], "by_run") && facts_flag(profiles[1], "by_run"));
    const struct setup *first = result->setups->pdata[0];
    struct contrast contrast = {{profiles[0], profiles[1]},
                                {baseline_sum, sum},
                                counter_types[unit_of_work(baseline, phase)].name,
                                is_sound ? result->tolerance : ONE_RUN_TOLERANCE,
                                shared_alpha(first->phases->len * (result->setups->len - 1)) / 2};
    json_t *functions = changes_in(&contrast, "functions");

    mark_callers(profiles[0], functions);
    mark_callers(profiles[1], functions);
    json_object_set_new(phase->details, "profile_changes",
                        json_pack("{s:s, s:o, s:o}", "per", contrast.work, "layers",
                                  changes_in(&contrast, "layers"), "functions", functions));
}

void add_profile_changes(struct result *result)
{
    const struct setup *baseline = result->setups->pdata[0];

    FOR_EACH (const struct setup, setup, result->setups) {
        FOR_EACH (const struct phase, phase, baseline->phases) {
            struct phase *other =
                setup == baseline ? NULL : setup_counterpart(setup, baseline, phase);

            if (other && phase_profile(phase) && phase_profile(other))
                add_changes(result, phase, other);
        }
    }
}
