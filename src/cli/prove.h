/* --prove: run, analyse, and run again with one suspect switched. */
#pragma once

#include "cli/options.h"
#include "runner/runner.h"

/* `plan` is the one that gave `result`. A setting that cannot be switched is a remark, not an
 * error. */
bool prove(const struct arguments *arguments, const struct plan *plan,
           const struct run_listener *listener, struct result *result, GError **error);
