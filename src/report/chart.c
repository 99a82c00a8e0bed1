#include "report/chart.h"

#include "base/list.h"
#include "report/axis.h"

#include <math.h>

/* An interval wider than this factor runs off the chart, or it would crush the others. */
#define WIDEST_RATIO 4
#define MARKS_IN_A_ROW 4

static void series_free(struct series *series)
{
    g_free(series->name);
    g_free(series->note);
    g_free(series->event);
    g_array_unref(series->marks);
    g_free(series);
}

static void span_free(struct chart_span *span)
{
    g_free(span->name);
    g_free(span->note);
    g_free(span);
}

static struct axis axis_empty(void)
{
    return (struct axis){.least = INFINITY,
                         .most = -INFINITY,
                         .ticks = g_array_new(false, false, sizeof(struct tick))};
}

struct chart *chart_new(enum chart_kind kind, const char *title_format, ...)
{
    struct chart *chart = g_new(struct chart, 1);
    va_list arguments;

    va_start(arguments, title_format);
    *chart = (struct chart){.kind = kind,
                            .title = g_strdup_vprintf(title_format, arguments),
                            .x = axis_empty(),
                            .y = axis_empty(),
                            .series = LIST_OF(series_free),
                            .spans = LIST_OF(span_free)};
    va_end(arguments);
    return chart;
}

void chart_free(struct chart *chart)
{
    g_free(chart->title);
    g_free(chart->x.title);
    g_free(chart->y.title);
    g_array_unref(chart->x.ticks);
    g_array_unref(chart->y.ticks);
    g_ptr_array_unref(chart->series);
    g_ptr_array_unref(chart->spans);
    g_free(chart);
}

void axis_set(struct axis *axis, const char *title, enum unit unit, enum scale scale)
{
    axis->title = g_strdup(title);
    axis->unit = unit;
    axis->scale = scale;
}

struct series *chart_add_series(struct chart *chart, const char *name)
{
    struct series *series = g_new(struct series, 1);

    *series = (struct series){.name = g_strdup(name),
                              .colour = chart->series->len % CHART_COLOURS,
                              .marks = g_array_new(false, false, sizeof(struct mark))};
    g_ptr_array_add(chart->series, series);
    return series;
}

void series_add(struct series *series, struct mark mark)
{
    if (isfinite(mark.x) && isfinite(mark.y))
        g_array_append_val(series->marks, mark);
}

struct chart_span *chart_add_span(struct chart *chart, const char *name, unsigned row, double from,
                                  double width)
{
    struct chart_span *span = g_new(struct chart_span, 1);

    *span =
        (struct chart_span){.name = g_strdup(name), .row = row, .from = from, .to = from + width};
    g_ptr_array_add(chart->spans, span);
    return span;
}

unsigned chart_size(const struct chart *chart)
{
    unsigned size = chart->spans->len;

    FOR_EACH (const struct series, series, chart->series)
        size += series->marks->len + (chart->kind == CHART_CURVES ? 0 : MARKS_IN_A_ROW);
    return size;
}

static void cover(struct axis *axis, double value)
{
    bool by_factors = axis->scale == SCALE_LOG || axis->scale == SCALE_RATIO;

    if (!isfinite(value) || (by_factors && value <= 0))
        return;
    axis->least = fmin(axis->least, value);
    axis->most = fmax(axis->most, value);
}

static void cover_mark(struct chart *chart, const struct mark *mark)
{
    cover(&chart->x, mark->x);
    cover(&chart->y, mark->y);
    if (chart->kind == CHART_CURVES) {
        cover(&chart->y, mark->low);
        cover(&chart->y, mark->high);
    } else if (chart->kind == CHART_RATIOS && !isnan(mark->low + mark->high)) {
        cover(&chart->x, fmax(mark->low, mark->x / WIDEST_RATIO));
        cover(&chart->x, fmin(mark->high, mark->x * WIDEST_RATIO));
    }
}

bool chart_fit(struct chart *chart)
{
    const GArray *longest = NULL;

    FOR_EACH (const struct series, series, chart->series) {
        for (guint i = 0; i < series->marks->len; i++)
            cover_mark(chart, series_mark(series, i));
        if (series->summary.count) {
            cover(&chart->x, series->summary.min);
            cover(&chart->x, series->summary.max);
        }
        longest = !longest || series->marks->len > longest->len ? series->marks : longest;
    }
    FOR_EACH (const struct chart_span, span, chart->spans) {
        cover(&chart->x, span->from);
        cover(&chart->x, span->to);
        cover(&chart->y, span->row);
    }
    if (chart->kind == CHART_RATIOS && chart->series->len) {
        cover(&chart->x, 1 - fmax(2 * chart->tolerance, 0.01));
        cover(&chart->x, 1 + fmax(2 * chart->tolerance, 0.01));
    }
    if (!(chart->x.least < chart->x.most && chart->y.least <= chart->y.most))
        return false;
    axis_fit(&chart->x, longest);
    axis_fit(&chart->y, NULL);
    return true;
}

unsigned series_stack(const struct series *series, guint index, unsigned most)
{
    double tallest = most;

    for (guint i = 0; i < series->marks->len; i++)
        tallest = fmax(tallest, series_mark(series, i)->y);
    return (unsigned)ceil(series_mark(series, index)->y * most / tallest);
}
