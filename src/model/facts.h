/* Facts and parameters: flat sets of named values, kept as the JSON objects they are saved as. */
#pragma once

#include "base/error.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* An unknown value (NULL, empty text, NAN) is left out. */
void facts_set_text(json_t *facts, const char *key, const char *text);
void facts_set_number(json_t *facts, const char *key, double number);
void facts_set_flag(json_t *facts, const char *key, bool flag);

/* NULL, NAN and false where the key is missing or holds another type. */
const char *facts_text(const json_t *facts, const char *key);
double facts_number(const json_t *facts, const char *key);
bool facts_flag(const json_t *facts, const char *key);

/* Sets of numbers that add up, such as time by function. */
void facts_add(json_t *facts, const char *key, double amount);
/* The set under `key`, made on first use. */
json_t *facts_group(json_t *facts, const char *key);
/* Adds every number, times `scale`, in groups too. */
void facts_add_all(json_t *into, json_t *from, double scale);
/* Keeps the `count` largest numbers, and puts them in that order. */
void facts_keep_largest(json_t *facts, size_t count);

/* Any value as text; "-" if it is missing. */
char *facts_describe(const json_t *facts, const char *key);
/* The keys that both hold, with different values. The strings belong to `a`. */
GPtrArray *facts_differing(json_t *a, const json_t *b);

/* A whole number is written as one; NAN becomes null. */
json_t *json_from_number(double number);
json_t *json_from_text(const char *text);
