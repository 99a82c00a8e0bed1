#include "report/terminal_chart.h"

#include "base/list.h"
#include "model/counter.h"

#include <string.h>

enum {
    DOT_ROWS = 4,
    USUAL_ROWS = 7,
    MOST_ROWS = 13,
    LABEL_COLUMNS = 11,
    COLUMNS = TERMINAL_COLUMNS - LABEL_COLUMNS - 5,
    SHARED = '=', /* where curves meet */
};

/* The eight colours that any terminal has, less red and green, which stand for verdicts. */
static const char *const colour_codes[CHART_COLOURS] = {"34", "33", "36", "35", "1;34", "1;33"};

/* For each place: 0, one more than a series's colour, or SHARED. */
struct grid {
    int rows;
    unsigned at[MOST_ROWS][COLUMNS];
};

char terminal_symbol(unsigned index)
{
    return "x+*o#%@&"[index % TERMINAL_SYMBOLS];
}

static int step_of(const struct axis *axis, double value, int steps)
{
    return (int)lround(axis_place(axis, value) * (steps - 1));
}

static void draw_dots(GString *out, const struct series *series, const struct axis *axis,
                      char symbol)
{
    unsigned heights[CHART_DOT_COLUMNS] = {0};
    unsigned tallest = 1;

    for (guint i = 0; i < series->marks->len; i++) {
        unsigned height = series_stack(series, i, DOT_ROWS);

        heights[step_of(axis, series_mark(series, i)->x, CHART_DOT_COLUMNS)] = height;
        tallest = MAX(tallest, height);
    }
    for (unsigned level = tallest; level-- > 0;) {
        g_string_append(out, "| ");
        for (int i = 0; i < CHART_DOT_COLUMNS; i++)
            g_string_append_c(out, (char)(heights[i] > level ? symbol : ' '));
        g_string_append(out, " |\n");
    }
}

static void draw_summary(GString *out, const struct series *series, const struct axis *axis)
{
    const struct summary *summary = &series->summary;
    char bar[CHART_DOT_COLUMNS];
    int from = step_of(axis, summary->mean - or_zero(summary->stddev), CHART_DOT_COLUMNS);
    int to = step_of(axis, summary->mean + or_zero(summary->stddev), CHART_DOT_COLUMNS);

    for (int i = 0; i < CHART_DOT_COLUMNS; i++)
        bar[i] = (char)(i < from || i > to ? ' ' : i == from || i == to ? '|' : '-');
    bar[step_of(axis, series->median, CHART_DOT_COLUMNS)] = 'M';
    bar[step_of(axis, summary->mean, CHART_DOT_COLUMNS)] = 'A';
    g_string_append_printf(out, "| %.*s |\n", CHART_DOT_COLUMNS, bar);
}

static void draw_dot_plot(GString *out, const struct chart *chart)
{
    g_autofree char *rule = g_strnfill(CHART_DOT_COLUMNS + 2, '-');
    const struct axis axis = {.low = chart->x.least, .high = chart->x.most};

    g_string_append_printf(out, "+%s+\n", rule);
    FOR_EACH (const struct series, series, chart->series) {
        draw_dots(out, series, &axis, terminal_symbol(series_index));
        draw_summary(out, series, &axis);
    }
    g_string_append_printf(
        out, "+%s+\n  %-17s%-40s%17s\n", rule, format_value(axis.low, chart->x.unit).text,
        "A mean, M median, |--| one deviation", format_value(axis.high, chart->x.unit).text);
}

static void plot(struct grid *grid, const struct series *series, int column, double height)
{
    unsigned *place = &grid->at[lround(height * (grid->rows - 1))][column];

    *place = *place && *place != series->colour + 1 ? SHARED : series->colour + 1;
}

static void plot_series(struct grid *grid, const struct chart *chart, const struct series *series)
{
    for (guint i = 0; i < series->marks->len; i++) {
        const struct mark *mark = series_mark(series, i);
        const struct mark *before = series_mark(series, i ? i - 1 : 0);
        int from = step_of(&chart->x, before->x, COLUMNS);
        int to = step_of(&chart->x, mark->x, COLUMNS);
        double start = axis_place(&chart->y, before->y);
        double end = axis_place(&chart->y, mark->y);

        for (int column = from + 1; column < to; column++)
            plot(grid, series, column, start + (end - start) * (column - from) / (to - from));
        plot(grid, series, to, end);
        /* A stall among merged slices stays in sight. */
        if (is_known(mark->low))
            plot(grid, series, to, axis_place(&chart->y, mark->low));
    }
}

