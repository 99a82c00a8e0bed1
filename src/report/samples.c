/* Samples that are whole runs or plain numbers: their summary, a dot plot, and the t tests. */
#include "base/list.h"
#include "base/text.h"
#include "report/sections.h"

#include <string.h>

enum {
    PLOT_COLUMNS = 74,
    PLOT_HEIGHT = 4
};

static const char marks[] = "x+*o#%@&";

struct side {
    const struct figure *figure;
    struct summary summary;
    double median;
    char mark;
};

struct axis {
    double low;
    double high;
};

static int column_of(struct axis axis, double value)
{
    double share = (value - axis.low) / (axis.high - axis.low);

    return isfinite(share) ? (int)lround(CLAMP(share, 0, 1) * (PLOT_COLUMNS - 1))
                           : PLOT_COLUMNS / 2;
}

/* A dot for each value, stacked; with many, a stack's height is in proportion. */
static void draw_dots(GString *out, const struct side *side, struct axis axis)
{
    const GArray *samples = side->figure->samples;
    size_t counts[PLOT_COLUMNS] = {0};
    size_t tallest = 1;

    for (guint i = 0; samples && i < samples->len; i++) {
        size_t count = ++counts[column_of(axis, g_array_index(samples, double, i))];

        tallest = MAX(tallest, count);
    }

    size_t height = MIN(tallest, PLOT_HEIGHT);

    for (size_t level = height; level-- > 0;) {
        g_string_append(out, "| ");
        for (int i = 0; i < PLOT_COLUMNS; i++)
            g_string_append_c(out, (char)(counts[i] * height > level * tallest ? side->mark : ' '));
        g_string_append(out, " |\n");
    }
}

static void draw_bar(GString *out, const struct side *side, struct axis axis)
{
    const struct summary *summary = &side->summary;
    char bar[PLOT_COLUMNS];
    int from = column_of(axis, summary->mean - or_zero(summary->stddev));
    int to = column_of(axis, summary->mean + or_zero(summary->stddev));

    for (int i = 0; i < PLOT_COLUMNS; i++)
        bar[i] = (char)(i < from || i > to ? ' ' : i == from || i == to ? '|' : '-');
    bar[column_of(axis, side->median)] = 'M';
    bar[column_of(axis, summary->mean)] = 'A';
    g_string_append_printf(out, "| %.*s |\n", PLOT_COLUMNS, bar);
}

static void add_plot(const struct report *report, const GArray *sides, enum unit unit)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autofree char *rule = g_strnfill(PLOT_COLUMNS + 2, '-');
    struct axis axis = {INFINITY, -INFINITY};

    for (guint i = 0; i < sides->len; i++) {
        axis.low = fmin(axis.low, g_array_index(sides, struct side, i).summary.min);
        axis.high = fmax(axis.high, g_array_index(sides, struct side, i).summary.max);
    }
    if (!(axis.low < axis.high))
        return;
    g_string_append_printf(out, "+%s+\n", rule);
    for (guint i = 0; i < sides->len; i++) {
        draw_dots(out, &g_array_index(sides, struct side, i), axis);
        draw_bar(out, &g_array_index(sides, struct side, i), axis);
    }
    g_string_append_printf(out, "+%s+\n  %-17s%-40s%17s\n", rule, format_value(axis.low, unit).text,
                           "A mean, M median, |--| one deviation",
                           format_value(axis.high, unit).text);
    document_add(report->document, BLOCK_DRAWING, "%s", out->str);
}

static struct side side_of(const struct figure *figure, char mark)
{
    return (struct side){figure, figure_summary(figure), figure_median(figure), mark};
}

static void add_summary_row(struct block *table, const char *title, const struct side *side,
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

    FOR_EACH (const struct comparison, comparison, report->result->comparisons) {
        if (comparison->metric != phase->primary || !text_equal(comparison->phase, phase->name))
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
        struct side side = side_of(&phase->figures[metric], ' ');
        bool always = metric == METRIC_USER_S || metric == METRIC_SYS_S;

        if (metric != phase->primary && side.summary.count && (always || side.summary.max > 0))
            add_summary_row(table, metric_types[metric].label, &side, metric_types[metric].unit);
    }
}

void report_samples(const struct report *report, const struct phase *phase)
{
    g_autoptr(GArray) sides = g_array_new(false, false, sizeof(struct side));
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

        struct side side =
            side_of(&twin->figures[phase->primary], marks[sides->len % strlen(marks)]);
        g_autofree char *name =
            g_strdup_printf("%c %s", side.mark,
                            alone && is_command ? metric_types[phase->primary].label : setup->name);

        add_summary_row(table, name, &side, unit);
        g_array_append_val(sides, side);
    }
    if (alone && is_command)
        add_other_metrics(table, phase);
    add_tests(report, phase);
    if (sides->len <= strlen(marks) &&
        (report->verbose || !phase->slices->len || (is_command && !alone)))
        add_plot(report, sides, unit);
}
