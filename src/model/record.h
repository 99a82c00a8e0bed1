/* From slices to a phase's totals and figures. */
#pragma once

#include "model/result.h"

void phase_record(struct phase *phase, const struct reading *reading, unsigned round,
                  double start_s);

/* Adds the neighbours and kernel messages in `seen` to the details. */
void phase_add_sightings(struct phase *phase, json_t *seen);

/* Works out the figures and their samples, once the last slice is in. */
void phase_derive_figures(struct phase *phase);
/* Sets a figure that a fit gave, with the slices' own as its samples. */
void phase_set_figure(struct phase *phase, enum metric metric, struct interval interval);

/* Of struct point: for each x that the slices traced, their median y. */
GArray *phase_curve(const struct phase *phase);
