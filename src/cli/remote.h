/* The options that say how another machine is reached. */
#pragma once

#include "cli/options.h"
#include "model/plan.h"

bool login_from_arguments(const struct arguments *arguments, struct login *login, GError **error);
