/* The directory in which one user's runs keep their records. */
#pragma once

#include "base/error.h"

char *state_directory(void);
/* Makes it if need be. NULL if it cannot be trusted. */
char *state_make_directory(GError **error);
/* Ours, no link, and closed to others' writes: whoever can write a record can have it obeyed. */
bool state_is_trusted(const char *path);
