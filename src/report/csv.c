#include "base/list.h"
#include "base/text.h"
#include "report/format.h"

#include <string.h>

/* A spreadsheet would run it as a formula, or turn it into a number or a date: 6.10 into 6.1. */
static bool would_not_stay_text(const char *text)
{
    text += strspn(text, " ");
    return *text && (strchr("=+-@'", *text) || (strpbrk(text, G_CSET_DIGITS) &&
                                                !text[strspn(text, G_CSET_DIGITS " .,:/+-%$eE")]));
}

static void append_text(GString *out, const char *text)
{
    g_autofree char *safe = text_printable(text, false);
    /* Some locales divide at semicolons. */
    const char *quote = strpbrk(safe, "\",;") ? "\"" : "";

    g_string_append(out, quote);
    if (would_not_stay_text(safe))
        g_string_append_c(out, '\'');
    for (const char *at = safe; *at; at++) {
        if (*at == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *at);
    }
    g_string_append(out, quote);
}

static void append_table(GString *out, const struct block *table)
{
    FOR_EACH (const GPtrArray, row, table->rows) {
        FOR_EACH (const struct cell, cell, row) {
            if (cell_index)
                g_string_append_c(out, ',');
            if (table->alignment[cell_index] == 'r')
                g_string_append(out, cell->text);
            else if (*cell->text)
                append_text(out, cell->text);
        }
        g_string_append_c(out, '\n');
    }
}

char *csv_render(const struct document *document)
{
    GString *out = g_string_new(NULL);

    FOR_EACH (const struct block, block, document->blocks)
        if (block->kind == BLOCK_TABLE)
            append_table(out, block);
    /* Excel needs the mark to read UTF-8; scripts are spared it where it changes nothing. */
    if (!g_str_is_ascii(out->str))
        g_string_prepend(out, BYTE_ORDER_MARK);
    return g_string_free(out, false);
}
