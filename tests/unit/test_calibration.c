/* How often verdicts are wrong, over seeded reports whose truth is known. */
#include "modelled.h"

#include "analysis/analysis.h"
#include "analysis/combine.h"
#include "base/list.h"

#define REPORTS 1000
#define SUITE_PHASES 8
/* A true rate of 5% gives more than this in 1,000 reports once in 100 times. */
#define CHANCE_ALARMS 67

static bool raises_alarm(const struct result *result)
{
    g_assert_cmpuint(result->comparisons->len, >, 0);
    FOR_EACH (const struct comparison, comparison, result->comparisons)
        if (comparison->verdict == VERDICT_BETTER || comparison->verdict == VERDICT_WORSE)
            return true;
    return false;
}

typedef struct result *trial(enum noise noise, double tolerance, uint64_t seed);

static void check_false_alarms(const char *title, trial *make_report, enum noise noise)
{
    unsigned alarms[2] = {0, 0};

    for (uint64_t seed = 0; seed < REPORTS; seed++) {
        for (int strict = 0; strict < 2; strict++) {
            g_autoptr(result_t) result = make_report(noise, strict ? 0 : DEFAULT_TOLERANCE, seed);

            alarms[strict] += raises_alarm(result);
        }
    }
    g_test_message("%s, %s noise: %u false alarms, %u with no tolerance", title, noise_names[noise],
                   alarms[0], alarms[1]);
    g_assert_cmpuint(alarms[0], <=, REPORTS / 20);
    g_assert_cmpuint(alarms[1], <=, CHANCE_ALARMS);
}

static struct result *run_model(struct plan *plan, struct model model, double tolerance)
{
    plan->tolerance = tolerance;

    struct result *result = model_run(plan, &model, NULL);

    plan_free(plan);
    return result;
}

static struct result *interleaved(enum noise noise, double tolerance, uint64_t seed)
{
    struct plan *plan = model_plan(2, 2, "randread", seed);

    plan->time_ns = 2 * SECOND;
    return run_model(
        plan, (struct model){{noise, 0.08, 0, seed}, 20000, 1, .with_histograms = true}, tolerance);
}

/* Each switch brings luck of its own, which repeats within a block cannot average out. */
static struct result *in_blocks(enum noise noise, double tolerance, uint64_t seed)
{
    struct plan *plan = model_plan(2, 1, "command", seed);

    plan->runs = 30;
    return run_model(
        plan,
        (struct model){
            {noise, 0.03, 0, seed}, 1, 1, .switch_ns = 20 * SECOND, .switch_deviation = 0.08},
        tolerance);
}

static void add_saved_run(struct result *result, struct setup *side, struct weather *between_runs)
{
    static const enum metric metrics[] = {METRIC_OPS_PER_S, METRIC_LATENCY_P99_NS,
                                          METRIC_CPU_NS_PER_OP};
    g_autoptr(result_t) run = result_new();
    struct setup *setup = result_add_setup(run, "disk");

    for (int i = 0; i < 2; i++) {
        struct phase *phase = setup_add_phase(setup, i ? "write" : "read");

        phase->primary = METRIC_OPS_PER_S;
        for (size_t j = 0; j < G_N_ELEMENTS(metrics); j++) {
            struct figure *figure = &phase->figures[metrics[j]];

            figure->value = 1000 * exp(weather_next(between_runs));
            /* Slices that agree closely, and would tempt a test to call any two runs different. */
            for (int k = -2; k <= 2; k++)
                figure_add_sample(figure, figure->value + k);
        }
    }
    combine_add_run(result, side, run, "run.json");
}

static struct result *saved(unsigned old, unsigned fresh, struct weather weather, double tolerance)
{
    struct result *result = result_new();
    struct setup *sides[] = {result_add_setup(result, "old"), result_add_setup(result, "new")};

    result->design = DESIGN_RUNS;
    result->tolerance = tolerance;
    for (unsigned i = 0; i < old + fresh; i++)
        add_saved_run(result, sides[i >= old], &weather);
    combine_finish(result);
    analyse(result);
    return result;
}

static struct result *three_a_side(enum noise noise, double tolerance, uint64_t seed)
{
    return saved(3, 3, (struct weather){noise, 0.05, 0, seed}, tolerance);
}

static struct result *one_against_five(enum noise noise, double tolerance, uint64_t seed)
{
    return saved(5, 1, (struct weather){noise, 0.05, 0, seed}, tolerance);
}

static void test_interleaved(void)
{
    for (enum noise noise = 0; noise < NOISE_COUNT; noise++)
        check_false_alarms("interleaved", interleaved, noise);
    check_false_alarms("in blocks", in_blocks, NOISE_CORRELATED);
}

static void test_saved_runs(void)
{
    for (enum noise noise = 0; noise < NOISE_COUNT; noise++) {
        check_false_alarms("three runs a side", three_a_side, noise);
        check_false_alarms("one run against five", one_against_five, noise);
    }
}

/* The hardest setting: one phase of a whole suite, and noise that pairing cannot cancel. */
static void check_power(double ratio, double deviation)
{
    unsigned found = 0;
    unsigned covered = 0;

    for (uint64_t seed = 0; seed < REPORTS; seed++) {
        g_autoptr(result_t) result = run_model(
            model_plan(2, SUITE_PHASES, "randread", seed),
            (struct model){{NOISE_WHITE, deviation, 0, seed}, 20000, ratio}, DEFAULT_TOLERANCE);
        const struct comparison *gap = result_find_comparison(result, "B", "p", METRIC_OPS_PER_S);

        found += gap->verdict == (ratio > 1 ? VERDICT_BETTER : VERDICT_WORSE);
        covered += gap->ratio.low <= ratio && ratio <= gap->ratio.high;
        g_assert_cmpfloat(facts_number(result->run, "seconds"), <=, 2 * 30);
    }
    g_test_message("ratio %.2f, %.1f%% noise: found in %u, covered in %u", ratio, 100 * deviation,
                   found, covered);
    g_assert_cmpuint(found, >=, REPORTS * 95 / 100);
    g_assert_cmpuint(covered, >=, REPORTS * 94 / 100);
}

static void test_power(void)
{
    check_power(1.10, 0.035);
    check_power(0.90, 0.035);
    check_power(1.25, 0.12);
    check_power(0.75, 0.12);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/calibration/interleaved", test_interleaved);
    g_test_add_func("/calibration/saved-runs", test_saved_runs);
    g_test_add_func("/calibration/power", test_power);
    return g_test_run();
}
