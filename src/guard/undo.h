/* The entries of the undo journal, and how each is undone. */
#pragma once

#include "model/facts.h"

#include <stdint.h>

json_t *undo_entry_for_tree(const char *path);
json_t *undo_entry_for_settings(const char *disk);
/* Or for one of its channels. With all that the kernel forgets of the disks when it lets go. */
json_t *undo_entry_for_controller(const char *controller);

/* The tree, disk or controller that an entry is about. */
const char *undo_subject(const json_t *entry);
bool undo_is_about(const json_t *entry, const char *path);
bool undo_is_settings(const json_t *entry);
/* After a reboot, settings and drivers are fresh, and a name may be another disk's. */
bool undo_is_void(const json_t *entry);
/* What undoing it did, to stand before its subject. */
const char *undo_deed(const json_t *entry);
/* Undoing twice is harmless. */
bool undo_apply(const json_t *entry, GError **error);
/* The part of that for a controller's disks: waits for each, and sets it as it was. */
bool undo_disks(const json_t *entry, uint64_t deadline_ns, GError **error);
/* Given its open `parent` rather than AT_FDCWD, it finds a tree that has been moved. */
bool undo_tree(int parent, const char *path, GError **error);

/* A new path in `parent` of the only form that undo_apply will remove. */
char *undo_tree_path(const char *parent);
