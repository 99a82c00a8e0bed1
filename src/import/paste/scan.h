/*
 * Matching in tidied text, which has a NUL at either end. Nothing here looks further than a fixed
 * distance, so reading takes linear time whatever the text.
 */
#pragma once

#include "import/fields.h"

#include <glib.h>

/*
 * Matches `pattern` at `*at`. Only on success does it move `*at` and set the arguments.
 *   ' '   any blanks, line breaks and leftover quoting, or none: lines may be wrapped or joined
 *   '\t'  any blanks within the line, or none
 *   %u    digits (double)
 *   %n    a number with a decimal point or comma, and perhaps a sign or exponent (double)
 *   %g    a number in which commas group thousands (double)
 *   %w    a word, up to the next blank (struct span)
 *   %a    letters (struct span)
 *   %t    text up to the pattern's next character (struct span)
 * A capital letter matches the same and takes no argument.
 */
bool scan(const char **at, const char *pattern, ...);
/* The same at the first place before `limit` where it matches. */
bool scan_find(const char **at, const char *limit, const char *pattern, ...);
/* The same within `span`, which stays as it is. */
bool scan_within(struct span span, const char *pattern, ...);
/* As the patterns "%n" and " ", for the loops that a long log spends its time in. */
bool scan_number(const char **at, double *number);
const char *past_blanks(const char *at);

/* `bytes` further on, or at the text's end. */
const char *ahead(const char *at, size_t bytes);
/* `bytes` further back, or at the text's start. */
const char *behind(const char *at, size_t bytes);
/* Back over any of `letters`. */
const char *back_over(const char *at, const char *letters);
/* Back over blanks and then over a word. */
struct span word_before(const char *at);

/* The line that holds `at`, less blanks at its ends. Of a very long line, the part nearby. */
struct span line_at(const char *at);
struct span rest_of_line(const char *at);
/* The nearest line with any text; empty if there is none nearby. */
struct span line_before(const char *at);
struct span line_after(const char *at);

struct span span_trim(struct span span);
bool span_begins(struct span span, const char *word);
/* Whether it is one of the words in `list`, which blanks divide. */
bool span_among(struct span span, const char *list);
unsigned span_count_words(struct span span);
/* As valid UTF-8 on one line, with single blanks. */
char *span_text(struct span span);
/* Short, in lower case and with hyphens, so that it can name a phase in --expect. */
char *span_slug(struct span span);

/* The words before `at`, as in "ext4: ...", unless they only number a run. Else it has no start. */
struct span label_before(const char *at);
/* What follows the shell's prompt on this line; empty if it has none. */
struct span after_prompt(struct span line);

/* For "%.*s". */
#define SPAN(span) span_length(span), (span).start ? (span).start : ""
