#include "report/terminal.h"

#include "base/list.h"
#include "base/text.h"
#include "report/terminal_chart.h"

#include <string.h>

#define GAP 2
#define NARROWEST_COLUMN 10
#define ELLIPSIS "..."
#define CONTINUED " \\"
#define BOLD "\033[1m"
#define RESET "\033[0m"

static const char *const tone_codes[] = {[TONE_PLAIN] = NULL,
                                         [TONE_GOOD] = "\033[32m",
                                         [TONE_BAD] = "\033[31m",
                                         [TONE_QUIET] = "\033[2m"};

static int letter_width(const char *at)
{
    gunichar letter = g_utf8_get_char(at);

    return g_unichar_iszerowidth(letter) ? 0 : 1 + g_unichar_iswide(letter);
}

int terminal_width(const char *text)
{
    int width = 0;

    for (; *text; text = g_utf8_next_char(text))
        width += letter_width(text);
    return width;
}

/* The end of the longest start of `text` that fits. */
static const char *after_columns(const char *text, int columns)
{
    for (; *text && letter_width(text) <= columns; text = g_utf8_next_char(text))
        columns -= letter_width(text);
    return text;
}

char *terminal_fit(const char *text, int columns)
{
    g_autofree char *safe = text_printable(text, false);
    int width = terminal_width(safe);
    int kept = columns - (int)strlen(ELLIPSIS);

    if (width <= columns)
        return g_steal_pointer(&safe);

    const char *tail = after_columns(safe, width - (kept - kept / 2));

    if (terminal_width(tail) > kept - kept / 2)
        tail = g_utf8_next_char(tail);
    return g_strdup_printf("%.*s" ELLIPSIS "%s", (int)(after_columns(safe, kept / 2) - safe), safe,
                           tail);
}

static void append_styled(GString *out, const char *code, const char *text, gssize length)
{
    g_string_append(out, code ? code : "");
    g_string_append_len(out, text, length);
    g_string_append(out, code ? RESET : "");
}

static void render_text(GString *out, const char *text, int first_indent, int indent,
                        const char *code)
{
    g_autofree char *safe = text_printable(text, false);

    for (const char *at = safe; *at; first_indent = indent) {
        const char *end = after_columns(at, TERMINAL_COLUMNS - first_indent);
        const char *space = *end ? g_strrstr_len(at, end - at + 1, " ") : NULL;

        end = space && space > at ? space : end;
        g_string_append_printf(out, "%*s", first_indent, "");
        append_styled(out, code, at, end - at);
        g_string_append_c(out, '\n');
        at = end + strspn(end, " ");
    }
}

/* Too wide a table gives way in its widest column. */
static int *column_widths(const struct block *table)
{
    size_t count = strlen(table->alignment);
    int *widths = g_new0(int, count);

    FOR_EACH (const GPtrArray, row, table->rows) {
        FOR_EACH (const struct cell, cell, row) {
            g_autofree char *safe = terminal_fit(cell->text, TERMINAL_COLUMNS);

            widths[cell_index] = MAX(widths[cell_index], terminal_width(safe));
        }
    }
    for (;;) {
        int total = -GAP;
        size_t widest = 0;

        for (size_t i = 0; i < count; i++) {
            total += widths[i] ? widths[i] + GAP : 0;
            /* A name can be shortened; a figure cannot. */
            if (strchr("lw", table->alignment[i]) && widths[i] > widths[widest])
                widest = i;
        }
        if (total <= TERMINAL_COLUMNS || widths[widest] <= NARROWEST_COLUMN)
            return widths;
        widths[widest]--;
    }
}

/* Breaks between phrases if it can, or else after a blank or a comma. */
static const char *end_of_line(const char *text, int columns)
{
    static const char *const breaks[] = {"; ", " ", ","};
    const char *end = after_columns(text, columns);

    for (size_t i = 0; *end && i < G_N_ELEMENTS(breaks); i++) {
        const char *at = g_strrstr_len(text, end - text, breaks[i]);

        if (at)
            return at + strlen(breaks[i]);
    }
    return end > text ? end : g_utf8_next_char(text);
}

