/* Charts of one figure against another: sweeps, zones, seeks and the overhead fit. */
#include "analysis/knee.h"
#include "base/list.h"
#include "base/text.h"
#include "model/record.h"
#include "report/panel.h"

/* What sets a curve apart from the others: its target, and the keys that are not swept. */
static char *curve_name(const struct report *report, const struct setup *first, const char *swept)
{
    const struct setup *last = report->result->setups->pdata[report->result->setups->len - 1];
    GString *name = g_string_new(NULL);
    const char *key;
    json_t *value;

    if (!text_equal(report->baseline->target, last->target))
        g_string_append(name, first->target ? first->target : first->name);
    json_object_foreach (first->varied, key, value)
        if (!text_equal(key, swept) && json_is_string(value))
            g_string_append_printf(name, "%s%s=%s", name->len ? " " : "", key,
                                   json_string_value(value));
    return g_string_free(name, name->len == 0);
}

static bool is_knee(const struct report *report, const struct setup *setup,
                    const struct phase *phase)
{
    for (size_t i = 0; i < json_array_size(report->result->knees); i++) {
        const json_t *knee = json_array_get(report->result->knees, i);

        if (text_equal(facts_text(knee, "setup"), setup->name) &&
            text_equal(facts_text(knee, "phase"), phase->name))
            return text_equal(facts_text(knee, "place"), "inside");
    }
    return false;
}

static void add_steps(const struct report *report, struct series *series, const GArray *steps,
                      const struct phase *like, enum metric metric)
{
    double scale = metric_types[metric].unit == UNIT_NS_PER_BYTE ? (double)GIB : 1;

    for (guint i = 0; i < steps->len; i++) {
        const struct sweep_step *step = &g_array_index(steps, struct sweep_step, i);
        double value = phase_value(setup_find_phase(step->setup, like->name), metric);

        series_add(series, (struct mark){step->x, scale * value, NAN, NAN});
        if (metric == like->primary && !series->event && is_knee(report, step->setup, like)) {
            series->event = g_strdup("knee");
            series->event_x = step->x;
        }
    }
}

static struct chart *new_sweep(const char *title, const char *key, enum metric metric)
{
    const struct metric_type *type = &metric_types[metric];
    struct chart *chart = chart_new(CHART_CURVES, "%s", title);
    bool of_sizes = text_equal(key, "bs") || text_equal(key, "size");

    axis_set(&chart->x, key, of_sizes ? UNIT_BYTES : UNIT_NONE, SCALE_SWEPT);
    axis_set(&chart->y, type->label, type->unit == UNIT_NS_PER_BYTE ? UNIT_NS : type->unit,
             SCALE_FROM_ZERO);
    return chart;
}

static void draw_sweep(const struct report *report, const char *key, const struct phase *like,
                       enum metric metric)
{
    g_autofree char *title = phase_title(report->result, like);
    struct chart *chart = new_sweep(title, key, metric);

    FOR_EACH (const struct setup, setup, report->result->setups) {
        g_autoptr(GArray) steps = sweep_from(report->result, setup, key, like);
        g_autofree char *name = curve_name(report, setup, key);

        if (steps->len < SWEEP_FEWEST_STEPS)
            continue;
        if (chart->series->len == CHART_COLOURS) {
            document_add_chart(report->document, chart);
            chart = new_sweep(title, key, metric);
        }
        add_steps(report, chart_add_series(chart, name), steps, like, metric);
    }
    document_add_chart(report->document, chart);
}

void report_sweeps(const struct report *report)
{
    const char *key = facts_text(json_array_get(report->result->knees, 0), "key");

    FOR_EACH (const struct phase, phase, report->baseline->phases) {
        if (!key || phase_is_part(phase))
            continue;
        draw_sweep(report, key, phase, phase->primary);
        if (report->page)
            draw_sweep(report, key, phase, METRIC_LATENCY_P99_NS);
    }
}

static void add_fit(struct chart *chart, struct series *points, const struct phase *phase)
{
    double fixed_ns = phase_value(phase, METRIC_OVERHEAD_NS);
    double rate = phase_value(phase, METRIC_TRANSFER_BYTES_PER_S);

    if (!is_known(fixed_ns + rate) || points->marks->len == 0)
        return;

    struct series *line = chart_add_series(chart, NULL);
    double bytes = series_mark(points, points->marks->len - 1)->x;

    points->stroke = STROKE_POINTS;
    points->note = g_strdup_printf("%s, plus the bytes at %s", format_ns(fixed_ns).text,
                                   format_value(rate, UNIT_BYTES_PER_S).text);
    line->stroke = STROKE_GUIDE;
    line->colour = points->colour;
    series_add(line, (struct mark){0, fixed_ns, NAN, NAN});
    series_add(line, (struct mark){bytes, fixed_ns + 1e9 * bytes / rate, NAN, NAN});
}

static void draw_curve(const struct report *report, const struct panel *panel)
{
    struct chart *chart = chart_new(CHART_CURVES, "%s", panel->title);
    bool is_overhead = panel->phases[0]->primary == METRIC_OVERHEAD_NS;

    axis_set(&chart->x, is_overhead ? "size of a request" : "offset", UNIT_BYTES, SCALE_EXTENT);
    axis_set(&chart->y, is_overhead ? "median latency" : "throughput",
             is_overhead ? UNIT_NS : UNIT_BYTES_PER_S, SCALE_FROM_ZERO);
    for (guint i = 0; i < panel->count; i++) {
        g_autoptr(GArray) curve = phase_curve(panel->phases[i]);
        struct series *series = panel_add_series(report, panel, i, chart);

        for (guint j = 0; j < curve->len; j++) {
            const struct point *point = &g_array_index(curve, struct point, j);

            series_add(series, (struct mark){point->x, point->y, NAN, NAN});
        }
        add_fit(chart, series, panel->phases[i]);
    }
    document_add_chart(report->document, chart);
}

static void draw_seeks(const struct report *report, const struct panel *panel)
{
    static const struct {
        const char *part;
        double percent;
    } strokes[] = {{"track", 0}, {"quarter", 25}, {"half", 50}, {"full", 100}};
    struct chart *chart = chart_new(CHART_CURVES, "%s", panel->title);

    axis_set(&chart->x, "distance in % of a full stroke; 0 is the next track", UNIT_NONE,
             SCALE_SWEPT);
    axis_set(&chart->y, metric_types[METRIC_LATENCY_MEAN_NS].label, UNIT_NS, SCALE_FROM_ZERO);
    for (guint i = 0; i < panel->count; i++) {
        struct series *series = panel_add_series(report, panel, i, chart);

        for (size_t j = 0; j < G_N_ELEMENTS(strokes); j++) {
            g_autofree char *name = g_strconcat(panel->phases[i]->name, "/", strokes[j].part, NULL);
            const struct phase *part = setup_find_phase(panel->setups[i], name);

            if (part)
                series_add(series,
                           (struct mark){strokes[j].percent,
                                         phase_value(part, METRIC_LATENCY_MEAN_NS), NAN, NAN});
        }
    }
    document_add_chart(report->document, chart);
}

static void draw_any_curve(const struct report *report, const struct panel *panel)
{
    if (text_equal(panel->phases[0]->workload, "seek"))
        draw_seeks(report, panel);
    else
        draw_curve(report, panel);
}

void report_curves(const struct report *report)
{
    for_each_panel(report, draw_any_curve);
}
