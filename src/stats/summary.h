/* The usual figures of a sample. */
#pragma once

#include <stddef.h>

/* What the sample is too small for is NAN. */
struct summary {
    size_t count;
    double min;
    double mean;
    double max;
    double stddev; /* with count - 1 as divisor */
};

struct summary summarise(const double *values, size_t count);
double median_of(const double *values, size_t count);
