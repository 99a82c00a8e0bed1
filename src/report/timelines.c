/* Charts of how a phase went: its speed over time, and its latencies out to the tail. */
#include "base/list.h"
#include "base/text.h"
#include "report/panel.h"

#define MOST_POINTS 100
#define FEWEST_POINTS 12
#define FEWEST_SLICES 3

/* All timelines together keep within what one section may draw. */
static guint points_allowed(const struct report *report)
{
    guint phases = 0;

    FOR_EACH (const struct phase, phase, report->baseline->phases)
        phases += phase_is_charted(phase);

    guint share = MOST_MARKS_IN_SECTION / MAX(1, phases * report->result->setups->len);

    return CLAMP(share, FEWEST_POINTS, MOST_POINTS);
}

/* Neighbours are merged into one point, whose range keeps a stall among them in sight. */
static void add_slices(struct series *series, const struct phase *phase, enum metric metric,
                       guint most_points)
{
    guint count = phase->slices->len;
    guint merged = (count + most_points - 1) / most_points;
    double elapsed_s = 0;

    for (guint first = 0; count >= FEWEST_SLICES && first < count; first += merged) {
        guint end = MIN(first + merged, count);
        struct counters sum = counters_unknown();
        struct mark mark = {.low = NAN, .high = NAN};

        for (guint i = first; i < end; i++) {
            const struct counters *slice = &phase_slice(phase, i)->counters;

            counters_merge(&sum, slice);
            mark.low = merged > 1 ? fmin(mark.low, metric_of(metric, slice)) : NAN;
            mark.high = merged > 1 ? fmax(mark.high, metric_of(metric, slice)) : NAN;
        }
        elapsed_s += or_zero(sum.of[COUNTER_SECONDS]);
        mark.x = metric == METRIC_REAL_S ? end : elapsed_s;
        mark.y = metric_of(metric, &sum);
        series_add(series, mark);
    }
}

/* These move about the disk or between sizes on purpose, or run only in snatches. */
static bool has_no_one_speed(const struct phase *phase)
{
    return json_object_get(phase->details, "curve") || text_equal(phase->workload, "seek") ||
           (phase_is_part(phase) && text_equal(phase->workload, "bonnie"));
}

static void draw_timeline(const struct report *report, const struct panel *panel)
{
    const struct phase *like = panel->phases[0];
    bool by_repeat = like->primary == METRIC_REAL_S;
    enum metric metric = by_repeat ? METRIC_REAL_S : phase_rate(like);

    if (has_no_one_speed(like))
        return;

    struct chart *chart = chart_new(CHART_CURVES, "%s", panel->title);

    axis_set(&chart->x, by_repeat ? "repeat" : "time measured",
             by_repeat ? UNIT_COUNT : UNIT_SECONDS, SCALE_EXTENT);
    axis_set(&chart->y, metric_types[metric].label, metric_types[metric].unit, SCALE_FROM_ZERO);
    for (guint i = 0; i < panel->count; i++) {
        const struct phase *phase = panel->phases[i];
        const json_t *cliff = json_object_get(phase->details, "cliff");

        if (phase->slices->len < FEWEST_SLICES)
            continue;

        struct series *series = panel_add_series(report, panel, i, chart);

        add_slices(series, phase, metric, points_allowed(report));
        series->note =
            g_strconcat(format_figure(phase, metric).text, cliff ? " after the cliff" : "", NULL);
        series->event = cliff ? g_strdup("cliff") : NULL;
        series->event_x = facts_number(cliff, "at_s");
    }
    document_add_chart(report->document, chart);
}

void report_timelines(const struct report *report)
{
    for_each_panel(report, draw_timeline);
}

static void add_percentile(struct series *series, const struct histogram *histogram, double slower)
{
    if (slower * (double)histogram_count(histogram) > 1)
        series_add(series, (struct mark){fabs(log10(slower)),
                                         histogram_quantile(histogram, 1 - slower), NAN, NAN});
}

/* The slowest of n operations stands where one in n is left. */
static void add_tail(struct series *series, const struct histogram *histogram)
{
    static const double body[] = {1, 0.75, 0.5, 0.25};
    static const double in_a_decade[] = {1, 0.5, 0.25};
    double nines = log10((double)histogram_count(histogram));
    double slowest_ns = histogram_quantile(histogram, 1);

    for (size_t i = 0; i < G_N_ELEMENTS(body); i++)
        add_percentile(series, histogram, body[i]);
    for (int decade = 1; decade < nines; decade++)
        for (size_t i = 0; i < G_N_ELEMENTS(in_a_decade); i++)
            add_percentile(series, histogram, in_a_decade[i] * pow(10, -decade));
    series_add(series, (struct mark){nines, slowest_ns, NAN, NAN});
    series->summary.max = slowest_ns;
    series->note = g_strdup_printf(
        "median %s, p99 %s, max %s", format_ns(histogram_quantile(histogram, 0.5)).text,
        format_ns(histogram_quantile(histogram, 0.99)).text, format_ns(slowest_ns).text);
}

static unsigned kinds_in(const struct phase *phase)
{
    unsigned count = 0;

    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++)
        count += phase->latencies.of[kind] != NULL;
    return count;
}

static struct chart *new_tail_chart(const char *title, const char *kind)
{
    struct chart *chart =
        chart_new(CHART_CURVES, "%s%s%s", title, kind ? ": " : "", kind ? kind : "");

    axis_set(&chart->x, "percentile", UNIT_NONE, SCALE_TAIL);
    axis_set(&chart->y, "latency", UNIT_NS, SCALE_LOG);
    return chart;
}

static void draw_tails(const struct report *report, const struct panel *panel)
{
    bool mixed = kinds_in(panel->phases[0]) > 1;

    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++) {
        struct chart *chart = new_tail_chart(panel->title, mixed ? op_kind_names[kind] : NULL);

        for (guint i = 0; i < panel->count; i++)
            if (panel->phases[i]->latencies.of[kind])
                add_tail(panel_add_series(report, panel, i, chart),
                         panel->phases[i]->latencies.of[kind]);
        document_add_chart(report->document, chart);
    }
}

/* Another tool's output has a few percentiles, where a run of our own has histograms. */
static bool draw_percentiles(const struct report *report, const struct panel *panel)
{
    struct chart *chart = new_tail_chart(panel->title, NULL);

    for (guint i = 0; i < panel->count; i++) {
        const struct phase *phase = panel->phases[i];
        struct series *series = panel_add_series(report, panel, i, chart);

        series_add(series,
                   (struct mark){log10(2), phase_value(phase, METRIC_LATENCY_P50_NS), NAN, NAN});
        series_add(series, (struct mark){2, phase_value(phase, METRIC_LATENCY_P99_NS), NAN, NAN});
        series_add(series, (struct mark){3, phase_value(phase, METRIC_LATENCY_P999_NS), NAN, NAN});
    }
    return document_add_chart(report->document, chart);
}

static void draw_latencies(const struct report *report, const struct panel *panel)
{
    bool all_have_histograms = true;

    for (guint i = 0; i < panel->count; i++)
        all_have_histograms &= kinds_in(panel->phases[i]) > 0;
    if (all_have_histograms || !draw_percentiles(report, panel))
        draw_tails(report, panel);
}

void report_tails(const struct report *report)
{
    for_each_panel(report, draw_latencies);
}
