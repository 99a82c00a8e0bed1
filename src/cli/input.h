/* Reads what `show` and `compare` are given, each file into a result. */
#pragma once

#include "cli/options.h"
#include "model/result.h"

/* A whole file, less any byte order mark. Errors call it `name`. */
GString *input_read_text(const char *path, const char *name, uint64_t most_bytes, GError **error);

/* A result file, other tools' output or a column of numbers. "-" is standard input. */
struct result *input_load(const struct arguments *arguments, const char *path, GError **error);

/* The result files in a directory, sorted; or just `path`, if it is no directory. */
GPtrArray *input_list(const char *path, GError **error);
