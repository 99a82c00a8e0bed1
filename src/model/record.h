/* From slices to a phase's totals and figures. */
#pragma once

#include "model/result.h"

void phase_record(struct phase *phase, const struct reading *reading, unsigned round,
                  double start_s);

/* Works out the figures and their samples, once the last slice is in. */
void phase_derive_figures(struct phase *phase);
