/*
 * A size that is found by the clock would differ from run to run, and saved runs with it. So the
 * size is noted for each mount, and kept for as long as it roughly suits the speed.
 */
#pragma once

#include "workload/dataset.h"

/* As dataset_grow. Without a note, or a place to keep one, it goes by the clock alone. */
bool steady_size_grow(struct dataset *dataset, struct data_plan *plan, GError **error);
