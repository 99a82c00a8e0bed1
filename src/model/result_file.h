/* The result file: a result as JSON text, and back. */
#pragma once

#include "model/result.h"

#define RESULT_FORMAT 1

char *result_to_text(const struct result *result);
/* `name` is for messages. */
struct result *result_from_text(const char *text, size_t length, const char *name, GError **error);
