/* Fits that a few wild points cannot move. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct point {
    double x;
    double y;
};

struct line {
    double intercept;
    double slope;
};

void points_sort(struct point *points, size_t count);

/* Theil and Sen's line, with each pair's slope weighted by how far apart its points are. */
struct line fit_line(const struct point *points, size_t count);
/* The mean distance of the points from the line, each as a share of its y. */
double fit_misfit(struct line line, const struct point *points, size_t count);

/*
 * Where a series of positive values drops from one level to a lower one: the index of the first low
 * value. False for a steady, a noisy or a steadily falling series.
 */
bool fit_drop(const double *values, size_t count, size_t *index);
