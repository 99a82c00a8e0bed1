/* In a sustained run, the point where a cache or a burst credit ran out. */
#include "analysis/analysis.h"
#include "base/list.h"
#include "stats/fit.h"

#define FEWEST_SLICES 12

static struct counters sum_of(const struct phase *phase, size_t first, size_t end)
{
    struct counters sum = counters_unknown();

    for (size_t i = first; i < end; i++)
        counters_merge(&sum, &phase_slice(phase, (guint)i)->counters);
    return sum;
}

/* The mean of the levels is a speed that the device never had, so the one after the `last` drop
 * stands. */
static json_t *describe_levels(struct phase *phase, size_t index, size_t last)
{
    static const enum metric metrics[] = {METRIC_OPS_PER_S, METRIC_BYTES_PER_S,
                                          METRIC_LATENCY_MEAN_NS};
    /* The slice in which it came belongs to neither. */
    struct counters before = sum_of(phase, 0, index - 1);
    struct counters after = sum_of(phase, last + 1, phase->slices->len);
    struct counters until = sum_of(phase, 0, index);
    json_t *cliff = json_pack("{s:{}, s:{}}", "before", "after");

    facts_set_number(cliff, "at_s", until.of[COUNTER_SECONDS]);
    facts_set_number(cliff, "at_bytes", until.of[COUNTER_BYTES]);
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) {
        const char *name = metric_types[metrics[i]].name;

        phase->figures[metrics[i]].value = metric_of(metrics[i], &after);
        facts_set_number(json_object_get(cliff, "before"), name, metric_of(metrics[i], &before));
        facts_set_number(json_object_get(cliff, "after"), name, metric_of(metrics[i], &after));
    }
    return cliff;
}

static void add_cliff(struct phase *phase)
{
    g_autofree double *rates = g_new(double, phase->slices->len);
    size_t first;
    size_t step;

    for (guint i = 0; i < phase->slices->len; i++)
        rates[i] = metric_of(METRIC_OPS_PER_S, &phase_slice(phase, i)->counters);
    if (!fit_drop(rates, phase->slices->len, &first))
        return;

    size_t last = first;

    while (fit_drop(rates + last + 1, phase->slices->len - last - 1, &step))
        last += step + 1;
    while (fit_drop(rates, first - 1, &step))
        first = step;
    json_object_set_new(phase->details, "cliff", describe_levels(phase, first, last));
}

void add_cliffs(struct result *result)
{
    FOR_EACH (struct setup, setup, result->setups)
        FOR_EACH (struct phase, phase, setup->phases)
            if (facts_flag(phase->params, "sustained") && phase->slices->len >= FEWEST_SLICES)
                add_cliff(phase);
}
