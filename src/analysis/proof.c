#include "analysis/proof.h"

#include "analysis/causes.h"
#include "base/list.h"
#include "base/text.h"

#define PROVEN_SHARE 0.25
#define CLEARED_SHARE 0.5

static bool is_unexplained(const struct finding *finding)
{
    return text_equal(finding->id, "unexplained");
}

/* Where no rule saw a cause, any setting that differs is worth a try. */
static bool concerns(const struct result *result, const struct finding *finding,
                     const char *setting)
{
    const struct setup *slow = result_find_setup(result, finding->setup);
    const struct setup *fast = result_find_setup(result, finding->against);

    if (!slow || !fast || !is_unexplained(finding))
        return finding->status == FINDING_LIKELY && text_equal(finding->setting, setting);

    g_autofree char *ours = setting_value(slow, setting);
    g_autofree char *theirs = setting_value(fast, setting);

    return ours && theirs && !text_equal(ours, theirs);
}

static bool is_between(const struct finding *finding, const struct experiment *experiment)
{
    return text_equal(finding->setup, experiment->slow->name) &&
           text_equal(finding->against, experiment->fast->name);
}

static struct experiment *design(const struct result *result, const struct finding *first,
                                 const char *setting, GPtrArray *tried)
{
    g_autoptr(experiment_t) experiment = g_new(struct experiment, 1);

    *experiment = (struct experiment){result_find_setup(result, first->setup),
                                      result_find_setup(result, first->against), setting,
                                      .phases = LIST_OF(g_free), .narrowest_gap = INFINITY};
    experiment->value = setting_value(experiment->fast, setting);
    FOR_EACH (const struct finding, finding, result->findings) {
        g_autofree char *key =
            g_strjoin("\n", first->setup, first->against, setting, finding->phase, NULL);

        if (!is_between(finding, experiment) || !concerns(result, finding, setting) ||
            g_ptr_array_find_with_equal_func(tried, key, g_str_equal, NULL))
            continue;
        text_add_once(tried, key);
        text_add_once(experiment->phases, finding->phase);
        experiment->narrowest_gap = fmin(experiment->narrowest_gap, finding->gap);
    }
    return experiment->phases->len ? g_steal_pointer(&experiment) : NULL;
}

struct experiment *proof_next(const struct result *result, GPtrArray *tried)
{
    FOR_EACH (const struct finding, finding, result->findings) {
        for (const struct switchable *setting = switchables; setting->name; setting++) {
            struct experiment *experiment = concerns(result, finding, setting->name)
                                                ? design(result, finding, setting->name, tried)
                                                : NULL;

            if (experiment)
                return experiment;
        }
    }
    return NULL;
}

void experiment_free(struct experiment *experiment)
{
    g_free(experiment->value);
    g_ptr_array_unref(experiment->phases);
    g_free(experiment);
}

static const struct comparison *primary_of(const struct result *outcome, unsigned setup,
                                           const char *phase)
{
    FOR_EACH (const struct comparison, comparison, outcome->comparisons)
        if (comparison->primary && text_equal(comparison->phase, phase) &&
            text_equal(comparison->setup, ((struct setup *)outcome->setups->pdata[setup])->name))
            return comparison;
    return NULL;
}

/* Of the time that separates the slow side from the fast, given ratios to the slow side. */
static double share_closed(double switched, double fast, bool higher_is_better)
{
    return higher_is_better ? (1 - 1 / switched) / (1 - 1 / fast) : (1 - switched) / (1 - fast);
}

/* Takes away the finding on this gap that `experiment` was about, and counts the others. */
static struct finding *take_findings(struct result *result, const struct experiment *experiment,
                                     const char *phase, unsigned *others)
{
    struct finding *taken = NULL;

    for (guint i = result->findings->len; i-- > 0;) {
        const struct finding *finding = result->findings->pdata[i];

        if (!is_between(finding, experiment) || !text_equal(finding->phase, phase))
            continue;
        if (!concerns(result, finding, experiment->setting)) {
            ++*others;
            continue;
        }
        g_clear_pointer(&taken, finding_free);
        taken = g_ptr_array_steal_index(result->findings, i);
    }
    return taken;
}

static void apply_to_phase(struct result *result, const struct experiment *experiment,
                           const char *phase, const struct result *outcome)
{
    const struct comparison *switched = primary_of(outcome, 1, phase);
    const struct comparison *fast = primary_of(outcome, 2, phase);
    const struct phase *slow_phase = setup_find_phase(experiment->slow, phase);

    if (!switched || !fast || fast->verdict != VERDICT_BETTER) {
        g_ptr_array_add(
            result->remarks,
            g_strdup_printf(
                "Switching %s settled nothing at %s, as the gap did not clearly show again.",
                experiment->setting, phase));
        return;
    }

    bool higher = result_higher_is_better(outcome, fast->metric);
    double share = share_closed(switched->ratio.estimate, fast->ratio.estimate, higher);
    double at_most = share_closed(higher ? switched->ratio.high : switched->ratio.low,
                                  fast->ratio.estimate, higher);
    bool proven = switched->verdict == VERDICT_BETTER && share >= PROVEN_SHARE;

    if (!proven && !(at_most < CLEARED_SHARE)) {
        g_ptr_array_add(result->remarks,
                        g_strdup_printf("Switching %s was too noisy to settle anything at %s.",
                                        experiment->setting, phase));
        return;
    }

    struct gap gap = gap_between(result, experiment->slow, slow_phase, experiment->fast,
                                 setup_counterpart(experiment->fast, experiment->slow, slow_phase));
    unsigned others = 0;
    g_autoptr(finding_t) finding = take_findings(result, experiment, phase, &others);

    if (!proven) {
        g_ptr_array_add(
            result->remarks,
            g_strdup_printf("%s is not the cause at %s: switching it closed %.0f%% of the gap.",
                            experiment->setting, phase, 100 * fmax(share, 0)));
        facts_set_number(
            facts_group(facts_group(slow_phase->details, RULED_OUT), experiment->fast->name),
            experiment->setting, fmax(share, 0));
        if (!others)
            g_ptr_array_add(result->findings, unexplained_for(&gap));
        return;
    }
    if (is_unexplained(finding)) {
        finding_free(finding);
        finding = suspect_of_setting(&gap, experiment->setting);
    }
    finding->status = FINDING_PROVEN;
    finding->share = fmin(share, 1);
    g_clear_pointer(&finding->next, g_free);
    finding_add_evidence(
        finding, "with %s=%s alone, it did %.2f times as well, which closed %.0f%% of the gap",
        experiment->setting, experiment->value,
        higher ? switched->ratio.estimate : 1 / switched->ratio.estimate, 100 * share);
    g_ptr_array_add(result->findings, g_steal_pointer(&finding));
}

void proof_apply(struct result *result, const struct experiment *experiment,
                 const struct result *outcome)
{
    FOR_EACH (const char, phase, experiment->phases)
        apply_to_phase(result, experiment, phase, outcome);
    sort_findings(result);
}
