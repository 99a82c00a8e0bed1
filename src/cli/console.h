/* All that is printed: results on stdout; messages and the progress line on stderr. */
#pragma once

#include "base/error.h"
#include "report/document.h"

#include <stdint.h>

/* False if it cannot make sure that no file we open lands on a closed stdout or stderr. */
bool console_open(void);
bool console_print(const char *text, GError **error);
bool console_print_document(const struct document *document, GError **error);
void console_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

void console_hide_progress(void);
bool console_shows_progress(void);
void console_progress(const char *doing, const char *setup, uint64_t ns_left);
void console_clear_progress(void);
