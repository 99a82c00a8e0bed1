/*
 * The undo journal. A tree, a setting or a driver is recorded before it is touched. A guardian
 * process undoes what is left when this one ends, however it ends; failing that, the next run does.
 */
#pragma once

#include "guard/target.h"

/* Makes a new, private directory in `parent`, which is removed in the end with all in it. */
char *journal_make_tree(const struct target *parent, GError **error);
bool journal_remove_tree(const struct target *parent, const char *path, GError **error);

/* Records all of a disk's settings, unless that is done. Refuses if another run holds them. */
bool journal_record_settings(const char *disk, GError **error);
/* That refusal alone. */
bool journal_check_settings_free(const char *disk, GError **error);
/* Puts all recorded disks back as they were. */
bool journal_restore_settings(GError **error);

/* Records that the kernel drives a controller, and how its disks are set. */
bool journal_record_controller(const char *controller, GError **error);
/* Gives it back if it is recorded, and waits for its disks. */
bool journal_restore_controller(const char *controller, GError **error);

/* Undoes what is still recorded, and dismisses the guardian. */
bool journal_close(GError **error);
/* Undoes what dead runs of this user left, and adds a line to `undone` for each thing. */
void journal_recover(GPtrArray *undone);
