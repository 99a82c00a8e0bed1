/* GitHub's Markdown, escaped sparingly and aligned so that it also reads as plain text. */
#include "base/list.h"
#include "base/text.h"
#include "report/format.h"
#include "report/terminal_chart.h"

#include <string.h>

#define SHORTEST_RULE 3
#define WIDEST_PADDING 40

/* Whether the character at `at` could be read as markup there. */
static bool is_markup(const char *text, const char *at)
{
    char before = (char)(at > text ? at[-1] : ' ');

    switch (*at) {
    case '_':
        return !g_ascii_isalnum(before) || !g_ascii_isalnum(at[1]);
    case '(':
    case '[':
        return before == ']' || (*at == '[' && at == text);
    case ':':
        return at[1] == '/';
    case '.':
    case ')':
        return (at - text >= 3 && !g_ascii_strncasecmp(at - 3, "www", 3)) ||
               (at > text && at[1] == ' ' && text + strspn(text, G_CSET_DIGITS) == at);
    case '-':
    case '+':
        return at == text && (at[1] == ' ' || at[1] == '-');
    case '>':
    case '#':
        return at == text;
    default:
        return strchr("\\`*<|&~$", *at) != NULL;
    }
}

/* The length of an @name or #123, which would notify a stranger or link to an issue. */
static size_t mention_length(const char *at)
{
    bool starts = (*at == '@' && g_ascii_isalnum(at[1])) || (*at == '#' && g_ascii_isdigit(at[1]));

    return starts ? strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "@#-") : 0;
}

static char *escaped(const char *text)
{
    g_autofree char *safe = g_strstrip(text_printable(text, false));
    GString *out = g_string_new(NULL);

    for (const char *at = safe; *at; at++) {
        size_t mention = mention_length(at);

        if (mention) {
            g_string_append_printf(out, "`%.*s`", (int)mention, at);
            at += mention - 1;
            continue;
        }
        if (is_markup(safe, at))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
    return g_string_free(out, false);
}

/* The fence is longer than any run of backticks within. */
static void append_code(GString *out, const char *text)
{
    g_autofree char *safe = g_strchomp(text_printable(text, true));
    g_autoptr(GString) fence = g_string_new("```");

    for (const char *at = safe; (at = strchr(at, '`')); at += strspn(at, "`"))
        while (fence->len <= strspn(at, "`"))
            g_string_append_c(fence, '`');
    g_string_append_printf(out, "%s\n%s\n%s\n", fence->str, safe, fence->str);
}

static char *cell_markup(const struct block *table, guint row_index, guint column)
{
    const GPtrArray *row = table->rows->pdata[row_index];
    const struct cell *cell = row_cell(row, column);
    g_autofree char *text = escaped(cell->text);
    bool heads_others = column == 0 && row_index + 1 < table->rows->len && !row_is_indented(row) &&
                        row_is_indented(table->rows->pdata[row_index + 1]);

    if (*text && (heads_others || cell->tone == TONE_GOOD || cell->tone == TONE_BAD))
        return g_strdup_printf("**%s**", text);
    return g_strconcat(column == 0 && row_is_indented(row) ? "  " : "", text, NULL);
}

/* Adds one column to every line; the second line is the rule under the heading. */
static void append_column(GPtrArray *lines, const struct block *table, guint column)
{
    g_autoptr(GPtrArray) texts = LIST_OF(g_free);
    bool right = table->alignment[column] == 'r';
    int width = SHORTEST_RULE;

    for (guint i = 0; i < table->rows->len; i++) {
        g_ptr_array_add(texts, cell_markup(table, i, column));
        width = MAX(width, MIN(terminal_width(texts->pdata[i]), WIDEST_PADDING));
    }

    char *rule = g_strnfill((gsize)width, '-');

    rule[width - 1] = right ? ':' : '-';
    g_ptr_array_insert(texts, 1, rule);
    FOR_EACH (const char, text, texts) {
        int slack = MAX(0, width - terminal_width(text));

        g_string_append_printf(lines->pdata[text_index], " %*s%s%*s |", right ? slack : 0, "", text,
                               right ? 0 : slack, "");
    }
}

static void append_table(GString *out, const struct block *table)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new();

    while (lines->len <= table->rows->len)
        g_ptr_array_add(lines, g_string_new("|"));
    for (guint column = 0; table->alignment[column]; column++)
        if (table_uses_column(table, column))
            append_column(lines, table, column);
    FOR_EACH (GString, line, lines) {
        g_string_append_printf(out, "%s\n", line->str);
        g_string_free(line, true);
    }
}

static void append_chart(GString *out, const struct chart *chart)
{
    g_autoptr(GString) drawing = g_string_new(NULL);

    terminal_draw_chart(drawing, chart, (struct terminal_style){0});
    append_code(out, drawing->str);
}

static void append_words(GString *out, const struct block *block)
{
    g_autofree char *title = block->title ? escaped(block->title) : NULL;
    g_autofree char *text = escaped(block->text);

    if (block->kind == BLOCK_LEAD || block->kind == BLOCK_ALERT) {
        g_string_append_printf(out, "**%s**\n", text);
    } else if (block->kind == BLOCK_COMMAND) {
        if (title)
            g_string_append_printf(out, "%s:\n\n", title);
        append_code(out, block->text);
    } else if (title) {
        g_string_append_printf(out, "**%s:** %s\n", title, text);
    } else {
        g_string_append_printf(out, "%s%s\n", block->kind == BLOCK_DETAIL ? "- " : "", text);
    }
}

char *markdown_render(const struct document *document)
{
    GString *out = g_string_new(NULL);
    bool in_list = false;

    FOR_EACH (const struct block, block, document->blocks) {
        if (block_is_empty(block) || block_is_heading(block))
            continue;
        if (out->len && !(in_list && block->kind == BLOCK_DETAIL))
            g_string_append_c(out, '\n');
        in_list = block->kind == BLOCK_DETAIL;
        if (block->kind == BLOCK_TABLE)
            append_table(out, block);
        else if (block->kind == BLOCK_CHART)
            append_chart(out, block->chart);
        else if (block->kind == BLOCK_DRAWING)
            append_code(out, block->text);
        else
            append_words(out, block);
    }
    return g_string_free(out, false);
}