/* For a table's last column. */
static void render_wrapped(GString *out, const char *text, int indent)
{
    g_autofree char *safe = text_printable(text, false);

    for (const char *at = safe, *end; *at; at = end) {
        end = end_of_line(at, TERMINAL_COLUMNS - indent);

        g_autofree char *line = g_strchomp(g_strndup(at, (size_t)(end - at)));

        g_string_append(out, line);
        if (*end)
            g_string_append_printf(out, "\n%*s", indent, "");
    }
}

static void render_table(GString *out, const struct block *table, bool colour)
{
    g_autofree int *widths = column_widths(table);

    FOR_EACH (const GPtrArray, row, table->rows) {
        int owed = 0; /* blanks are written only once something follows them */
        int column = 0;
        bool wrote = false;

        FOR_EACH (const struct cell, cell, row) {
            g_autofree char *text = terminal_fit(cell->text, widths[cell_index]);
            int slack = widths[cell_index] - terminal_width(text);
            bool right = table->alignment[cell_index] == 'r';

            owed += right ? slack : 0;
            if (*text) {
                g_string_append_printf(out, "%*s", owed, "");
                if (table->alignment[cell_index] == 'w')
                    render_wrapped(out, cell->text, column);
                else
                    append_styled(out,
                                  colour ? tone_codes[row_index ? cell->tone : TONE_QUIET] : NULL,
                                  text, -1);
                owed = 0;
                wrote = true;
            }
            owed += (right ? 0 : slack) + (widths[cell_index] ? GAP : 0);
            column += widths[cell_index] ? widths[cell_index] + GAP : 0;
        }
        if (wrote)
            g_string_append_c(out, '\n');
    }
}

static void render_words(GString *out, const struct block *block, bool colour)
{
    g_autofree char *text =
        block->title ? g_strconcat(block->title, ": ", block->text, NULL) : g_strdup(block->text);
    bool bold = colour && (block->kind == BLOCK_LEAD || block->kind == BLOCK_ALERT);

    if (block_is_detail(block))
        render_text(out, text, 2, 4, NULL);
    else
        render_text(out, text, 0, 0, bold ? BOLD : NULL);
}

/* As a shell would find it. A comment counts as one word. */
static const char *end_of_word(const char *at)
{
    char quote = *at == '#' ? '\n' : '\0';

    for (; *at && (quote || *at != ' '); at++) {
        if (*at == '\\' && at[1] && quote != '\'')
            at++;
        else if (*at == quote)
            quote = '\0';
        else if (!quote && strchr("'\"", *at))
            quote = *at;
    }
    return at;
}

/* Lines end in a backslash and words stay whole, so that what is pasted is the same command. */
static void render_command(GString *out, const struct block *block)
{
    g_autofree char *safe = text_printable(block->text, false);
    gsize line = out->len;

    g_string_append_printf(out, "  %s:", block->title ? block->title : "Command");
    for (const char *at = safe, *end; *at; at = end + strspn(end, " ")) {
        end = end_of_word(at);

        g_autofree char *word = g_strndup(at, (size_t)(end - at));
        int width = terminal_width(out->str + line) + 1 + terminal_width(word);

        if (at > safe && width + (*end ? (int)strlen(CONTINUED) : 0) > TERMINAL_COLUMNS) {
            g_string_append(out, CONTINUED "\n");
            line = out->len;
            g_string_append(out, "   ");
        }
        g_string_append_printf(out, " %s", word);
    }
    g_string_append_c(out, '\n');
}

char *terminal_render(const struct document *document, struct terminal_style style)
{
    GString *out = g_string_new(NULL);

    FOR_EACH (const struct block, block, document->blocks) {
        if (block_is_empty(block) || block_is_heading(block))
            continue;
        if (out->len && !block_is_detail(block))
            g_string_append_c(out, '\n');
        if (block->kind == BLOCK_TABLE) {
            render_table(out, block, style.colour);
        } else if (block->kind == BLOCK_CHART) {
            terminal_draw_chart(out, block->chart, style);
        } else if (block->kind == BLOCK_COMMAND) {
            render_command(out, block);
        } else if (block->kind == BLOCK_DRAWING) {
            g_autofree char *safe = text_printable(block->text, true);

            g_string_append(out, safe);
        } else {
            render_words(out, block, style.colour);
        }
    }
    return g_string_free(out, false);
}
