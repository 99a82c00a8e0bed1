/*
 * Rereads one place at several sizes. The drive answers from its cache, so the time is a fixed cost
 * plus the bytes over the interface's rate.
 */
#include "base/random.h"
#include "model/record.h"
#include "workload/steered.h"

#include <string.h>

/* Beyond the largest, many controllers split a request and pay the fixed cost twice. */
static const uint32_t sizes[] = {4 * KIB,  8 * KIB,  16 * KIB, 32 * KIB,
                                 64 * KIB, 96 * KIB, 128 * KIB};

enum {
    SIZE_COUNT = G_N_ELEMENTS(sizes)
};

#define MOST_MISFIT 0.08
/* Neighbouring slices are correlated; the means of a few long stretches much less so. */
#define BATCHES 6

struct overhead {
    struct steered steered;
    unsigned order[SIZE_COUNT];
    unsigned step;
    struct histogram latencies[SIZE_COUNT];
};

static void place(void *context, uint64_t *offset, uint32_t *length)
{
    struct overhead *overhead = context;

    if (overhead->step == 0)
        random_order(&overhead->steered.random, overhead->order, SIZE_COUNT);
    *offset = 0;
    *length = sizes[overhead->order[overhead->step]];
}

static void done(void *context, uint64_t latency_ns)
{
    struct overhead *overhead = context;

    histogram_add(&overhead->latencies[overhead->order[overhead->step]], latency_ns);
    overhead->step = (overhead->step + 1) % SIZE_COUNT;
}

static void *prepare(const struct site *site, const struct workload_type *type, GError **error)
{
    (void)type;
    return steered_new(site, sizeof(struct overhead), (struct steering){place, done}, error);
}

static bool run(void *state, struct slice_limit limit, struct outcome *outcome, GError **error)
{
    struct overhead *overhead = state;
    struct reading *reading = outcome_whole(outcome);

    memset(overhead->latencies, 0, sizeof overhead->latencies);
    if (!stream_run(overhead->steered.stream, limit, reading, error))
        return false;
    for (unsigned i = 0; i < SIZE_COUNT; i++)
        reading_add_point(reading, sizes[i], histogram_quantile(&overhead->latencies[i], 0.5));
    if (reading->points->len < SIZE_COUNT)
        return true;

    struct line line = fit_line(&g_array_index(reading->points, struct point, 0), SIZE_COUNT);

    reading->counters.of[COUNTER_OVERHEAD_NS] = line.intercept;
    reading->counters.of[COUNTER_TRANSFER_NS_PER_BYTE] = line.slope;
    return true;
}

static double half_width_of(const struct phase *phase, enum counter counter)
{
    g_autofree double *values = g_new(double, phase->slices->len);
    double medians[BATCHES];
    size_t count = 0;

    for (guint i = 0; i < phase->slices->len; i++)
        if (is_known(values[count] = phase_slice(phase, i)->counters.of[counter]))
            count++;

    size_t batches = MIN(count, BATCHES);

    for (size_t i = 0; i < batches; i++)
        medians[i] = median_of(values + count * i / batches,
                               count * (i + 1) / batches - count * i / batches);
    return student_half_width(summarise(medians, batches).stddev, batches, 0.05);
}

static void add_classic(const struct point *curve, json_t *details)
{
    json_t *classic = json_object();
    double step_ns = curve[1].y - curve[0].y;

    facts_set_number(classic, "time_4096_ns", curve[0].y);
    facts_set_number(classic, "time_8192_ns", curve[1].y);
    if (step_ns > 0 && step_ns < curve[0].y) {
        facts_set_number(classic, "overhead_ns", curve[0].y - step_ns);
        facts_set_number(classic, "transfer_bytes_per_s", 4096e9 / step_ns);
    }
    json_object_set_new(details, "classic", classic);
}

/* Returns why no line fits, or NULL. */
static const char *fit(struct phase *phase, const GArray *curve)
{
    if (curve->len < SIZE_COUNT)
        return "there was no time to try every size";

    const struct point *points = &g_array_index(curve, struct point, 0);
    struct line line = fit_line(points, SIZE_COUNT);
    double fixed_width = half_width_of(phase, COUNTER_OVERHEAD_NS);
    double slope_width = half_width_of(phase, COUNTER_TRANSFER_NS_PER_BYTE);

    add_classic(points, phase->details);
    if (fit_misfit(line, points, SIZE_COUNT) > MOST_MISFIT)
        return "the times do not lie on a line";
    if (!(line.intercept > 0))
        return "the times grow faster than the sizes";
    phase_set_figure(
        phase, METRIC_OVERHEAD_NS,
        (struct interval){line.intercept,
                          isfinite(fixed_width) ? fmax(0, line.intercept - fixed_width) : NAN,
                          line.intercept + fixed_width});
    if (!(line.slope > slope_width))
        return "the time does not clearly grow with the size, so there is no rate to give";
    phase_set_figure(phase, METRIC_TRANSFER_BYTES_PER_S,
                     (struct interval){1e9 / line.slope, 1e9 / (line.slope + slope_width),
                                       1e9 / (line.slope - slope_width)});
    return NULL;
}

static void conclude(struct phase *phase)
{
    g_autoptr(GArray) curve = phase_curve(phase);
    double typical_ns = 0;

    for (guint i = 0; i < curve->len; i++)
        typical_ns += g_array_index(curve, struct point, i).y / curve->len;
    facts_set_text(phase->details, "no_fit", fit(phase, curve));
    /* Medians pass over stalls, such as a throttle's. */
    if (curve->len && phase_value(phase, METRIC_LATENCY_MEAN_NS) > 2 * typical_ns)
        facts_set_number(phase->details, "stalled_share",
                         1 - typical_ns / phase_value(phase, METRIC_LATENCY_MEAN_NS));
}

const struct workload_type workload_overhead = {
    .name = "overhead",
    .summary = "a request's fixed cost, and the interface's rate",
    .uses = USES_STEERING,
    .needs_direct = true,
    .block_bytes = 128 * KIB,
    .primary = METRIC_OVERHEAD_NS,
    .shape = {OP_READ, .random = true},
    .prepare = prepare,
    .run = run,
    .release = steered_free,
    .conclude = conclude,
};
