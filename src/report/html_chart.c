/*
 * Charts as elements placed by percentages, so that they stretch to any width while their text
 * keeps its size. Only lines are SVG. The style sheet shows a mark's `data-v` under the pointer.
 */
#include "base/list.h"
#include "base/text.h"
#include "model/counter.h"
#include "report/html.h"
#include "report/terminal.h"

#define LONGEST_TIP_NAME 24
#define MOST_LARGE_MARKS 20
#define DOT_ROWS 5
#define NARROWEST_NAMED_FRAME 3

static double percent(const struct axis *axis, double value)
{
    return 100 * axis_place(axis, value);
}

/* Opens an <i> that lies at `value` along x. The caller adds to its style, then closes that. */
static void open_at(GString *out, const char *class, const struct axis *x, double value)
{
    g_string_append_printf(out, "<i class=\"%s\" style=\"--x:%.2f%%", class, percent(x, value));
}

static void close_plain(GString *out, const char *text)
{
    g_string_append(out, "\">");
    html_append_text(out, text);
    g_string_append(out, "</i>");
}

/* A tab index lets a finger pick it. */
G_GNUC_PRINTF(3, 4)
static void close_with_tip(GString *out, const char *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *tip = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_string_append(out, "\" tabindex=\"-1\" data-v=\"");
    html_append_text(out, tip);
    close_plain(out, text);
}

static void open_range(GString *out, const char *class, const struct axis *x, double from,
                       double to)
{
    open_at(out, class, x, from);
    g_string_append_printf(out, ";width:%.2f%%", percent(x, to) - percent(x, from));
}

static void draw_range(GString *out, const char *class, const struct axis *x, double from,
                       double to)
{
    open_range(out, class, x, from, to);
    close_plain(out, "");
}

static void draw_x_axis(GString *out, const struct axis *x)
{
    g_string_append(out, "<div class=\"x\">");
    for (guint i = 0; i < x->ticks->len; i++) {
        double value = axis_tick(x, i)->value;

        open_at(out, percent(x, value) > 94 ? "last" : "", x, value);
        close_plain(out, axis_tick(x, i)->label.text);
    }
    html_append_element(out, "span", "", x->title);
    g_string_append(out, "</div>");
}

static void draw_key(GString *out, unsigned colour, const char *class, const char *name,
                     const char *note)
{
    g_string_append_printf(out, "<li class=\"c%u\"><i class=\"%s\"></i>", colour, class);
    html_append_text(out, name);
    if (note)
        html_append_element(out, "small", "", note);
    g_string_append(out, "</li>");
}

static void append_vertex(GString *out, const struct chart *chart, double x, double y)
{
    g_string_append_printf(out, "%.2f,%.1f ", percent(&chart->x, x), 100 - percent(&chart->y, y));
}

static void draw_band(GString *out, const struct chart *chart, const struct series *series)
{
    g_string_append(out, "<polygon points=\"");
    for (guint i = 0; i < series->marks->len; i++)
        append_vertex(out, chart, series_mark(series, i)->x, series_mark(series, i)->high);
    for (guint i = series->marks->len; i-- > 0;)
        append_vertex(out, chart, series_mark(series, i)->x, series_mark(series, i)->low);
    g_string_append(out, "\"/>");
}

static void draw_line(GString *out, const struct chart *chart, const struct series *series)
{
    g_string_append(out, "<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\">");
    if (is_known(series_mark(series, 0)->low))
        draw_band(out, chart, series);
    g_string_append_printf(out, "<polyline%s points=\"",
                           series->stroke == STROKE_GUIDE ? " class=\"guide\"" : "");
    for (guint i = 0; i < series->marks->len; i++)
        append_vertex(out, chart, series_mark(series, i)->x, series_mark(series, i)->y);
    g_string_append(out, "\"/></svg>");
}

