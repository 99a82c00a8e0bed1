/* Renders a document for a terminal or a pipe. */
#pragma once

#include "report/document.h"

enum {
    TERMINAL_COLUMNS = 80
};

char *terminal_render(const struct document *document, bool colour);

/* Printable text of at most `columns`, with its middle left out if need be. */
char *terminal_fit(const char *text, int columns);
