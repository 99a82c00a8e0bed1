/*
 * A phase's profile, as kept in its details. Times are nanoseconds of CPU, with callees:
 *   {"batches": [{"counters": {...}, "layers": {NAME: NS}, "functions": {NAME: NS}}, ...],
 *    "stacks": {"outer;inner": NS}, "interrupts": {SOURCE: COUNT}}
 * Batches are disjoint sets of rounds, whose spread gives the intervals.
 */
#pragma once

#include "model/result.h"

/* A prime, out of step with the timer tick. Samples are dear in a virtual machine. */
#define PROFILE_SAMPLES_PER_S 331

/* NULL if it has none. */
json_t *phase_profile(const struct phase *phase);

void profile_add_slice(struct phase *phase, json_t *window, const struct slice *slice);
/* Drops what is too small to matter, which bounds the result's size. */
void profile_trim(struct phase *phase);
/* Adds a saved run's profile. From the second on, each run is one batch. */
void profile_add_run(struct phase *phase, json_t *profile);

/* All batches added up. */
json_t *profile_sum(const json_t *profile);
