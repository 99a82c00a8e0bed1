/* Switching the settings of the disks under a target, under the undo journal. */
#pragma once

#include "guard/target.h"
#include "model/facts.h"

/* The disks that a setting of this target lives on. The caller frees the list. */
GPtrArray *settings_disks(const struct target *target, const char *name);

/* Refuses a setting that these disks do not have. Changes nothing. */
bool settings_check(const struct target *target, json_t *settings, GError **error);
/* The same, and a value that they are all but sure to refuse. */
bool settings_rehearse(const struct target *target, json_t *settings, GError **error);
/* Puts `settings` (name to value) in force, on top of the original values of all others. */
bool settings_apply(const struct target *target, json_t *settings, GError **error);
