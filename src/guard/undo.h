/* The entries of the undo journal, and how each is undone. */
#pragma once

#include "model/facts.h"

json_t *undo_entry_for_tree(const char *path);
json_t *undo_entry_for_settings(const char *disk);
/* With all that the kernel forgets of its disks when it lets go. */
json_t *undo_entry_for_controller(const char *controller);

/* The tree, disk or controller that an entry is about. */
const char *undo_subject(const json_t *entry);
bool undo_is_settings(const json_t *entry);
/* What undoing it did, to stand before its subject. */
const char *undo_deed(const json_t *entry);
/* Undoing twice is harmless. */
bool undo_apply(const json_t *entry, GError **error);
/* Given its open `parent` rather than AT_FDCWD, it finds a tree that has been moved. */
bool undo_tree(int parent, const char *path, GError **error);

/* A new path in `parent` of the only form that undo_apply will remove. */
char *undo_tree_path(const char *parent);
