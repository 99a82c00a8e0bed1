/* One page that loads nothing and runs nothing. */
#include "report/html.h"

#include "base/list.h"
#include "base/text.h"
#include "report/format.h"
#include "report/page_style.h"

#include <string.h>

/* A page stays within what a mail or an issue takes. */
#define MOST_PAGE_BYTES 2000000
#define LEAST_SECTION_BYTES 10000
#define APPENDIX_SHARE 4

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

/* It stops once the page is longer than `limit`. Returns whether it is whole. */
static bool append_table(GString *out, const struct block *table, size_t limit)
{
    guint row = 0;
    g_autofree bool *used = g_new(bool, strlen(table->alignment));
    bool headed = false;

    for (guint i = 0; table->alignment[i]; i++)
        used[i] = table_uses_column(table, i);
    FOR_EACH (const struct cell, cell, (GPtrArray *)table->rows->pdata[0])
        headed |= *cell->text != '\0';
    g_string_append(out, "<div class=\"table\"><table>\n");
    for (; row < table->rows->len && (row < 2 || out->len <= limit); row++)
        if (row || headed)
            append_row(out, table, table->rows->pdata[row], used, row ? "td" : "th");
    g_string_append(out, "</table></div>\n");
    return row == table->rows->len;
}

static void append_words(GString *out, const struct block *block)
{
    g_string_append(out, "<p>");
    if (block->title)
        html_append_element(out, "b", "title", block->title);
    html_append_text(out, block->text);
    g_string_append(out, "</p>\n");
}

/* Returns false if some or all of it would pass `limit`, and so is left out. */
static bool append_block(GString *out, const struct block *block, size_t limit)
{
    size_t start = out->len;

    switch (block->kind) {
    case BLOCK_LEAD:
        html_append_element(out, "h1", "", block->text);
        return true;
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
        return append_table(out, block, limit);
    case BLOCK_CHART:
        html_draw_chart(out, block->chart);
        break;
    case BLOCK_PARAGRAPH:
    case BLOCK_CAUSE:
    case BLOCK_NOTE:
        append_words(out, block);
        break;
    }
    if (out->len <= limit)
        return true;
    g_string_truncate(out, start);
    return false;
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

static char *render_within(const struct document *document, size_t section_bytes)
{
    GString *out = g_string_new(head);
    struct nesting nesting = {0};
    const struct block *heading = NULL; /* held back until something stands under it */
    bool has_room = true;

    html_append_element(out, "title", "", title_of(document));
    g_string_append(out, "\n</head>\n<body>\n<main>\n<p class=\"brand\">ioverdict</p>\n");

    size_t limit = out->len + section_bytes;

    FOR_EACH (const struct block, block, document->blocks) {
        if (block_is_heading(block)) {
            heading = block;
            has_room = true;
            limit = out->len + section_bytes / (block->kind == BLOCK_APPENDIX ? APPENDIX_SHARE : 1);
        }
        if (block_is_heading(block) || block_is_empty(block) || !has_room)
            continue;
        if (heading) {
            nest(out, &nesting, heading);
            append_block(out, g_steal_pointer(&heading), SIZE_MAX);
        }
        nest(out, &nesting, block);
        has_room = out->len <= limit && append_block(out, block, limit);
        if (!has_room) {
            close_from(out, &nesting, LEVEL_GROUP);
            html_append_element(out, "p", "",
                                "The rest is left out to keep the page small. The result file has "
                                "all of it.");
        }
    }
    close_from(out, &nesting, LEVEL_SECTION);
    g_string_append(out, "</main>\n</body>\n</html>\n");
    return g_string_free(out, false);
}

/* The longest sections give way until the whole fits. */
char *html_render(const struct document *document)
{
    for (size_t section_bytes = MOST_PAGE_BYTES;; section_bytes -= section_bytes / 4) {
        g_autofree char *page = render_within(document, section_bytes);

        if (strlen(page) <= MOST_PAGE_BYTES || section_bytes < LEAST_SECTION_BYTES)
            return g_steal_pointer(&page);
    }
}
