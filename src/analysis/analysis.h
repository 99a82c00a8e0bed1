/* From a result's figures to its comparisons and findings. Pure: the same result, the same answer.
 */
#pragma once

#include "model/result.h"

/* Runs all of the below. Comparisons are made anew; findings are added to those it has. */
void analyse(struct result *result);

void add_cliffs(struct result *result);
void add_comparisons(struct result *result);
void add_knees(struct result *result);
void add_driver_costs(struct result *result);
void add_time_splits(struct result *result);
void add_profile_changes(struct result *result);
