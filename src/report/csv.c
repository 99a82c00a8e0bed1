#include "base/list.h"
#include "base/text.h"
#include "report/format.h"

#include <string.h>

/* A spreadsheet would run it as a formula, or make a value of it: 6.1 of 6.10, a date of may-1. */
static const char not_text_pattern[] =
    "^ *+(?:[-=+@'#]|(?:true|false) *$|(?=.*\\d)(?:[-+\\d .,:/%()e\\p{Sc}]|[ap]m|jan(?:uary)?|"
    "feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|"
    "(?:nov|dec)(?:ember)?)++$)";

static void append_text(GString *out, const char *text, const GRegex *not_text)
{
    g_autofree char *safe = text_printable(text, false);
    /* Some locales divide at semicolons. */
    const char *quote = strpbrk(safe, "\",;") ? "\"" : "";

    g_string_append(out, quote);
    if (g_regex_match(not_text, safe, 0, NULL))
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
    g_autoptr(GRegex) not_text = g_regex_new(not_text_pattern, G_REGEX_CASELESS, 0, NULL);

    FOR_EACH (const GPtrArray, row, table->rows) {
        FOR_EACH (const struct cell, cell, row) {
            if (cell_index)
                g_string_append_c(out, ',');
            if (table->alignment[cell_index] == 'r')
                g_string_append(out, cell->text);
            else if (*cell->text)
                append_text(out, cell->text, not_text);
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
