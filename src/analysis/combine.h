/* Gathers saved runs into set-ups whose samples are whole runs. */
#pragma once

#include "model/result.h"

/* Adds `run` to `side`, a set-up of `result`. A run that the side already has is counted once. */
void combine_add_run(struct result *result, struct setup *side, const struct result *run,
                     const char *file_name);
/* Works out the figures from the samples, once all runs are in. */
void combine_finish(struct result *result);
