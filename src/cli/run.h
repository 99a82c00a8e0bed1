/* The step that `run` and `fio` share. */
#pragma once

#include "cli/options.h"
#include "model/plan.h"
#include "model/result.h"

/* Measures and analyses. Never NULL: after an error or a signal it holds what came before. */
struct result *run_measure(const struct arguments *arguments, struct plan *plan, GError **error);
