/* The verdicts as a chart: each ratio with its interval, against the tolerance. */
#include "base/list.h"
#include "base/text.h"
#include "report/sections.h"

/* With few verdicts there is room for each one's latency and CPU cost. */
#define MOST_WITH_COSTS 3

static bool is_drawn(const struct comparison *comparison, const struct phase *phase, bool costs)
{
    enum metric metric = comparison->metric;

    if (!(comparison->ratio.estimate > 0) || !isfinite(comparison->ratio.estimate))
        return false;
    if (metric == phase->primary)
        return !phase_is_part(phase) || costs;
    if (!costs || phase_is_part(phase))
        return false;
    if (phase->primary == METRIC_OVERHEAD_NS)
        return metric == METRIC_TRANSFER_BYTES_PER_S || metric == METRIC_CPU_NS_PER_OP;
    return metric == METRIC_USER_S || metric == METRIC_SYS_S || metric == METRIC_LATENCY_P99_NS ||
           metric == phase_cpu_cost(phase);
}

static char *row_name(const struct report *report, const struct comparison *comparison,
                      const struct phase *phase)
{
    const char *label = metric_types[comparison->metric].label;

    if (report_compared_count(report) > 2)
        return g_strdup(comparison->setup);
    if (report->baseline->phases->len == 1)
        return g_strdup(label);

    g_autofree char *title = phase_title(report->result, phase);

    if (comparison->metric == phase_rate(phase))
        return g_steal_pointer(&title);
    return g_strdup_printf("%s: %s", title, label);
}

static void add_rows(const struct report *report, struct chart *chart, const struct phase *phase,
                     bool costs)
{
    const GPtrArray *comparisons = result_comparisons_of(report->result, phase->name);

    FOR_EACH (const struct comparison, comparison, comparisons) {
        if (!is_drawn(comparison, phase, costs))
            continue;

        g_autofree char *name = row_name(report, comparison, phase);
        struct series *series = chart_add_series(chart, name);
        struct interval ratio = comparison->ratio;

        series->tone = verdict_tone(comparison->verdict);
        series->note =
            g_strdup_printf("%s %s", format_change(ratio).text, verdict_names[comparison->verdict]);
        series_add(series, (struct mark){ratio.estimate, 0, ratio.low, ratio.high});
    }
}

static struct chart *new_chart(const struct report *report, const char *subject)
{
    struct chart *chart = chart_new(CHART_RATIOS, "%s against %s", subject, report->baseline->name);

    axis_set(&chart->x, "change", UNIT_NONE, SCALE_RATIO);
    chart->tolerance = report->result->tolerance;
    return chart;
}

static void draw_pair(const struct report *report, const struct setup *other)
{
    struct chart *chart = new_chart(report, other->name);
    unsigned verdicts = 0;

    FOR_EACH (const struct comparison, comparison, report->result->comparisons)
        verdicts += comparison->primary;
    FOR_EACH (const struct phase, phase, report->baseline->phases)
        add_rows(report, chart, phase, verdicts <= MOST_WITH_COSTS);
    document_add_chart(report->document, chart);
}

void report_ratios(const struct report *report)
{
    if (report_compared_count(report) == 2) {
        draw_pair(report, report->result->setups->pdata[1]);
        return;
    }
    FOR_EACH (const struct phase, phase, report->baseline->phases) {
        g_autofree char *title = phase_title(report->result, phase);
        g_autofree char *subject =
            g_strdup_printf("%s: %s", title, metric_types[phase->primary].label);
        struct chart *chart = new_chart(report, subject);

        add_rows(report, chart, phase, false);
        document_add_chart(report->document, chart);
    }
}
