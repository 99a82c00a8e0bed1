/* Results that describe disks and measure nothing: a set-up for each disk. */
#pragma once

#include "guard/target.h"
#include "model/result.h"

/* Each disk under a target, or the target alone if it is on none. */
void inventory_add_target(struct result *result, const struct target *target);
/* One disk of this machine. */
void inventory_add_disk(struct result *result, const char *disk);
/* What `info` shows of a path, or for NULL of all disks. */
bool inventory_add(struct result *result, const char *path, GError **error);
/* From a copy of a machine's /sys under `root`: the device of this name, or for NULL all disks. */
bool inventory_add_copied(struct result *result, const char *root, const char *name,
                          GError **error);
