/* Changes that are meant to stay. Each adds the disks as they now are, and what changed. */
#pragma once

#include "guard/target.h"
#include "model/result.h"

/* `settings` is name to value. If one fails, all are put back. */
bool change_settings(const struct target *target, json_t *settings, struct result *result,
                     GError **error);
/* Always refuses: Linux takes a transfer mode only at boot. The message says how. */
bool change_mode(const struct target *target, const char *mode, GError **error);
/* Resets the ATA channel of a device. Unless forced, refuses while a disk on it is in use. */
bool change_reinit(const struct target *target, bool force, struct result *result, GError **error);

/* Lists, among the result's changes, each value that differs between the two. */
void change_record(struct result *result, const char *disk, json_t *before, json_t *after);
