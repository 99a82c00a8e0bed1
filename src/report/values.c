/* A result as one long table, with a row for each value. */
#include "base/list.h"
#include "model/profile.h"
#include "model/record.h"
#include "report/sections.h"

static const char *const unit_names[] = {
    [UNIT_NS] = "ns",           [UNIT_SECONDS] = "s",
    [UNIT_BYTES] = "bytes",     [UNIT_BYTES_PER_S] = "bytes/s",
    [UNIT_OPS_PER_S] = "ops/s", [UNIT_NS_PER_BYTE] = "ns/byte",
};

struct row {
    const char *kind;
    const char *setup;
    const char *phase;
    const char *name;
    double at;
    struct interval value;
    enum unit unit;
    const char *text;
    const char *baseline;
    const char *verdict;
};

static struct row row_of(const char *kind, const char *setup, const char *phase, const char *name,
                         double value)
{
    return (struct row){kind, setup, phase, name, NAN, {value, NAN, NAN}};
}

static void add_number(struct block *table, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    /* A spreadsheet keeps 15 digits. */
    table_add_cell(table, TONE_PLAIN,
                   isfinite(number) ? g_ascii_formatd(text, sizeof text, "%.15g", number) : "");
}

static void add_text(struct block *table, const char *text)
{
    table_add_cell(table, TONE_PLAIN, text ? text : "");
}

static void add_row(struct block *table, struct row row)
{
    if (!isfinite(row.value.estimate) && !row.text && !row.verdict)
        return;
    table_add_row(table, row.kind, NULL);
    add_text(table, row.setup);
    add_text(table, row.phase);
    add_text(table, row.name);
    add_number(table, row.value.estimate);
    add_text(table, unit_names[row.unit]);
    add_number(table, row.value.low);
    add_number(table, row.value.high);
    add_text(table, row.baseline);
    add_text(table, row.verdict);
    add_number(table, row.at);
    add_text(table, row.text);
}

/* A row like `like` for each number, text and flag. */
static void add_group(struct block *table, struct row like, json_t *group)
{
    json_t *value;

    json_object_foreach (group, like.name, value) {
        like.value.estimate = facts_number(group, like.name);
        like.text =
            json_is_boolean(value) ? json_is_true(value) ? "yes" : "no" : json_string_value(value);
        add_row(table, like);
    }
}

static void add_metrics(struct block *table, const char *setup, const struct phase *phase)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const struct figure *figure = &phase->figures[metric];
        struct row row = row_of("metric", setup, phase->name, metric_types[metric].name, NAN);

        row.value = (struct interval){figure->value, figure->low, figure->high};
        row.unit = metric_types[metric].unit;
        add_row(table, row);
    }
}

static void add_ratio(struct block *table, const struct comparison *comparison)
{
    struct row row = row_of("ratio", comparison->setup, comparison->phase,
                            metric_types[comparison->metric].name, NAN);

    row.value = comparison->ratio;
    row.baseline = comparison->baseline;
    row.verdict = verdict_names[comparison->verdict];
    add_row(table, row);
}

static void add_finding(struct block *table, const struct finding *finding)
{
    struct row row = row_of("finding", finding->setup, finding->phase, finding->id, NAN);

    row.text = finding->text;
    row.baseline = finding->against;
    row.verdict = finding_status_names[finding->status];
    add_row(table, row);
}

static void add_point(struct block *table, struct row row, enum metric metric, struct point point)
{
    row.name = metric_types[metric].name;
    row.unit = metric_types[metric].unit;
    row.at = point.x;
    row.value.estimate = point.y;
    add_row(table, row);
}

static void add_raw(const struct report *report, struct block *table, const char *setup,
                    const struct phase *phase)
{
    g_autoptr(GArray) curve = phase_curve(phase);
    const GArray *samples = phase->figures[phase->primary].samples;
    struct row time = row_of("time_per_op", setup, phase->name, NULL, NAN);
    /* Plain numbers are a column already, and may be millions. */
    bool with_samples = report->verbose && samples && phase->primary != METRIC_VALUE;

    time.unit = UNIT_NS;
    add_group(table, row_of("param", setup, phase->name, NULL, NAN), phase->params);
    add_group(table, time, json_object_get(phase->details, "time_per_op_ns"));
    for (int i = COUNTER_NONE + 1; i < COUNTER_COUNT; i++)
        if (counter_types[i].kind != KIND_GAUGE)
            add_row(table, row_of("total", setup, phase->name, counter_types[i].name,
                                  phase->totals.of[i]));
    for (guint i = 0; i < curve->len; i++)
        add_point(table, row_of("curve", setup, phase->name, NULL, NAN),
                  phase->primary == METRIC_OVERHEAD_NS ? METRIC_LATENCY_P50_NS : METRIC_BYTES_PER_S,
                  g_array_index(curve, struct point, i));
    for (guint i = 0; with_samples && i < samples->len; i++)
        add_point(table, row_of("sample", setup, phase->name, NULL, NAN), phase->primary,
                  (struct point){i + 1, g_array_index(samples, double, i)});
}

static void add_profile(struct block *table, const char *setup, const struct phase *phase)
{
    g_autoptr(json_t) sum = profile_sum(phase_profile(phase));
    struct row row = row_of("layer", setup, phase->name, NULL, NAN);

    row.unit = UNIT_NS;
    add_group(table, row, json_object_get(sum, "layers"));
    row.kind = "function";
    add_group(table, row, json_object_get(sum, "functions"));
}

static void add_run(struct block *table, const struct result *result)
{
    g_autoptr(json_t) run = json_copy(result->run);

    facts_set_text(run, "label", result->label);
    facts_set_text(run, "stopped_by", result->stopped_by);
    if (result->partial)
        facts_set_flag(run, "partial", true);
    if (result->comparisons->len)
        facts_set_number(run, "tolerance", result->tolerance);
    add_group(table, row_of("run", NULL, NULL, NULL, NAN), run);
}

void report_values(const struct report *report)
{
    const struct result *result = report->result;
    struct block *table = document_add_table(report->document, "llllrlrrllrl");

    table_add_row(table, "kind", "setup", "phase", "name", "value", "unit", "low", "high",
                  "baseline", "verdict", "at", "text", NULL);
    FOR_EACH (const struct setup, setup, result->setups)
        FOR_EACH (const struct phase, phase, setup->phases)
            add_metrics(table, setup->name, phase);
    FOR_EACH (const struct comparison, comparison, result->comparisons)
        add_ratio(table, comparison);
    FOR_EACH (const struct finding, finding, result->findings)
        add_finding(table, finding);
    FOR_EACH (const struct setup, setup, result->setups) {
        FOR_EACH (const struct phase, phase, setup->phases) {
            add_raw(report, table, setup->name, phase);
            add_profile(table, setup->name, phase);
        }
        add_group(table, row_of("varied", setup->name, NULL, NULL, NAN), setup->varied);
        add_group(table, row_of("fact", setup->name, NULL, NULL, NAN), setup->facts);
    }
    add_run(table, result);
}
