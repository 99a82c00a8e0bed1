/* The kernel's variables, by name. */
#pragma once

#include "base/error.h"

/* A value of any length, with a zero byte after it; NULL if there is none. `bytes` may be NULL. */
void *sysctl_fetch(const char *name, size_t *bytes);
/* False unless it has exactly this length. */
bool sysctl_read(const char *name, void *value, size_t bytes);