static void draw_points(GString *out, const struct chart *chart, const struct series *series)
{
    bool named = series->name && chart->series->len > 1;
    g_autofree char *name = terminal_fit(named ? series->name : "", LONGEST_TIP_NAME);

    for (guint i = 0; i < series->marks->len; i++) {
        const struct mark *mark = series_mark(series, i);
        bool is_max = chart->x.scale == SCALE_TAIL && i + 1 == series->marks->len &&
                      mark->y == series->summary.max;

        open_at(out, "p", &chart->x, mark->x);
        g_string_append_printf(out, ";bottom:%.1f%%", percent(&chart->y, mark->y));
        close_with_tip(out, "", "%s%s%s at %s", name, named ? ": " : "",
                       axis_describe(&chart->y, mark->y).text,
                       is_max ? "most" : axis_describe(&chart->x, mark->x).text);
    }
}

static void draw_curve(GString *out, const struct chart *chart, const struct series *series)
{
    g_string_append_printf(
        out, "<div class=\"c%u%s\">", series->colour,
        chart->x.scale != SCALE_TAIL && series->marks->len > MOST_LARGE_MARKS ? " dense" : "");
    if (series->stroke != STROKE_POINTS && series->marks->len)
        draw_line(out, chart, series);
    if (series->event) {
        open_at(out, "event", &chart->x, series->event_x);
        close_plain(out, series->event);
    }
    if (series->stroke != STROKE_GUIDE)
        draw_points(out, chart, series);
    g_string_append(out, "</div>\n");
}

static void draw_curves(GString *out, const struct chart *chart)
{
    html_append_element(out, "div", "y-title", chart->y.title);
    g_string_append(out, "<div class=\"plot\">");
    for (guint i = 0; i < chart->y.ticks->len; i++) {
        g_string_append_printf(out, "<div class=\"y\" style=\"bottom:%.1f%%\">",
                               percent(&chart->y, axis_tick(&chart->y, i)->value));
        html_append_element(out, "span", "", axis_tick(&chart->y, i)->label.text);
        g_string_append(out, "</div>");
    }
    FOR_EACH (const struct series, series, chart->series)
        draw_curve(out, chart, series);
    g_string_append(out, "</div>");
    draw_x_axis(out, &chart->x);
    g_string_append(out, "<ul class=\"legend\">");
    FOR_EACH (const struct series, series, chart->series)
        if (series->name && series->marks->len)
            draw_key(out, series->colour, "p", series->name, series->note);
    g_string_append(out, "</ul>");
}

static void draw_ratio(GString *out, const struct chart *chart, guint row)
{
    const struct series *series = chart->series->pdata[row];
    const struct mark *mark = series_mark(series, 0);

    draw_range(out, "same", &chart->x, 1 - chart->tolerance, 1 + chart->tolerance);
    draw_range(out, "zero", &chart->x, 1, 1);
    if (!isnan(mark->low) && !isnan(mark->high))
        draw_range(out, "interval", &chart->x, mark->low, mark->high);
    open_at(out, "p", &chart->x, mark->x);
    close_with_tip(out, "", "%s", series->note);
}

static void draw_dots(GString *out, const struct chart *chart, guint row)
{
    const struct series *series = chart->series->pdata[row];
    const struct summary *summary = &series->summary;

    for (guint i = 0; i < series->marks->len; i++) {
        const struct mark *mark = series_mark(series, i);
        struct short_text value = axis_describe(&chart->x, mark->x);

        for (unsigned level = series_stack(series, i, DOT_ROWS); level-- > 0;) {
            open_at(out, "p", &chart->x, mark->x);
            g_string_append_printf(out, ";bottom:%upx", 24 + 7 * level);
            if (mark->y > 1)
                close_with_tip(out, "", "%.0f near %s", mark->y, value.text);
            else
                close_with_tip(out, "", "%s", value.text);
        }
    }
    draw_range(out, "interval", &chart->x, summary->mean - or_zero(summary->stddev),
               summary->mean + or_zero(summary->stddev));
    open_at(out, "mean", &chart->x, summary->mean);
    close_with_tip(out, "", "mean %s", axis_describe(&chart->x, summary->mean).text);
}

