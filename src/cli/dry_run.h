/* Telling the user what a run will do, before it does it or instead. */
#pragma once

#include "cli/options.h"
#include "runner/runner.h"

/* NULL if nothing will be written there. */
char *describe_intent(const struct intent *intent);
/* `remarks` are shown with the plan's own, and may be NULL. */
bool dry_run(const struct arguments *arguments, struct plan *plan, const GPtrArray *remarks,
             GError **error);
