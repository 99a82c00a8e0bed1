#include "model/record.h"

#include "model/profile.h"
#include "model/trace.h"

/* The kernel publishes idle time in ticks of this length. */
#define TICK_NS (10.0 * MILLISECOND)
/* Programs that we cannot name may take this share of the load's CPU before they spoil it. */
#define UNSEEN_CPU_SHARE 0.15
/* More interrupts than this for each request mean PIO, where they are most of the cost. */
#define PIO_INTERRUPTS 4
#define BUSY_NEIGHBOUR_CPUS 0.25

/* Later ones are left out, which keeps a long run's result small. */
#define MOST_SIGHTINGS 32

void phase_add_sightings(struct phase *phase, json_t *seen)
{
    static const char *const groups[] = {"neighbours", "kernel_log"};

    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        if (json_object_size(json_object_get(seen, groups[i])) &&
            json_object_size(facts_group(phase->details, groups[i])) < MOST_SIGHTINGS)
            facts_add_all(facts_group(phase->details, groups[i]), json_object_get(seen, groups[i]),
                          1);
}

void phase_record(struct phase *phase, const struct reading *reading, unsigned round,
                  double start_s)
{
    struct slice slice = {round, start_s, reading->counters};

    latencies_to_counters(&reading->latencies, &slice.counters);
    g_array_append_val(phase->slices, slice);
    g_array_append_vals(phase->points, reading->points->data, reading->points->len);
    phase->totals_per_repeat = reading->totals_per_repeat;
    g_clear_pointer(&phase->trace, trace_unref);
    phase->trace = reading->trace ? g_rc_box_acquire(reading->trace) : NULL;
    phase_add_sightings(phase, reading->seen);
    if (json_object_get(reading->seen, "ranks"))
        json_object_set(phase->details, "ranks", json_object_get(reading->seen, "ranks"));
    if (json_object_get(reading->seen, "profile"))
        profile_add_slice(phase, json_object_get(reading->seen, "profile"), &slice);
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

/* An interrupt is charged to the program that it interrupts, so a busy one hides their cost. */
static bool neighbours_hide_interrupts(const double *total)
{
    double requests = total[COUNTER_DEVICE_READS] + total[COUNTER_DEVICE_WRITES];

    return requests > 0 && total[COUNTER_INTERRUPTS] > PIO_INTERRUPTS * requests &&
           total[COUNTER_OTHER_CPU_NS] > BUSY_NEIGHBOUR_CPUS * total[COUNTER_SECONDS] * 1e9;
}

/* Kernel threads work for whoever does I/O, and do not say for whom. */
static bool neighbours_use_kernel_threads(const double *total)
{
    double ours = or_zero(total[COUNTER_PROCESS_BYTES_READ] + total[COUNTER_PROCESS_BYTES_WRITTEN]);

    return total[COUNTER_OTHER_PROGRAMS_BYTES] >
               fmax(UNSEEN_CPU_SHARE * ours, MIB * total[COUNTER_SECONDS]) &&
           total[COUNTER_KERNEL_THREAD_CPU_NS] > UNSEEN_CPU_SHARE * total[COUNTER_PROCESS_CPU_NS];
}

/* Single slices keep their raw, even negative, share of ticks; only the pool is tidied. */
static void pool_cpu(struct phase *phase)
{
    double *total = phase->totals.of;
    double *warmup = phase->warmup.of;

    /* It is too short for ticks. */
    warmup[COUNTER_CPU_NS] = warmup[COUNTER_INTERRUPT_CPU_NS] = warmup[COUNTER_UNSEEN_CPU_NS] = NAN;
    if (neighbours_hide_interrupts(total) || neighbours_use_kernel_threads(total))
        total[COUNTER_CPU_NS] = total[COUNTER_INTERRUPT_CPU_NS] = total[COUNTER_UNSEEN_CPU_NS] =
            NAN;
    if (!is_known(total[COUNTER_CPU_NS]))
        return;

    double clocked_ns = total[COUNTER_CPU_NS] - or_zero(total[COUNTER_INTERRUPT_CPU_NS]);

    if (!rises_above_rounding(phase, COUNTER_INTERRUPT_CPU_NS)) {
        total[COUNTER_INTERRUPT_CPU_NS] = NAN;
        total[COUNTER_CPU_NS] = clocked_ns;
    } else if (rises_above_rounding(phase, COUNTER_UNSEEN_CPU_NS) &&
               total[COUNTER_UNSEEN_CPU_NS] > UNSEEN_CPU_SHARE * total[COUNTER_CPU_NS]) {
        total[COUNTER_INTERRUPT_CPU_NS] = NAN;
        total[COUNTER_CPU_NS] = NAN;
        return;
    }
    total[COUNTER_UNSEEN_CPU_NS] = NAN;
}

void phase_set_figure(struct phase *phase, enum metric metric, struct interval interval)
{
    struct figure *figure = &phase->figures[metric];

    figure->value = interval.estimate;
    figure->low = interval.low;
    figure->high = interval.high;
    /* A slice's CPU cost is too coarse to stand as a sample. */
    if (!is_known(figure->value) || metric_types[metric].numerator == COUNTER_CPU_NS)
        return;
    for (guint i = 0; i < phase->slices->len; i++)
        figure_add_sample(figure, metric_of(metric, &phase_slice(phase, i)->counters));
    figure->stddev = figure_summary(figure).stddev;
}

static void save_curve(struct phase *phase)
{
    struct point *points = &g_array_index(phase->points, struct point, 0);
    g_autofree double *ys = g_new(double, phase->points->len);
    json_t *curve = json_array();

    points_sort(points, phase->points->len);
    for (guint first = 0, end = 0; first < phase->points->len; first = end) {
        for (; end < phase->points->len && points[end].x == points[first].x; end++)
            ys[end] = points[end].y;
        json_array_append_new(curve, json_pack("[o, f]", json_from_number(points[first].x),
                                               median_of(ys + first, end - first)));
    }
    json_object_set_new(phase->details, "curve", curve);
}

GArray *phase_curve(const struct phase *phase)
{
    const json_t *saved = json_object_get(phase->details, "curve");
    GArray *curve = g_array_new(false, false, sizeof(struct point));
    struct point point;

    for (size_t i = 0; i < json_array_size(saved); i++)
        if (json_unpack(json_array_get(saved, i), "[F, F]", &point.x, &point.y) == 0)
            g_array_append_val(curve, point);
    return curve;
}

void phase_derive_figures(struct phase *phase)
{
    pool_cpu(phase);
    profile_trim(phase);
    latencies_to_counters(&phase->latencies, &phase->totals);
    if (phase->points->len)
        save_curve(phase);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        phase_set_figure(phase, metric,
                         (struct interval){metric_of(metric, &phase->totals), NAN, NAN});
}
