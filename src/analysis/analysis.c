#include "analysis/analysis.h"

#include "analysis/causes.h"
#include "analysis/flaws.h"
#include "analysis/rule.h"
#include "base/list.h"
#include "base/text.h"

/* Most important first, which is the order of the report. */
static const struct rule *const rules[] = {
    &rule_cliff,
    &rule_duplicate_sample,
    &rule_not_like_for_like,
    &rule_unwritten,
    &rule_pasted_cached,
    &rule_cached,
    &rule_pasted_unflushed,
    &rule_unflushed,
    &rule_slow_ranks,
    &rule_rate_not_reached,
    &rule_depth_not_reached,
    &rule_read_ahead_unused,
    &rule_cpu_bound,
    &rule_drift,
    &rule_noisy,
    &rule_pasted_noisy,
    &rule_pasted_clock_floor,
    &rule_clock_floor,
    &rule_compressible,
    &rule_timer_interrupts,
    &rule_not_interleaved,
};

static bool is_listed(const struct result *result, const struct finding *fresh)
{
    FOR_EACH (const struct finding, finding, result->findings)
        if (finding != fresh && text_equal(finding->id, fresh->id) &&
            text_equal(finding->setup, fresh->setup) && text_equal(finding->phase, fresh->phase))
            return true;
    return false;
}

static void apply(struct result *result, const struct rule *rule, const struct subject *subject)
{
    struct finding *finding = result_add_finding(result, rule->id, FINDING_NOTE,
                                                 subject->setup ? subject->setup->name : NULL,
                                                 subject->phase ? subject->phase->name : NULL);

    if (!rule->applies(subject, finding) || is_listed(result, finding))
        g_ptr_array_remove_index(result->findings, result->findings->len - 1);
}

static void apply_everywhere(struct result *result, const struct rule *rule)
{
    const struct setup *baseline = result->setups->pdata[0];

    if (rule->scope == FOR_THE_RESULT) {
        apply(result, rule, &(struct subject){.result = result});
        return;
    }
    FOR_EACH (const struct setup, setup, result->setups) {
        FOR_EACH (const struct phase, phase, setup->phases) {
            struct subject subject = {
                result, setup, phase, baseline,
                setup == baseline ? NULL : setup_counterpart(baseline, setup, phase)};

            if (rule->scope == FOR_EACH_PHASE || subject.baseline_phase)
                apply(result, rule, &subject);
        }
    }
}

static void add_notes(struct result *result)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        apply_everywhere(result, rules[i]);
}

/* What rests on a verdict must go with it; an experiment's outcome stands. */
static void forget_causes(struct result *result)
{
    for (guint i = result->findings->len; i-- > 0;) {
        const struct finding *finding = result->findings->pdata[i];

        if (finding->against && finding->status != FINDING_PROVEN)
            g_ptr_array_remove_index(result->findings, i);
    }
}

void analyse(struct result *result)
{
    forget_causes(result);
    add_cliffs(result);
    add_comparisons(result);
    add_knees(result);
    add_driver_costs(result);
    add_time_splits(result);
    add_profile_changes(result);
    add_notes(result);
    add_logged_flaws(result);
    add_causes(result);
}
