/* Intervals from interleaved slices. The scheduler stops on the same ones that the report shows. */
#pragma once

#include "model/result.h"

/* The chance of any false verdict in a whole report. */
#define REPORT_ALPHA 0.05

/*
 * The share of REPORT_ALPHA for one of `count` comparisons. Half goes to the primary metrics,
 * which decide the answer, and half to all others.
 */
static inline double shared_alpha(unsigned count)
{
    return REPORT_ALPHA / 2 / count;
}

/* other / baseline, with an interval from the rounds that both took part in. */
struct interval paired_ratio(const struct phase *baseline, const struct phase *other,
                             enum metric metric, double alpha);

/* How far one phase's own figure is still moving, as a fraction. A guide for stopping only. */
double phase_unsteadiness(const struct phase *phase, enum metric metric);
