/* Confidence intervals, and the verdict that follows from one. */
#pragma once

#include "stats/summary.h"

#include <stdbool.h>

/* Bounds are NAN where the data give none. */
struct interval {
    double estimate;
    double low;
    double high;
};

enum verdict {
    VERDICT_UNDECIDED,
    VERDICT_SAME,
    VERDICT_BETTER,
    VERDICT_WORSE,
    VERDICT_COUNT,
};

extern const char *const verdict_names[VERDICT_COUNT];

/* `tolerance` is a fraction: 0.03 makes ratios from 0.97 to 1.03 the same. */
enum verdict verdict_of(struct interval ratio, double tolerance, bool higher_is_better);

/* Half-widths for the mean of `count` values; INFINITY while there are too few. */
double student_half_width(double stddev, size_t count, double alpha);
/* Holds at every count at once, so a run may stop whenever it likes what it sees. */
double sequence_half_width(double stddev, size_t count, double alpha);

/*
 * `half_width` is on the log scale, and belongs to the ratio `tested`. One wild value can set the
 * ratio `shown` far from that, so the interval covers both.
 */
struct interval ratio_interval(double shown, double tested, double half_width);

/* A test of the difference between two means, other - baseline. */
struct mean_test {
    struct interval difference;
    double degrees;
    double p;
};

struct mean_test welch_test(const struct summary *baseline, const struct summary *other,
                            double alpha);
/* Assumes one variance for both, and so also works when one side is a single value. */
struct mean_test pooled_test(const struct summary *baseline, const struct summary *other,
                             double alpha);
/* Welch's test where both sides have a variance, else the pooled one. */
struct mean_test unpaired_test(const struct summary *baseline, const struct summary *other,
                               double alpha);
/* Fieller's interval for the ratio of the means; it excludes 1 just when unpaired_test does 0. */
struct interval ratio_of_means(const struct summary *baseline, const struct summary *other,
                               double alpha);
