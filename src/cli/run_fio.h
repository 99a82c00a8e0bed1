/* Turns --fio FILE into phases. */
#pragma once

#include "cli/run_plan.h"

/* The options of `run`, and `values` from --vary, override the job's own. */
bool fio_plan_phases(const struct arguments *arguments, json_t *values, const struct wishes *wishes,
                     struct setup_plan *setup, GError **error);
/* Has the set-ups' jobs measured alike, so that they can be compared, and within --time. */
void fio_align_phases(struct plan *plan);
/* Whether --vary may take this key: one of fio's options, or a ${KEY} in a job file. */
bool fio_can_vary(const struct arguments *arguments, const char *key);
