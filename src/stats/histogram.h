/* A log-linear histogram of nanoseconds: constant memory, buckets at most 0.79% wide. */
#pragma once

#include <stdint.h>

enum {
    HISTOGRAM_STEP_BITS = 7,
    HISTOGRAM_TOP_BIT = 44, /* 4.9 hours; longer times share the last bucket */
    HISTOGRAM_BUCKETS = (HISTOGRAM_TOP_BIT - HISTOGRAM_STEP_BITS + 1) << HISTOGRAM_STEP_BITS,
};

struct histogram {
    uint64_t counts[HISTOGRAM_BUCKETS];
};

static inline unsigned histogram_bucket(uint64_t ns)
{
    const uint64_t largest = (UINT64_C(1) << HISTOGRAM_TOP_BIT) - 1;

    ns = ns > largest ? largest : ns;

    unsigned top_bit = 63U - (unsigned)__builtin_clzll(ns | 1U << HISTOGRAM_STEP_BITS);
    unsigned shift = top_bit - HISTOGRAM_STEP_BITS;

    return (shift << HISTOGRAM_STEP_BITS) + (unsigned)(ns >> shift);
}

static inline void histogram_add(struct histogram *histogram, uint64_t ns)
{
    histogram->counts[histogram_bucket(ns)]++;
}

/* The smallest value that falls into `bucket`. */
uint64_t histogram_bucket_start(unsigned bucket);
uint64_t histogram_count(const struct histogram *histogram);
void histogram_merge(struct histogram *into, const struct histogram *from);
/* The length of the operation under way at a random moment, on average; NAN if empty. */
double histogram_time_weighted_mean(const struct histogram *histogram);
/* The nearest-rank quantile, placed within its bucket by rank; NAN if empty. */
double histogram_quantile(const struct histogram *histogram, double fraction);
