/* A column of numbers, as people type, paste or export it. */
#pragma once

#include "base/error.h"

struct number_format {
    const char *column; /* a number from 1, or a heading; NULL is the first that holds numbers */
    bool decimal_comma;
};

/*
 * Appends the values (of double) in `text`, which ends in a NUL. `name` is for messages. Where it
 * picked one of several columns, it adds a line to `remarks`.
 */
bool numbers_read(const char *text, size_t length, const char *name, struct number_format format,
                  GArray *values, GPtrArray *remarks, GError **error);
