/* From the arguments of `run` to a plan. */
#pragma once

#include "cli/options.h"
#include "model/plan.h"

/* What the options say; 0 leaves a figure to the workload. */
struct wishes {
    struct load load;
    double bytes_per_s;
    unsigned warmups;
    bool has_warmups;
};

struct plan *plan_from_arguments(const struct arguments *arguments, GError **error);

/* Adds one set-up's phases. `values` are what {KEY} stands for. */
bool phases_from_arguments(const struct arguments *arguments, json_t *values,
                           struct setup_plan *setup, GError **error);
/* True unless an option says what to measure. */
bool wants_default_suite(const struct arguments *arguments);
/* Whether the command's working directory is its target, and not the current one. */
bool runs_in_target(const struct arguments *arguments);
