/* Samples that are whole runs or plain numbers: their summary, a dot plot, and the t tests. */
#include "base/list.h"
#include "base/text.h"
#include "report/sections.h"
#include "report/terminal_chart.h"

struct sampled {
    const struct figure *figure;
    struct summary summary;
    double median;
    const char *name;
};

/* The values that fall into one column become one mark, at their mean. */
static void add_dots(struct series *series, const GArray *samples, double least, double most)
{
    const struct axis axis = {.low = least, .high = most};
    double counts[CHART_DOT_COLUMNS] = {0};
    double sums[CHART_DOT_COLUMNS] = {0};

    for (guint i = 0; samples && i < samples->len; i++) {
        double value = g_array_index(samples, double, i);
        long column = lround(axis_place(&axis, value) * (CHART_DOT_COLUMNS - 1));

        counts[column] += is_known(value);
        sums[column] += or_zero(value);
    }
    for (int i = 0; i < CHART_DOT_COLUMNS; i++)
        series_add(series, (struct mark){sums[i] / counts[i], counts[i], NAN, NAN});
}

static void add_plot(const struct report *report, const GArray *sides, const struct phase *phase)
{
    const struct metric_type *type = &metric_types[phase->primary];
    g_autofree char *title = phase_title(report->result, phase);
    struct chart *chart = phase->primary == METRIC_VALUE
                              ? chart_new(CHART_DOTS, "Each value")
                              : chart_new(CHART_DOTS, "%s: each run", title);
    double least = INFINITY;
    double most = -INFINITY;

    for (guint i = 0; i < sides->len; i++) {
        least = fmin(least, g_array_index(sides, struct sampled, i).summary.min);
        most = fmax(most, g_array_index(sides, struct sampled, i).summary.max);
    }
    axis_set(&chart->x, type->label, type->unit, SCALE_TIGHT);
    for (guint i = 0; i < sides->len; i++) {
        const struct sampled *side = &g_array_index(sides, struct sampled, i);
        struct series *series = chart_add_series(chart, side->name);

        series->summary = side->summary;
        series->median = side->median;
        add_dots(series, side->figure->samples, least, most);
    }
    document_add_chart(report->document, chart);
}

static struct sampled sampled_of(const struct figure *figure, const char *name)
{
    return (struct sampled){figure, figure_summary(figure), figure_median(figure), name};
}

static void add_summary_row(struct block *table, const char *title, const struct sampled *side,
                            enum unit unit)
{
    const struct summary *summary = &side->summary;
    g_autofree char *count = g_strdup_printf("%zu", summary->count);

    table_add_row(table, title, count, format_value(summary->min, unit).text,
                  format_value(side->median, unit).text, format_value(summary->mean, unit).text,
                  format_value(summary->max, unit).text, format_value(summary->stddev, unit).text,
                  NULL);
}

static void add_test(const struct report *report, const char *name, const char *setup,
                     const struct mean_test *test, enum unit unit)
{
    const struct interval *difference = &test->difference;
    char p[32] = "";

    if (!is_known(difference->low))
        return;
    if (is_known(test->p))
        g_snprintf(p, sizeof p, test->p < 1e-15 ? ", p < 1e-15" : ", p = %.3g", test->p);
    document_add(report->document, BLOCK_DETAIL, "%s: %s differs by %s +/- %s%s", name, setup,
                 format_value(difference->estimate, unit).text,
                 format_value(difference->high - difference->estimate, unit).text, p);
}

static void add_tests(const struct report *report, const struct phase *phase)
{
    enum unit unit = metric_types[phase->primary].unit;
    const GPtrArray *comparisons = result_comparisons_of(report->result, phase->name);

    FOR_EACH (const struct comparison, comparison, comparisons) {
        if (comparison->metric != phase->primary)
            continue;
        add_test(report, "Welch", comparison->setup, &comparison->welch, unit);
        if (report->verbose || !is_known(comparison->welch.difference.low))
            add_test(report, "Student, pooled", comparison->setup, &comparison->pooled, unit);
    }
}

/* A lone command has no other table, so its lesser figures follow here. */
static void add_other_metrics(struct block *table, const struct phase *phase)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        struct sampled side = sampled_of(&phase->figures[metric], NULL);
        bool always = metric == METRIC_USER_S || metric == METRIC_SYS_S;

        if (metric != phase->primary && side.summary.count && (always || side.summary.max > 0))
            add_summary_row(table, metric_types[metric].label, &side, metric_types[metric].unit);
    }
}

static void add_samples(const struct report *report, const struct phase *phase)
{
    g_autoptr(GArray) sides = g_array_new(false, false, sizeof(struct sampled));
    g_autofree char *title = phase_title(report->result, phase);
    enum unit unit = metric_types[phase->primary].unit;
    bool alone = report->result->setups->len == 1;
    bool is_command = facts_text(phase->params, "command") != NULL;

    if (!is_command && phase->slices->len == 1)
        return;

    struct block *table = document_add_table(report->document, "lrrrrrr");

    table_add_row(table, report->baseline->phases->len > 1 ? title : "", "n", "min", "median",
                  "mean", "max", "stddev", NULL);
    FOR_EACH (const struct setup, setup, report->result->setups) {
        const struct phase *twin = setup_counterpart(setup, report->baseline, phase);

        if (!twin || !is_known(phase_value(twin, phase->primary)))
            continue;

        struct sampled side = sampled_of(&twin->figures[phase->primary], setup->name);
        g_autofree char *name = g_strdup_printf(
            "%.*s%s", report->page ? 0 : 2, (char[]){terminal_symbol(sides->len), ' '},
            alone && is_command ? metric_types[phase->primary].label : setup->name);

        add_summary_row(table, name, &side, unit);
        g_array_append_val(sides, side);
    }
    if (alone && is_command)
        add_other_metrics(table, phase);
    if (!phase_is_pasted(phase))
        add_tests(report, phase);
    if (report->page || (sides->len <= TERMINAL_SYMBOLS &&
                         (report->verbose || !phase->slices->len || (is_command && !alone))))
        add_plot(report, sides, phase);
}

/* One run has no spread to show, and pasted output may have many phases. */
static bool is_worth_a_table(const struct report *report, const struct phase *phase)
{
    size_t most = 0;

    FOR_EACH (const struct setup, setup, report->result->setups) {
        const struct phase *twin = setup_counterpart(setup, report->baseline, phase);

        most = MAX(most, twin ? figure_count(&twin->figures[phase->primary]) : 0);
    }
    if (most == 1 && report->result->design == DESIGN_RUNS && report->result->setups->len > 1)
        return false;
    return !phase_is_pasted(phase) ||
           (most > 1 && (report_is_full(report) || report->baseline->phases->len == 1));
}

void report_samples(const struct report *report)
{
    FOR_EACH (const struct phase, phase, report->baseline->phases)
        if (has_whole_samples(report->result, phase) &&
            (report->verbose || !phase_is_part(phase)) && is_worth_a_table(report, phase))
            add_samples(report, phase);
}
