/* Renders a document for a terminal or a pipe. */
#pragma once

#include "report/document.h"

enum {
    TERMINAL_COLUMNS = 80
};

/* With neither, all that the report itself writes is ASCII. */
struct terminal_style {
    bool colour;
    bool unicode;
};

char *terminal_render(const struct document *document, struct terminal_style style);

/* The columns that valid UTF-8 takes up. */
int terminal_width(const char *text);

/* Printable text of at most `columns`, with its middle left out if need be. */
char *terminal_fit(const char *text, int columns);
