/* Small text files of /sys and /proc. */
#pragma once

#include "base/error.h"

/* The file's text less surrounding blanks, or NULL. */
char *sysfs_text(const char *directory, const char *name);
/* NAN if it is missing or no number. */
double sysfs_number(const char *directory, const char *name);
bool sysfs_has(const char *directory, const char *name);
/* The last part of the path that a link points to, or NULL. */
char *sysfs_link_name(const char *directory, const char *name);
/* The full paths of a folder's entries, with links resolved, sorted. Empty if it is missing. */
GPtrArray *sysfs_list(const char *directory, const char *name);
/* The number after `key` in text of the form "key: 123"; NAN if there is none. */
double sysfs_field(const char *text, const char *key);
/* The nearest folder above `directory` that holds `name`, or NULL. */
char *sysfs_above(const char *directory, const char *name);
/* Like sysfs_list, for the entries of `directory` whose names match a shell pattern. */
GPtrArray *sysfs_match(const char *directory, const char *pattern);
/* Returns an errno. */
int sysfs_store(const char *directory, const char *name, const char *value);
