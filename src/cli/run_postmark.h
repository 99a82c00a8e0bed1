/* Turns -w postmark and --postmark FILE into phases. */
#pragma once

#include "cli/options.h"
#include "model/plan.h"

/* Where no TARGET is given and a config is, replaces `*target` by the config's first location. */
bool postmark_choose_target(const struct arguments *arguments, char **target, GError **error);
/* Gives the set-up's postmark phase its settings, and adds a phase for each further `run`. */
bool postmark_plan_phases(const struct arguments *arguments, struct setup_plan *setup,
                          GError **error);
