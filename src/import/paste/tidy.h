/* Undoes what mail, terminals and web pages do to text. */
#pragma once

#include <glib.h>

/*
 * The text between two NULs, without quoting, escape sequences and control characters. Lines keep
 * their numbers, and each one's depth of quoting goes into `depths`. A CR that is left ends a
 * progress line.
 */
char *tidy(const char *text, size_t length, GByteArray *depths);
