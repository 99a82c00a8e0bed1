/* One page that loads nothing and runs nothing. */
#include "report/html.h"

#include "base/list.h"
#include "base/text.h"
#include "report/format.h"
#include "report/page_style.h"

#include <string.h>

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'\">\n"
    "<style>" PAGE_STYLE "</style>\n";

static void append_escaped(GString *out, const char *text, bool keep_lines)
{
    g_autofree char *safe = text_printable(text, keep_lines);
    g_autofree char *escaped = g_markup_escape_text(safe, -1);

    g_string_append(out, escaped);
}

void html_append_text(GString *out, const char *text)
{
    append_escaped(out, text, false);
}

void html_append_element(GString *out, const char *tag, const char *class, const char *text)
{
    g_string_append_printf(out, *class ? "<%s class=\"%s\">" : "<%s%s>", tag, class);
    append_escaped(out, text, text_equal(tag, "pre"));
    g_string_append_printf(out, "</%s>", tag);
}

const char *html_tone_class(enum tone tone)
{
    static const char *const classes[] = {
        [TONE_PLAIN] = "", [TONE_GOOD] = "good", [TONE_BAD] = "bad", [TONE_QUIET] = "quiet"};

    return classes[tone];
}

static void append_row(GString *out, const struct block *table, const GPtrArray *row,
                       const bool *used, const char *tag)
{
    g_string_append(out, row_is_indented(row) ? "<tr class=\"sub\">" : "<tr>");
    for (guint i = 0; table->alignment[i]; i++) {
        const struct cell *cell = row_cell(row, i);
        g_autofree char *class =
            g_strdup_printf("%c %s", table->alignment[i], html_tone_class(cell->tone));
        g_autoptr(GString) text = g_string_new(cell->text);

        /* On a phone, an interval moves to the next line whole. */
        if (table->alignment[i] == 'f')
            g_string_replace(text, ", ", ",\u00a0", 0);
        if (used[i])
            html_append_element(out, tag, g_strchomp(class), text->str);
    }
    g_string_append(out, "</tr>\n");
}

static void append_table(GString *out, const struct block *table)
{
    g_autofree bool *used = g_new(bool, strlen(table->alignment));
    bool headed = false;

    for (guint i = 0; table->alignment[i]; i++)
        used[i] = table_uses_column(table, i);
    FOR_EACH (const struct cell, cell, (GPtrArray *)table->rows->pdata[0])
        headed |= *cell->text != '\0';
    g_string_append(out, "<div class=\"table\"><table>\n");
    FOR_EACH (const GPtrArray, row, table->rows)
        if (row_index || headed)
            append_row(out, table, row, used, row_index ? "td" : "th");
    g_string_append(out, "</table></div>\n");
}

static void append_words(GString *out, const struct block *block)
{
    g_string_append(out, "<p>");
    if (block->title)
        html_append_element(out, "b", "title", block->title);
    html_append_text(out, block->text);
    g_string_append(out, "</p>\n");
}

static void append_block(GString *out, const struct block *block)
{
    switch (block->kind) {
    case BLOCK_LEAD:
        html_append_element(out, "h1", "", block->text);
        break;
    case BLOCK_ALERT:
        html_append_element(out, "p", "alert", block->text);
        break;
    case BLOCK_HEADING:
        html_append_element(out, "h2", "", block->text);
        break;
    case BLOCK_APPENDIX:
        html_append_element(out, "summary", "", block->text);
        break;
    case BLOCK_DETAIL:
        html_append_element(out, "li", "", block->text);
        break;
    case BLOCK_COMMAND:
        if (block->title)
            html_append_element(out, "p", "caption", block->title);
        html_append_element(out, "pre", "command", block->text);
        break;
    case BLOCK_DRAWING:
        html_append_element(out, "pre", "", block->text);
        break;
    case BLOCK_TABLE:
        append_table(out, block);
        break;
    case BLOCK_CHART:
        html_draw_chart(out, block->chart);
        break;
    case BLOCK_PARAGRAPH:
    case BLOCK_CAUSE:
    case BLOCK_NOTE:
        append_words(out, block);
        break;
    }
}

/* The elements that are open around a block, from the outside in. Each is its closing tag. */
enum level {
    LEVEL_SECTION,
    LEVEL_GROUP,
    LEVEL_LIST,
    LEVEL_COUNT,
};

struct nesting {
    const char *closing[LEVEL_COUNT];
    bool in_charts;
};

static void close_from(GString *out, struct nesting *nesting, enum level level)
{
    for (unsigned i = LEVEL_COUNT; i-- > level;)
        if (nesting->closing[i])
            g_string_append(out, g_steal_pointer(&nesting->closing[i]));
}

static void open_at(GString *out, struct nesting *nesting, enum level level, const char *opening,
                    const char *closing)
{
    close_from(out, nesting, level);
    g_string_append(out, opening);
    nesting->closing[level] = closing;
}

static void nest(GString *out, struct nesting *nesting, const struct block *block)
{
    bool after_chart = nesting->in_charts;

    nesting->in_charts = block->kind == BLOCK_CHART;
    if (block->kind == BLOCK_HEADING)
        open_at(out, nesting, LEVEL_SECTION, "<section>", "</section>\n");
    else if (block->kind == BLOCK_APPENDIX)
        open_at(out, nesting, LEVEL_SECTION, "<details>", "</details>\n");
    else if (block->kind == BLOCK_CAUSE)
        open_at(out, nesting, LEVEL_GROUP, "<div class=\"cause\">", "</div>\n");
    else if (block->kind == BLOCK_NOTE)
        open_at(out, nesting, LEVEL_GROUP, "<div class=\"note\">", "</div>\n");
    else if (block->kind == BLOCK_CHART && !after_chart)
        open_at(out, nesting, LEVEL_GROUP, "<div class=\"charts\">", "</div>\n");
    else if (block->kind != BLOCK_CHART && (after_chart || !block_is_detail(block)))
        close_from(out, nesting, LEVEL_GROUP);
    if (block->kind != BLOCK_DETAIL)
        close_from(out, nesting, LEVEL_LIST);
    else if (!nesting->closing[LEVEL_LIST])
        open_at(out, nesting, LEVEL_LIST, "<ul>", "</ul>\n");
}

static const char *title_of(const struct document *document)
{
    FOR_EACH (const struct block, block, document->blocks)
        if (block->kind == BLOCK_LEAD)
            return block->text;
    return "ioverdict";
}

char *html_render(const struct document *document)
{
    GString *out = g_string_new(head);
    struct nesting nesting = {0};
    const struct block *heading = NULL; /* held back until something stands under it */

    html_append_element(out, "title", "", title_of(document));
    g_string_append(out, "\n</head>\n<body>\n<main>\n<p class=\"brand\">ioverdict</p>\n");
    FOR_EACH (const struct block, block, document->blocks) {
        heading = block_is_heading(block) ? block : heading;
        if (block_is_heading(block) || block_is_empty(block))
            continue;
        if (heading) {
            nest(out, &nesting, heading);
            append_block(out, g_steal_pointer(&heading));
        }
        nest(out, &nesting, block);
        append_block(out, block);
    }
    close_from(out, &nesting, LEVEL_SECTION);
    g_string_append(out, "</main>\n</body>\n</html>\n");
    return g_string_free(out, false);
}
