/* The set-ups of a sweep over numbers, as a curve. */
#pragma once

#include "model/result.h"

#define SWEEP_FEWEST_STEPS 3

struct sweep_step {
    const struct setup *setup;
    double x;
    double merit; /* higher is better */
};

/* Of struct sweep_step, by x. Empty unless `first` is the first set-up on its curve. */
GArray *sweep_from(const struct result *result, const struct setup *first, const char *key,
                   const struct phase *like);
