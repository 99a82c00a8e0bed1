/* Draws curves and dot plots in characters. */
#pragma once

#include "report/terminal.h"

enum {
    TERMINAL_SYMBOLS = 8
};

/* What stands for the nth series, so that none depends on colour. */
char terminal_symbol(unsigned index);
void terminal_draw_chart(GString *out, const struct chart *chart, struct terminal_style style);
