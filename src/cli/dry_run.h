/* Telling the user what a run will do, before it does it or instead. */
#pragma once

#include "cli/options.h"
#include "runner/runner.h"

/* NULL if nothing will be written there. */
char *describe_intent(const struct intent *intent);
bool dry_run(const struct arguments *arguments, struct plan *plan, GError **error);
