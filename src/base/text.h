/* Wording that many messages share, and making users' text safe to print. */
#pragma once

#include "base/error.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Valid UTF-8 with control characters written out as \xNN. Line breaks stay if asked. */
char *text_printable(const char *text, bool keep_lines);

/* Whether a shell would take it as one word, just as it stands. */
bool text_is_plain_word(const char *text);
/* As one word for a shell, quoted only if need be. */
char *text_shell_word(const char *text);

/* "a", "a and b", "a, b and c". */
char *text_join(const GPtrArray *words, const char *conjunction);

/* Appends a copy of `word` unless the list holds it. */
void text_add_once(GPtrArray *words, const char *word);

/* The known word that `typed` most likely stands for, or NULL. */
const char *text_nearest(const char *typed, const GPtrArray *known);

/* Refuses `typed`, naming the nearest known word or else all of them. Always false. */
bool refuse_unknown(GError **error, const char *what, const char *typed, const GPtrArray *known);

static inline bool text_equal(const char *a, const char *b)
{
    return g_strcmp0(a, b) == 0;
}
