/* What --prove makes of an experiment whose outcome is planted. */
#include "analysis/analysis.h"
#include "analysis/proof.h"
#include "base/list.h"
#include "model/record.h"
#include "model/result_file.h"

#include <string.h>

#define FAST_S 1.0
#define SLOW_S 5.0

/* In each round 100 reads of 1 MiB take `seconds`, give or take `swing` of that. */
static void add_side(struct result *result, const char *name, double seconds, double swing,
                     double max_sectors_kb)
{
    struct setup *setup = result_add_setup(result, name);
    struct phase *phase = setup_add_phase(setup, "read");
    struct outcome outcome;

    outcome_init(&outcome);

    struct reading *reading = outcome_part(&outcome, NULL);
    double *of = reading->counters.of;

    facts_set_number(setup->facts, "queue.max_sectors_kb", max_sectors_kb);
    phase->primary = METRIC_BYTES_PER_S;
    of[COUNTER_OPS] = 100;
    of[COUNTER_BYTES] = of[COUNTER_DEVICE_BYTES_READ] = 100 * MIB;
    of[COUNTER_DEVICE_READS] = 100 * 1024 / max_sectors_kb;
    of[COUNTER_DEVICE_WRITES] = of[COUNTER_DEVICE_BYTES_WRITTEN] = 0;
    for (unsigned round = 0; round < 8; round++) {
        of[COUNTER_SECONDS] = seconds * (round % 2 ? 1 + swing : 1 - swing);
        phase_record(phase, reading, round, round);
    }
    phase_derive_figures(phase);
    outcome_clear(&outcome);
}

static struct result *interleaved(void)
{
    struct result *result = result_new();

    result->design = DESIGN_INTERLEAVED;
    return result;
}

static void assert_only_finding(const struct result *result, const char *id,
                                enum finding_status status)
{
    g_assert_cmpuint(result->findings->len, ==, 1);

    const struct finding *finding = result->findings->pdata[0];

    g_assert_cmpstr(finding->id, ==, id);
    g_assert_cmpint(finding->status, ==, status);
}

static const struct planting {
    const char *name;
    double switched_s;
    double swing;
    double fast_again_s;
    const char *id;
    enum finding_status status;
    const char *words; /* in the remark, or else in the last evidence */
} plantings[] = {
    {"/proof/proven", 2, 0.01, FAST_S, "request-split", FINDING_PROVEN, "closed 75% of the gap"},
    {"/proof/withdrawn", 4.6, 0.01, FAST_S, "unexplained", FINDING_NOTE,
     "not the cause at read: switching it closed 10%"},
    {"/proof/noisy", 4.6, 0.9, FAST_S, "request-split", FINDING_LIKELY, "too noisy"},
    {"/proof/gap-gone", SLOW_S, 0.01, SLOW_S, "request-split", FINDING_LIKELY, "settled nothing"},
};

static void test_outcome(const void *data)
{
    const struct planting *planting = data;
    g_autoptr(result_t) result = interleaved();
    g_autoptr(result_t) outcome = interleaved();
    g_autoptr(GPtrArray) tried = LIST_OF(g_free);

    add_side(result, "fast", FAST_S, 0, 1024);
    add_side(result, "slow", SLOW_S, 0.01, 16);
    analyse(result);
    assert_only_finding(result, "request-split", FINDING_LIKELY);

    g_autoptr(experiment_t) experiment = proof_next(result, tried);

    g_assert_cmpstr(experiment->setting, ==, "max-sectors-kb");
    g_assert_cmpstr(experiment->value, ==, "1024");
    add_side(outcome, "slow", SLOW_S, 0, 16);
    add_side(outcome, "switched", planting->switched_s, planting->swing, 1024);
    add_side(outcome, "fast", planting->fast_again_s, 0.01, 1024);
    add_comparisons(outcome);
    proof_apply(result, experiment, outcome);
    assert_only_finding(result, planting->id, planting->status);
    g_assert_null(proof_next(result, tried));

    const struct finding *finding = result->findings->pdata[0];
    const GPtrArray *told = result->remarks->len ? result->remarks : finding->evidence;

    g_assert_nonnull(strstr(told->pdata[told->len - 1], planting->words));

    g_autofree char *saved = result_to_text(result);
    g_autoptr(result_t) judged_again = result_from_text(saved, strlen(saved), "saved", NULL);

    analyse(judged_again);
    assert_only_finding(judged_again, planting->id, planting->status);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(plantings); i++)
        g_test_add_data_func(plantings[i].name, &plantings[i], test_outcome);
    return g_test_run();
}
