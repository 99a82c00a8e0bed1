/* Executors for set-ups on this machine. */
#pragma once

#include "runner/executor.h"

/* All of a plan's local set-ups. They share threads, buffers and, on one target, files. */
struct host;

/* In a dry run, no hook is run, no setting changed and no file made. */
struct host *host_new(const struct plan *plan, bool dry_run);
/* Removes all files and puts all settings and drivers back. `error` may be set already. */
bool host_close(struct host *host, GPtrArray *remarks, GError **error);

bool host_profile(struct host *host, GError **error);

/* It belongs to the host. */
struct executor *host_add_executor(struct host *host, const struct setup_plan *setup);
