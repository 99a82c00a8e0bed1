#include "stats/fit.h"

#include "stats/summary.h"

#include <glib.h>
#include <gsl/gsl_fit.h>
#include <math.h>
#include <stdlib.h>

#define SHORTEST_LEVEL 3
#define DROP_TO_AT_MOST 0.75
/* The levels must lie this many of their own deviations apart. */
#define LEAST_SEPARATION 2.5

static int by_x(const void *a, const void *b)
{
    double difference = ((const struct point *)a)->x - ((const struct point *)b)->x;

    return (difference > 0) - (difference < 0);
}

void points_sort(struct point *points, size_t count)
{
    if (count > 1)
        qsort(points, count, sizeof *points, by_x);
}

static double median_slope(const struct point *points, size_t count)
{
    g_autofree struct point *slopes = g_new(struct point, count * count); /* slope and weight */
    size_t pairs = 0;
    double weight = 0;

    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++) {
            double run = points[j].x - points[i].x;

            if (run > 0) {
                slopes[pairs++] = (struct point){(points[j].y - points[i].y) / run, run};
                weight += run / 2;
            }
        }
    }
    points_sort(slopes, pairs);
    for (size_t i = 0; i < pairs; i++)
        if ((weight -= slopes[i].y) <= 0)
            return slopes[i].x;
    return NAN;
}

struct line fit_line(const struct point *points, size_t count)
{
    g_autofree double *intercepts = g_new(double, count);
    double slope = median_slope(points, count);

    if (isnan(slope))
        return (struct line){NAN, NAN};
    for (size_t i = 0; i < count; i++)
        intercepts[i] = points[i].y - slope * points[i].x;
    return (struct line){median_of(intercepts, count), slope};
}

double fit_misfit(struct line line, const struct point *points, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += fabs((line.intercept + line.slope * points[i].x) / points[i].y - 1);
    return sum / (double)count;
}

/* The split whose two means explain the most, with the sum of squares that they explain. */
static size_t best_split(const double *values, size_t count, double mean, double *explained)
{
    double excess = 0;
    size_t best = 0;

    *explained = 0;
    for (size_t split = 1; split + SHORTEST_LEVEL <= count; split++) {
        excess += values[split - 1] - mean;

        double gain = excess * excess * (double)count / (double)(split * (count - split));

        if (split >= SHORTEST_LEVEL && excess > 0 && gain > *explained) {
            *explained = gain;
            best = split;
        }
    }
    return best;
}

static double squares_about_trend(const double *values, size_t count)
{
    g_autofree double *steps = g_new(double, count);
    double ignored[5];
    double squares;

    for (size_t i = 0; i < count; i++)
        steps[i] = (double)i;
    gsl_fit_linear(steps, 1, values, 1, count, &ignored[0], &ignored[1], &ignored[2], &ignored[3],
                   &ignored[4], &squares);
    return squares;
}

bool fit_drop(const double *values, size_t count, size_t *index)
{
    struct summary all = summarise(values, count);
    double explained;

    *index = best_split(values, count, all.mean, &explained);
    if (*index == 0)
        return false;

    struct summary high = summarise(values, *index);
    struct summary low = summarise(values + *index, count - *index);
    double unexplained = all.stddev * all.stddev * (double)(count - 1) - explained;

    return low.mean <= DROP_TO_AT_MOST * high.mean &&
           high.mean - low.mean >=
               LEAST_SEPARATION * sqrt(fmax(unexplained, 0) / (double)(count - 2)) &&
           unexplained < squares_about_trend(values, count);
}
