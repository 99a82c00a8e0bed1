/* Round ends and ticks for an axis. */
#pragma once

#include "report/chart.h"

/* From its `least` and `most`. A swept axis takes its ticks from `marks`. */
void axis_fit(struct axis *axis, const GArray *marks);
