/* Other tools' output, as it arrives in a mail or a bug report. */
#pragma once

#include "model/result.h"

#define MOST_PASTE_BYTES (256 * MIB)

/*
 * Reads any bytes, at most MOST_PASTE_BYTES; `name` is for messages and names the set-up. With no
 * output of a known tool in them it returns NULL and sets no error.
 */
struct result *paste_read(const char *text, size_t length, const char *name, GError **error);

/* "dd, time, ... or sysctl". */
char *paste_list_formats(void);
