/* The executors of a plan's set-ups, wherever each runs: here, over ssh, or on a group of ranks. */
#pragma once

#include "runner/executor.h"

struct fleet;

/* In a dry run, no hook is run, no setting changed and no file made. */
struct fleet *fleet_open(const struct plan *plan, bool dry_run, GPtrArray *remarks, GError **error);
/* Removes all files and puts all settings and drivers back. `error` may be set already. */
bool fleet_close(struct fleet *fleet, GPtrArray *remarks, GError **error);

/* One for each set-up. They belong to the fleet. */
struct executor *const *fleet_executors(const struct fleet *fleet);
/* Returns the reason of each machine that gives no profile. */
GPtrArray *fleet_profile(struct fleet *fleet);
