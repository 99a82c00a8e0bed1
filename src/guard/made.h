/*
 * The record of the data files that this user's runs made and kept. A file counts as ours only
 * while its inode, size and both times of change are what they were when we left it.
 */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

/* What has been read of the record. Paths are resolved. */
struct made;

struct made *made_new(void);
void made_free(struct made *made);

bool made_knows(struct made *made, const char *path, const struct stat *status);
/* Records these paths as they are now. Due once they are closed. */
bool made_record(const GPtrArray *paths, GError **error);