static void append_symbol(GString *out, unsigned place, struct terminal_style style)
{
    if (place == 0 || place == SHARED)
        g_string_append_c(out, (char)(place ? SHARED : ' '));
    else if (style.colour)
        g_string_append_printf(out, "\033[%sm%c\033[0m", colour_codes[place - 1],
                               terminal_symbol(place - 1));
    else
        g_string_append_c(out, terminal_symbol(place - 1));
}

/* So many that each tick has a row of its own. */
static int rows_for(const struct axis *axis)
{
    int steps = MAX(1, (int)axis->ticks->len - 1);

    return MIN(MOST_ROWS, 1 + steps * MAX(1, (USUAL_ROWS - 1 + steps / 2) / steps));
}

static const char *label_of_row(const struct axis *axis, int row, int rows)
{
    for (guint i = 0; i < axis->ticks->len; i++)
        if (step_of(axis, axis_tick(axis, i)->value, rows) == row)
            return axis_tick(axis, i)->label.text;
    return "";
}

static void draw_row(GString *out, const struct chart *chart, const struct grid *grid, int row,
                     struct terminal_style style)
{
    const char *label = label_of_row(&chart->y, row, grid->rows);
    int end = COLUMNS;

    while (end > 0 && !grid->at[row][end - 1])
        end--;
    g_string_append_printf(out, "%*s %s", LABEL_COLUMNS, label,
                           !style.unicode ? "|"
                           : *label       ? "┤"
                                          : "│");
    for (int i = 0; i < end; i++)
        append_symbol(out, grid->at[row][i], style);
    g_string_append_c(out, '\n');
}

static void draw_x_axis(GString *out, const struct axis *axis, struct terminal_style style)
{
    g_autofree char *labels = g_strnfill(TERMINAL_COLUMNS, ' ');
    bool ticked[COLUMNS] = {false};

    for (guint i = 0; i < axis->ticks->len; i++) {
        const char *label = axis_tick(axis, i)->label.text;
        int column = step_of(axis, axis_tick(axis, i)->value, COLUMNS);
        int length = (int)strlen(label);
        int start = CLAMP(LABEL_COLUMNS + 2 + column - length / 2, 0, TERMINAL_COLUMNS - length);

        ticked[column] = true;
        for (int j = 0; j < length; j++)
            labels[start + j] = label[j];
    }
    g_string_append_printf(out, "%*s %s", LABEL_COLUMNS, "", style.unicode ? "└" : "+");
    for (int i = 0; i < COLUMNS; i++)
        g_string_append(out, style.unicode ? ticked[i] ? "┬" : "─" : ticked[i] ? "+" : "-");
    g_string_append_printf(out, "\n%s\n", g_strchomp(labels));
}

static void draw_legend(GString *out, const struct series *series, struct terminal_style style)
{
    const char *note = series->note ? series->note : "";
    int room = TERMINAL_COLUMNS - LABEL_COLUMNS - 4 - (int)strlen(note) - 2;
    g_autofree char *name = terminal_fit(series->name, MAX(room, 8));

    g_string_append_printf(out, "%*s", LABEL_COLUMNS + 2, "");
    append_symbol(out, series->colour + 1, style);
    g_string_append_printf(out, " %s%s%s\n", name, *note ? ": " : "", note);
}

static void draw_curves(GString *out, const struct chart *chart, struct terminal_style style)
{
    g_autofree char *title =
        g_strdup_printf("%s: %s by %s", chart->title, chart->y.title, chart->x.title);
    g_autofree char *fitted = terminal_fit(title, TERMINAL_COLUMNS);
    struct grid grid = {rows_for(&chart->y)};

    FOR_EACH (const struct series, series, chart->series)
        plot_series(&grid, chart, series);
    g_string_append_printf(out, "%s\n", fitted);
    for (int row = grid.rows; row-- > 0;)
        draw_row(out, chart, &grid, row, style);
    draw_x_axis(out, &chart->x, style);
    FOR_EACH (const struct series, series, chart->series)
        if (series->name)
            draw_legend(out, series, style);
}

void terminal_draw_chart(GString *out, const struct chart *chart, struct terminal_style style)
{
    if (chart->kind == CHART_DOTS)
        draw_dot_plot(out, chart);
    else if (chart->kind == CHART_CURVES)
        draw_curves(out, chart, style);
}
