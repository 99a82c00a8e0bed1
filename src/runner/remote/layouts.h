/* How plans and outcomes travel. Each member of theirs is a row, and a test finds one that is not.
 */
#pragma once

#include "runner/remote/wire.h"

extern const struct layout plan_layout, setup_layout, outcome_layout;

const char *engine_named(const char *name, GError **error);
