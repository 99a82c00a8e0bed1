#include "stats/histogram.h"

#include <math.h>

uint64_t histogram_bucket_start(unsigned bucket)
{
    unsigned octave = bucket >> HISTOGRAM_STEP_BITS;
    unsigned shift = octave ? octave - 1 : 0;

    return (uint64_t)(bucket - (shift << HISTOGRAM_STEP_BITS)) << shift;
}

uint64_t histogram_count(const struct histogram *histogram)
{
    uint64_t count = 0;

    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++)
        count += histogram->counts[i];
    return count;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++)
        into->counts[i] += from->counts[i];
}

double histogram_time_weighted_mean(const struct histogram *histogram)
{
    double sum = 0;
    double squares = 0;

    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++) {
        if (!histogram->counts[i])
            continue;

        double ns = (double)histogram_bucket_start(i);

        sum += ns * (double)histogram->counts[i];
        squares += ns * ns * (double)histogram->counts[i];
    }
    return squares / sum;
}

double histogram_quantile(const struct histogram *histogram, double fraction)
{
    double rank = fmax(1, ceil(fraction * (double)histogram_count(histogram)));

    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++) {
        double count = (double)histogram->counts[i];

        if (rank <= count) {
            double first = (double)histogram_bucket_start(i);
            double last = (double)histogram_bucket_start(i + 1) - 1;

            return first + (last - first) * (rank - 0.5) / count;
        }
        rank -= count;
    }
    return NAN;
}
