#include "stats/summary.h"

#include <glib.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

double median_of(const double *values, size_t count)
{
    if (count == 0)
        return NAN;

    g_autofree double *copy = g_memdup2(values, count * sizeof *values);

    return gsl_stats_median(copy, 1, count);
}

struct summary summarise(const double *values, size_t count)
{
    struct summary summary = {count, NAN, NAN, NAN, NAN, NAN};

    if (count == 0)
        return summary;
    gsl_stats_minmax(&summary.min, &summary.max, values, 1, count);
    summary.median = median_of(values, count);
    summary.mean = gsl_stats_mean(values, 1, count);
    if (count > 1)
        summary.stddev = gsl_stats_sd_m(values, 1, count, summary.mean);
    return summary;
}
