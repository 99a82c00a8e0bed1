/* What the system has on record about a disk. None of it sends the disk a command. */
#pragma once

#include "model/facts.h"

/* The disks at the bottom of all stacks. `root` is "/", or a copy of a machine's files. */
GPtrArray *disk_list(const char *root);
/* The disk, partition or volume of this name there, or NULL. */
char *disk_find(const char *root, const char *name);

/* The disk itself, its queue, its bus and its controller. */
void disk_add_facts(const char *disk, json_t *facts);
/* The volumes and the partition on the way from `top` down to `leaf`. False if there is no way. */
bool disk_add_route(const char *top, const char *leaf, json_t *facts);
