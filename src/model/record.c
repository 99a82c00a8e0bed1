#include "model/record.h"

/* The kernel publishes idle time in ticks of this length. */
#define TICK_NS (10.0 * MILLISECOND)
/* Programs that we cannot name may take this share of the load's CPU before they spoil it. */
#define UNSEEN_CPU_SHARE 0.15

void phase_record(struct phase *phase, const struct reading *reading, unsigned round,
                  double start_s)
{
    struct slice slice = {round, start_s, reading->counters};

    latencies_to_counters(&reading->latencies, &slice.counters);
    g_array_append_val(phase->slices, slice);
    counters_merge(&phase->totals, &slice.counters);
    latencies_merge(&phase->latencies, &reading->latencies);
}

/* Whether a counter made of ticks, pooled over the slices, stands clear of its rounding. */
static bool rises_above_rounding(const struct phase *phase, enum counter counter)
{
    double total = phase->totals.of[counter];
    double count = phase->slices->len;
    double squares = 0;

    for (guint i = 0; i < phase->slices->len; i++)
        squares += pow(or_zero(phase_slice(phase, i)->counters.of[counter]) - total / count, 2);
    return total > fmax(2 * TICK_NS, 2 * sqrt(squares));
}

/* Single slices keep their raw, even negative, share of ticks; only the pool is tidied. */
static void pool_cpu(struct phase *phase)
{
    double *total = phase->totals.of;

    if (!is_known(total[COUNTER_CPU_NS]))
        return;

    double clocked_ns = total[COUNTER_CPU_NS] - or_zero(total[COUNTER_INTERRUPT_CPU_NS]);

    if (!rises_above_rounding(phase, COUNTER_INTERRUPT_CPU_NS)) {
        total[COUNTER_INTERRUPT_CPU_NS] = NAN;
        total[COUNTER_CPU_NS] = clocked_ns;
    } else if (rises_above_rounding(phase, COUNTER_UNSEEN_CPU_NS) &&
               total[COUNTER_UNSEEN_CPU_NS] > UNSEEN_CPU_SHARE * clocked_ns) {
        total[COUNTER_INTERRUPT_CPU_NS] = NAN;
        total[COUNTER_CPU_NS] = NAN;
        return;
    }
    total[COUNTER_UNSEEN_CPU_NS] = NAN;
}

void phase_derive_figures(struct phase *phase)
{
    pool_cpu(phase);
    latencies_to_counters(&phase->latencies, &phase->totals);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        struct figure *figure = &phase->figures[metric];

        figure->value = metric_of(metric, &phase->totals);
        /* A slice's CPU cost is too coarse to stand as a sample. */
        if (!is_known(figure->value) || metric_types[metric].numerator == COUNTER_CPU_NS)
            continue;
        for (guint i = 0; i < phase->slices->len; i++)
            figure_add_sample(figure, metric_of(metric, &phase_slice(phase, i)->counters));
        figure->stddev = figure_summary(figure).stddev;
    }
}