static void draw_stack(GString *out, const struct chart *chart, guint row)
{
    FOR_EACH (const struct chart_span, span, chart->spans) {
        g_autofree char *class = g_strdup_printf("part c%u", span->colour);

        if (span->row != row)
            continue;
        open_range(out, class, &chart->x, span->from, span->to);
        close_with_tip(out, "", "%s: %s", span->name,
                       axis_describe(&chart->x, span->to - span->from).text);
    }
}

static void draw_rows(GString *out, const struct chart *chart,
                      void (*draw)(GString *, const struct chart *, guint))
{
    g_string_append(out, "<div class=\"rows\">");
    FOR_EACH (const struct series, series, chart->series) {
        const char *tone = html_tone_class(series->tone);

        html_append_element(out, "div", "name", series->name);
        g_string_append_printf(out, "<div class=\"track c%u %s\">",
                               chart->kind == CHART_DOTS ? series->colour : 0, tone);
        for (guint i = 0; i < chart->x.ticks->len; i++) {
            open_at(out, "rule", &chart->x, axis_tick(&chart->x, i)->value);
            close_plain(out, "");
        }
        draw(out, chart, series_index);
        g_string_append(out, "</div>");
        html_append_element(out, "span", tone, series->note ? series->note : "");
        g_string_append_c(out, '\n');
    }
    draw_x_axis(out, &chart->x);
    g_string_append(out, "</div>");
}

static void draw_ratios(GString *out, const struct chart *chart)
{
    draw_rows(out, chart, draw_ratio);
    g_string_append_printf(
        out,
        "<p class=\"caption\">Bars are 95%% intervals. Changes within the shaded "
        "±%g%% count as the same.</p>",
        100 * chart->tolerance);
}

static void draw_dot_plot(GString *out, const struct chart *chart)
{
    draw_rows(out, chart, draw_dots);
    g_string_append(out, "<p class=\"caption\">Bars are the mean and one deviation each way.</p>");
}

static void draw_stacks(GString *out, const struct chart *chart)
{
    const char *names[CHART_COLOURS] = {NULL};

    draw_rows(out, chart, draw_stack);
    FOR_EACH (const struct chart_span, span, chart->spans)
        names[span->colour] = span->name;
    g_string_append(out, "<ul class=\"legend\">");
    for (unsigned i = 0; i < CHART_COLOURS; i++)
        if (names[i])
            draw_key(out, i, "part", names[i], NULL);
    g_string_append(out, "</ul>");
}

static void draw_flame(GString *out, const struct chart *chart)
{
    g_string_append_printf(out, "<div class=\"frames\" style=\"--rows:%.0f\">", chart->y.most + 1);
    FOR_EACH (const struct chart_span, span, chart->spans) {
        double width = span->to - span->from;

        open_range(out,
                   span->heat > 0   ? "more"
                   : span->heat < 0 ? "less"
                   : span->note     ? ""
                                    : "lone",
                   &chart->x, span->from, span->to);
        g_string_append_printf(out, ";--row:%u;--heat:%.2f", span->row, fabs(span->heat));
        close_with_tip(out, percent(&chart->x, width) < NARROWEST_NAMED_FRAME ? "" : span->name,
                       "%s: %s", span->name,
                       span->note ? span->note : axis_describe(&chart->x, width).text);
    }
    g_string_append(out, "</div>");
    draw_x_axis(out, &chart->x);
}

void html_draw_chart(GString *out, const struct chart *chart)
{
    static const struct {
        const char *class;
        void (*draw)(GString *out, const struct chart *chart);
    } kinds[] = {
        [CHART_CURVES] = {"curves", draw_curves}, [CHART_DOTS] = {"dots", draw_dot_plot},
        [CHART_RATIOS] = {"ratios", draw_ratios}, [CHART_STACKS] = {"stacks", draw_stacks},
        [CHART_FLAME] = {"flame", draw_flame},
    };

    g_string_append_printf(out, "<figure class=\"%s\">", kinds[chart->kind].class);
    html_append_element(out, "figcaption", "", chart->title);
    kinds[chart->kind].draw(out, chart);
    g_string_append(out, "</figure>\n");
}
