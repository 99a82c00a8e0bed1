#include "stats/interval.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

const char *const verdict_names[VERDICT_COUNT] = {"undecided", "same", "better", "worse"};

enum verdict verdict_of(struct interval ratio, double tolerance, bool higher_is_better)
{
    if (ratio.low > 1 + tolerance)
        return higher_is_better ? VERDICT_BETTER : VERDICT_WORSE;
    if (ratio.high < 1 - tolerance)
        return higher_is_better ? VERDICT_WORSE : VERDICT_BETTER;
    if (ratio.low >= 1 - tolerance && ratio.high <= 1 + tolerance)
        return VERDICT_SAME;
    return VERDICT_UNDECIDED;
}

static double critical_t(double degrees, double alpha)
{
    return gsl_cdf_tdist_Qinv(alpha / 2, degrees);
}

double student_half_width(double stddev, size_t count, double alpha)
{
    double n = (double)count;

    return count < 2 ? INFINITY : critical_t(n - 1, alpha) * stddev / sqrt(n);
}

/* The scale-invariant Gaussian mixture of Wang and Ramdas (arXiv:2310.03722), with c = 1. */
double sequence_half_width(double stddev, size_t count, double alpha)
{
    if (count < 2)
        return INFINITY;

    double n = (double)count;
    double variance = stddev * stddev * (n - 1) / n;
    double k = pow(alpha * alpha / (n + 1), 1 / n);
    double divisor = k * (n + 1) - 1;

    return divisor > 0 ? sqrt(variance * (n + 1) * (1 - k) / divisor) : INFINITY;
}

struct interval ratio_interval(double shown, double tested, double half_width)
{
    double factor = exp(half_width);

    if (!isfinite(factor * tested))
        return (struct interval){shown, NAN, NAN};
    return (struct interval){shown, fmin(shown, tested) / factor, fmax(shown, tested) * factor};
}

/* The variances of the two means, and the degrees of freedom of their sum. */
struct uncertainty {
    double baseline;
    double other;
    double degrees;
};

static struct uncertainty separate(const struct summary *baseline, const struct summary *other)
{
    double n = (double)baseline->count;
    double m = (double)other->count;
    double a = baseline->stddev * baseline->stddev / n;
    double b = other->stddev * other->stddev / m;
    double share = a / (a + b);
    double degrees = 1 / (share * share / (n - 1) + (1 - share) * (1 - share) / (m - 1));

    return (struct uncertainty){a, b, a + b == 0 ? n + m - 2 : degrees};
}

static double squares_about_mean(const struct summary *sample)
{
    return sample->count > 1 ? sample->stddev * sample->stddev * (double)(sample->count - 1) : 0;
}

static struct uncertainty pooled(const struct summary *baseline, const struct summary *other)
{
    double n = (double)baseline->count;
    double m = (double)other->count;
    double variance = (squares_about_mean(baseline) + squares_about_mean(other)) / (n + m - 2);

    return (struct uncertainty){variance / n, variance / m, n + m - 2};
}

static struct uncertainty unpaired(const struct summary *baseline, const struct summary *other)
{
    bool both_vary = baseline->count > 1 && other->count > 1;

    return both_vary ? separate(baseline, other) : pooled(baseline, other);
}

static struct mean_test t_test(double difference, struct uncertainty uncertainty, double alpha)
{
    double error = sqrt(uncertainty.baseline + uncertainty.other);
    struct mean_test test = {{difference, NAN, NAN}, NAN, NAN};

    if (!isfinite(error) || !(uncertainty.degrees > 0))
        return test;

    double half_width = critical_t(uncertainty.degrees, alpha) * error;

    test.difference.low = difference - half_width;
    test.difference.high = difference + half_width;
    test.degrees = uncertainty.degrees;
    if (error > 0)
        test.p = 2 * gsl_cdf_tdist_Q(fabs(difference) / error, uncertainty.degrees);
    return test;
}

struct mean_test welch_test(const struct summary *baseline, const struct summary *other,
                            double alpha)
{
    return t_test(other->mean - baseline->mean, separate(baseline, other), alpha);
}

struct mean_test pooled_test(const struct summary *baseline, const struct summary *other,
                             double alpha)
{
    return t_test(other->mean - baseline->mean, pooled(baseline, other), alpha);
}

struct mean_test unpaired_test(const struct summary *baseline, const struct summary *other,
                               double alpha)
{
    return t_test(other->mean - baseline->mean, unpaired(baseline, other), alpha);
}

struct interval ratio_of_means(const struct summary *baseline, const struct summary *other,
                               double alpha)
{
    struct uncertainty uncertainty = unpaired(baseline, other);
    double ratio = other->mean / baseline->mean;

    if (!(baseline->mean > 0) || other->mean < 0)
        return (struct interval){NAN, NAN, NAN};
    if (!isfinite(uncertainty.baseline + uncertainty.other) || !(uncertainty.degrees > 0))
        return (struct interval){ratio, NAN, NAN};

    double scale = pow(critical_t(uncertainty.degrees, alpha) / baseline->mean, 2);
    double g = scale * uncertainty.baseline;
    double root = sqrt(ratio * ratio * g + (1 - g) * scale * uncertainty.other);

    /* The baseline's mean could be zero, so no ratio can be ruled out. */
    if (g >= 1)
        return (struct interval){ratio, NAN, NAN};
    return (struct interval){ratio, (ratio - root) / (1 - g), (ratio + root) / (1 - g)};
}
