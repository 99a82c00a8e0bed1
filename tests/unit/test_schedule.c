/* The scheduler and the rules on samples, against modelled devices. */
#include "modelled.h"

#include "base/list.h"
#include "base/text.h"

#include <string.h>

static struct model steady(double ops_per_s, double ratio)
{
    return (struct model){{NOISE_WHITE, 0.01, 0, 7}, ops_per_s, ratio};
}

static const struct phase *phase_at(const struct result *result, unsigned setup, unsigned phase)
{
    return ((struct setup *)result->setups->pdata[setup])->phases->pdata[phase];
}

static double measured_s(const struct result *result, unsigned setup, unsigned phase)
{
    return phase_at(result, setup, phase)->totals.of[COUNTER_SECONDS];
}

static bool has_note(const struct result *result, const char *id)
{
    FOR_EACH (const struct finding, finding, result->findings)
        if (text_equal(finding->id, id))
            return true;
    return false;
}

static void test_rounds_come_in_random_order(void)
{
    g_autoptr(plan_t) plan = model_plan(2, 1, "randread", 1);
    g_autoptr(GString) log = g_string_new(NULL);
    struct model model = steady(20000, 1);
    size_t a_first = 0;

    plan->time_ns = 5 * SECOND;
    plan->full_time = true;
    model.log = log;

    g_autoptr(result_t) result = model_run(plan, &model, NULL);

    for (size_t i = 0; i < log->len; i += 2) {
        g_assert_cmpint(log->str[i], !=, log->str[i + 1]);
        a_first += log->str[i] == 'A';
    }
    g_assert_cmpfloat_with_epsilon((double)a_first / (double)log->len, 0.25, 0.08);
    g_assert_nonnull(strstr(log->str, "ABABAB"));
    g_assert_cmpfloat_with_epsilon(measured_s(result, 0, 0), 5, 0.02);
    g_assert_false(phase_at(result, 0, 0)->sequential);
}

static void test_stops_once_clear(void)
{
    g_autoptr(plan_t) plan = model_plan(2, 1, "randread", 2);
    struct model model = steady(20000, 0.85);
    g_autoptr(result_t) result = model_run(plan, &model, NULL);
    const struct comparison *rate = result_find_comparison(result, "B", "p", METRIC_OPS_PER_S);

    g_assert_cmpint(rate->verdict, ==, VERDICT_WORSE);
    g_assert_cmpfloat_with_epsilon(rate->ratio.estimate, 0.85, 0.01);
    g_assert_cmpfloat(facts_number(result->run, "seconds"), <, 1.5);
    g_assert_cmpint(result_find_comparison(result, "B", "p", METRIC_LATENCY_MEAN_NS)->verdict, ==,
                    VERDICT_WORSE);
}

static void test_spare_time_goes_to_the_undecided(void)
{
    g_autoptr(plan_t) plan = model_plan(2, 8, "randread", 3);
    struct model model = steady(20000, 1.03); /* on the very edge, so never decided */
    g_autoptr(result_t) result = model_run(plan, &model, NULL);

    g_assert_cmpfloat(measured_s(result, 0, 0), >, 15);
    g_assert_cmpfloat(measured_s(result, 0, 7), <, 1.5);
    g_assert_cmpfloat(facts_number(result->run, "seconds"), <, 60);
}

static void test_slow_disk_gets_long_slices_in_time(void)
{
    g_autoptr(plan_t) plan = model_plan(2, 8, "randread", 4);
    struct model model = steady(100, 1);

    model.depth = 32;

    g_autoptr(result_t) result = model_run(plan, &model, NULL);
    const struct phase *phase = phase_at(result, 1, 7);

    g_assert_cmpfloat(facts_number(result->run, "seconds"), <, 60);
    g_assert_cmpfloat(phase_slice(phase, 0)->counters.of[COUNTER_OPS], >, 2 * 32);
    g_assert_cmpfloat_with_epsilon(phase_value(phase, METRIC_OPS_PER_S), 100, 3);
}

static void test_writes_are_bounded(void)
{
    g_autoptr(plan_t) plan = model_plan(1, 1, "randwrite", 5);
    struct model model = {{NOISE_WHITE, 0.3, 0, 5}, 1e6, 1};

    ((struct phase_plan *)((struct setup_plan *)plan->setups->pdata[0])->phases->pdata[0])
        ->write_limit_bytes = GIB;

    g_autoptr(result_t) result = model_run(plan, &model, NULL);
    const struct phase *phase = phase_at(result, 0, 0);
    double written =
        phase->totals.of[COUNTER_BYTES_WRITTEN] + phase->warmup.of[COUNTER_BYTES_WRITTEN];

    g_assert_cmpfloat(written, <=, GIB);
    g_assert_cmpfloat(written, >, 0.9 * GIB);
    g_assert_true(has_note(result, "noisy"));
}

static void test_an_hour_stays_small(void)
{
    g_autoptr(plan_t) plan = model_plan(2, 1, "randread", 6);
    struct model model = steady(20000, 1);

    plan->time_ns = 3600 * SECOND;
    plan->full_time = true;

    g_autoptr(result_t) result = model_run(plan, &model, NULL);

    g_assert_cmpfloat_with_epsilon(measured_s(result, 1, 0), 3600, 4);
    g_assert_cmpuint(phase_at(result, 1, 0)->slices->len, <, 1000);
    g_assert_cmpuint(result->findings->len, ==, 0);
}

