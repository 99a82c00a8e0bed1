/* Putting values in the place of {KEY}. `values` maps each key to its text. */
#pragma once

#include "model/facts.h"

bool mentions(const char *text, const char *key);
char *substitute_plainly(const char *text, json_t *values);

/*
 * For a shell: each value stays one word, in or out of quotes. One that holds anything special is
 * passed in a variable, added to `environment`, so that it can never be read as code.
 */
char *substitute_in_command(const char *command, json_t *values, char ***environment);
