#include "model/pairing.h"

#include <gsl/gsl_statistics_double.h>

#define FEWEST_COUNTED_ROUNDS 3

/* One round of one side: the sums above and below the metric's line. */
struct share {
    double above;
    double below;
};

/* Takes the slices of the round that starts at `*next`. A gauge is averaged over them. */
static struct share take_round(const struct phase *phase, enum metric metric, guint *next)
{
    const struct metric_type *type = &metric_types[metric];
    unsigned round = phase_slice(phase, *next)->round;
    struct share share = {0, 0};

    for (; *next < phase->slices->len && phase_slice(phase, *next)->round == round; (*next)++) {
        const struct counters *counters = &phase_slice(phase, *next)->counters;

        share.above += type->scale * metric_term(type->numerator, counters);
        /* Interrupt time that was lost in the ticks' rounding is not in the figure either. */
        if (type->numerator == COUNTER_CPU_NS &&
            !is_known(phase->totals.of[COUNTER_INTERRUPT_CPU_NS]))
            share.above -= or_zero(counters->of[COUNTER_INTERRUPT_CPU_NS]);
        share.below += metric_term(type->denominator, counters);
    }
    return share;
}

static size_t match_rounds(const struct phase *baseline, const struct phase *other,
                           enum metric metric, struct share *a, struct share *b)
{
    size_t count = 0;

    for (guint i = 0, j = 0; i < baseline->slices->len && j < other->slices->len;) {
        unsigned round_a = phase_slice(baseline, i)->round;
        unsigned round_b = phase_slice(other, j)->round;

        if (round_a <= round_b)
            a[count] = take_round(baseline, metric, &i);
        if (round_b <= round_a)
            b[count] = take_round(other, metric, &j);
        if (round_a == round_b && is_known(a[count].above + b[count].above) && a[count].below > 0 &&
            b[count].below > 0)
            count++;
    }
    return count;
}

/*
 * Adds each round's pull on the log of the pooled figure, and returns that log. Pooling, unlike a
 * mean of the rounds' logs, gives a stall its true weight and lets coarse CPU ticks average out.
 */
static double add_pooled(const struct share *shares, size_t count, double sign, double *pull)
{
    struct share sum = {0, 0};

    for (size_t i = 0; i < count; i++) {
        sum.above += shares[i].above;
        sum.below += shares[i].below;
    }
    for (size_t i = 0; i < count; i++)
        pull[i] +=
            sign * (double)count * (shares[i].above / sum.above - shares[i].below / sum.below);
    return log(sum.above / sum.below);
}

/* The same for a gauge such as a percentile, which can only be averaged. */
static double add_logs(const struct share *shares, size_t count, double sign, double *pull)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++) {
        double logarithm = log(shares[i].above / shares[i].below);

        pull[i] += sign * logarithm;
        sum += logarithm;
    }
    return sum / (double)count;
}

static double add_side(enum metric metric, const struct share *shares, size_t count, double sign,
                       double *pull)
{
    if (metric_types[metric].denominator)
        return add_pooled(shares, count, sign, pull);
    return add_logs(shares, count, sign, pull);
}

/* CPU time comes in ticks. If each side's only tick falls in one round, the two agree by chance. */
static bool is_too_sparse(const struct share *a, const struct share *b, size_t count)
{
    size_t counted = 0;

    for (size_t i = 0; i < count; i++)
        counted += a[i].above != 0 || b[i].above != 0;
    return counted < MIN(count, FEWEST_COUNTED_ROUNDS);
}

static double pooled_value(const struct phase *phase, enum metric metric)
{
    double value = phase_value(phase, metric);

    return is_known(value) ? value : metric_of(metric, &phase->totals);
}

struct interval paired_ratio(const struct phase *baseline, const struct phase *other,
                             enum metric metric, double alpha)
{
    size_t room = (size_t)baseline->slices->len + 1;
    g_autofree struct share *a = g_new(struct share, room);
    g_autofree struct share *b = g_new(struct share, room);
    g_autofree double *pull = g_new0(double, room);
    size_t count = match_rounds(baseline, other, metric, a, b);
    double ratio = pooled_value(other, metric) / pooled_value(baseline, metric);

    if (count < 2 || is_too_sparse(a, b, count))
        return (struct interval){ratio, NAN, NAN};

    double of_rounds = add_side(metric, b, count, 1, pull) - add_side(metric, a, count, -1, pull);
    double stddev = gsl_stats_sd(pull, 1, count);
    double half_width = baseline->sequential ? sequence_half_width(stddev, count, alpha)
                                             : student_half_width(stddev, count, alpha);

    /* A percentile of all operations need not be the typical round's. */
    return ratio_interval(is_known(ratio) ? ratio : exp(of_rounds), exp(of_rounds), half_width);
}

double phase_unsteadiness(const struct phase *phase, enum metric metric)
{
    size_t room = (size_t)phase->slices->len + 1;
    g_autofree struct share *shares = g_new(struct share, room);
    g_autofree double *pull = g_new0(double, room);
    size_t count = match_rounds(phase, phase, metric, shares, shares);

    if (count < 2)
        return INFINITY;
    add_side(metric, shares, count, 1, pull);
    return sequence_half_width(gsl_stats_sd(pull, 1, count), count, REPORT_ALPHA);
}
