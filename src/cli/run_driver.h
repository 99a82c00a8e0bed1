/* --driver, --completion and the transfer mode, which become settings of a set-up. */
#pragma once

#include "cli/options.h"
#include "model/plan.h"

/* For a set-up that has its phases, hooks and other settings. */
bool driver_from_arguments(const struct arguments *arguments, struct setup_plan *setup,
                           GError **error);
/* Refuses a --completion that no set-up would heed. */
bool driver_check_plan(const struct arguments *arguments, const struct plan *plan, GError **error);