static void test_slow_switches_make_blocks(void)
{
    g_autoptr(plan_t) plan = model_plan(2, 1, "command", 7);
    g_autoptr(GString) log = g_string_new(NULL);
    struct model model = steady(1, 1);

    plan->runs = 30;
    model.switch_ns = 60 * SECOND;
    model.log = log;

    g_autoptr(result_t) result = model_run(plan, &model, NULL);

    g_assert_true(g_regex_match_simple("^(\\|A\\|B|\\|B\\|A)(\\|A{5}\\|B{5}|\\|B{5}\\|A{5}){6}$",
                                       log->str, 0, 0));
    g_assert_cmpfloat(phase_at(result, 1, 0)->totals.of[COUNTER_REPEATS], ==, 30);
}

static void test_an_error_keeps_what_was_measured(void)
{
    g_autoptr(plan_t) plan = model_plan(2, 2, "randread", 8);
    g_autoptr(GError) error = NULL;
    struct model model = steady(20000, 1);

    model.fail_at_slice = 2 + 9; /* after the warm-up round */

    g_autoptr(result_t) result = model_run(plan, &model, &error);

    g_assert_cmpstr(error->message, ==, "modelled fault");
    g_assert_cmpuint(phase_at(result, 0, 0)->slices->len + phase_at(result, 1, 0)->slices->len, ==,
                     8);
    g_assert_cmpint(result_find_comparison(result, "B", "p", METRIC_OPS_PER_S)->verdict, ==,
                    VERDICT_UNDECIDED);
}

static struct result *sustain(struct model *model, unsigned setups)
{
    g_autoptr(plan_t) plan = model_plan(setups, 1, "randwrite", 9);

    plan->sustained = true;
    return model_run(plan, model, NULL);
}

static void test_a_cliff_is_found(void)
{
    g_autoptr(GString) log = g_string_new(NULL);
    struct model model = {
        {NOISE_CORRELATED, 0.08, 0, 9}, 20000, 1, .cliff_ns = 17 * SECOND, .log = log};
    g_autoptr(result_t) result = sustain(&model, 2);
    const struct phase *phase = phase_at(result, 1, 0);
    const json_t *cliff = json_object_get(phase->details, "cliff");

    g_assert_true(g_regex_match_simple("^A+B+$", log->str, 0, 0));
    g_assert_cmpfloat_with_epsilon(facts_number(cliff, "at_s"), 17, 0.5);
    g_assert_cmpfloat_with_epsilon(facts_number(json_object_get(cliff, "before"), "ops_per_s"),
                                   20000, 1500);
    g_assert_cmpfloat_with_epsilon(phase_value(phase, METRIC_OPS_PER_S), 5000, 250);
    g_assert_true(has_note(result, "not-interleaved"));
    g_assert_cmpint(result_find_comparison(result, "B", "p", METRIC_OPS_PER_S)->verdict, ==,
                    VERDICT_UNDECIDED);
}

static void test_noise_and_drift_are_no_cliff(void)
{
    static const enum noise kinds[] = {NOISE_WHITE, NOISE_CORRELATED, NOISE_DRIFTING,
                                       NOISE_HEAVY_TAILED};

    for (uint64_t seed = 0; seed < 40; seed++) {
        struct model model = {{kinds[seed % G_N_ELEMENTS(kinds)], 0.08, 0, seed}, 20000, 1};
        g_autoptr(result_t) result = sustain(&model, 1);

        g_assert_null(json_object_get(phase_at(result, 0, 0)->details, "cliff"));
        if (model.weather.kind != NOISE_CORRELATED)
            g_assert_cmpint(has_note(result, "drift"), ==, model.weather.kind == NOISE_DRIFTING);
    }
}

/* The model's interrupts cost half as much again as its process, in ticks longer than a slice's
 * share. */
static void test_cpu_ticks_are_pooled(void)
{
    g_autoptr(plan_t) plan = model_plan(1, 1, "randread", 10);
    struct model model = steady(20000, 1);

    plan->time_ns = 20 * SECOND;
    plan->full_time = true;

    g_autoptr(result_t) result = model_run(plan, &model, NULL);

    g_assert_cmpfloat_with_epsilon(
        phase_value(phase_at(result, 0, 0), METRIC_PROCESS_CPU_NS_PER_OP), 8000, 80);
    g_assert_cmpfloat_with_epsilon(phase_value(phase_at(result, 0, 0), METRIC_CPU_NS_PER_OP), 12000,
                                   600);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/schedule/random-order", test_rounds_come_in_random_order);
    g_test_add_func("/schedule/stops-once-clear", test_stops_once_clear);
    g_test_add_func("/schedule/spare-time", test_spare_time_goes_to_the_undecided);
    g_test_add_func("/schedule/slow-disk", test_slow_disk_gets_long_slices_in_time);
    g_test_add_func("/schedule/write-limit", test_writes_are_bounded);
    g_test_add_func("/schedule/an-hour", test_an_hour_stays_small);
    g_test_add_func("/schedule/blocks", test_slow_switches_make_blocks);
    g_test_add_func("/schedule/error", test_an_error_keeps_what_was_measured);
    g_test_add_func("/schedule/cliff", test_a_cliff_is_found);
    g_test_add_func("/schedule/no-cliff", test_noise_and_drift_are_no_cliff);
    g_test_add_func("/schedule/pooled-ticks", test_cpu_ticks_are_pooled);
    return g_test_run();
}
