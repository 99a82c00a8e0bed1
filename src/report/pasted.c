/* Other tools' figures, which are fewer than ours and of other kinds. */
#include "base/list.h"
#include "base/text.h"
#include "report/sections.h"
#include "report/sheet.h"

#define FUNCTIONS_SHOWN 8
#define MOST_COLUMNS 5

/* In the order in which they are given a column, and of the columns. */
static const struct {
    enum metric metric;
    const char *heading;
} columns[] = {
    {METRIC_OVERHEAD_NS, "fixed cost"},
    {METRIC_TRANSFER_BYTES_PER_S, "transfer"},
    {METRIC_BYTES_PER_S, "rate"},
    {METRIC_OPS_PER_S, "operations"},
    {METRIC_LATENCY_MEAN_NS, "latency"},
    {METRIC_LATENCY_P99_NS, "p99"},
    {METRIC_REAL_S, "real"},
    {METRIC_VALUE, "value"},
    {METRIC_CPU_NS_PER_BYTE, "CPU/GiB"},
    {METRIC_USER_S, "user"},
    {METRIC_SYS_S, "system"},
};

/* What is compared stands in the table of changes, and a profile has a table of its own. */
static bool stands_alone(const struct report *report, const struct setup *setup,
                         const struct phase *phase)
{
    if (!phase_is_pasted(phase) || json_object_get(phase->details, "functions"))
        return false;
    if (setup == report->baseline)
        return report->result->setups->len == 1;
    return !setup_counterpart(report->baseline, setup, phase);
}

static void choose_columns(const GPtrArray *phases, bool *is_used)
{
    int count = 0;

    for (int primaries = 1; primaries >= 0; primaries--) {
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
            FOR_EACH (const struct phase, phase, phases) {
                bool is_wanted = primaries ? phase->primary == columns[i].metric
                                           : count < MOST_COLUMNS &&
                                                 is_known(phase_value(phase, columns[i].metric));

                /* Beside a rate, the CPU's cost is shown for each GiB. */
                is_wanted &=
                    phase->primary == METRIC_REAL_S ||
                    (columns[i].metric != METRIC_USER_S && columns[i].metric != METRIC_SYS_S);
                count += is_wanted && !is_used[i];
                is_used[i] |= is_wanted;
            }
        }
    }
}

static void add_table(const struct report *report, const char *title, const GPtrArray *phases)
{
    struct block *table = document_add_table(report->document, "lrrrrrrrrrrrr");
    bool is_used[G_N_ELEMENTS(columns)] = {false};

    choose_columns(phases, is_used);
    table_add_row(table, title, "runs", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        if (is_used[i])
            table_add_cell(table, TONE_PLAIN, columns[i].heading);
    FOR_EACH (const struct phase, phase, phases) {
        g_autofree char *name = phase_title(report->result, phase);
        g_autofree char *runs =
            g_strdup_printf("%zu", figure_count(&phase->figures[phase->primary]));

        table_add_row(table, name, runs, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
            if (is_used[i])
                table_add_cell(table, TONE_PLAIN, format_figure(phase, columns[i].metric).text);
    }
}

/* A table for each tool, since each has its own kinds of figure. */
static void add_tables(const struct report *report, const struct setup *setup)
{
    g_autoptr(GPtrArray) tools = LIST_OF(g_free);

    FOR_EACH (const struct phase, phase, setup->phases)
        if (stands_alone(report, setup, phase))
            text_add_once(tools, facts_text(phase->details, PASTED_FROM));
    FOR_EACH (const char, tool, tools) {
        g_autoptr(GPtrArray) phases = g_ptr_array_new();

        FOR_EACH (struct phase, phase, setup->phases)
            if (stands_alone(report, setup, phase) &&
                text_equal(facts_text(phase->details, PASTED_FROM), tool))
                g_ptr_array_add(phases, phase);
        add_table(report, setup == report->baseline ? tool : setup->name, phases);
    }
}

static void add_functions(const struct report *report, const struct setup *setup,
                          const struct phase *phase)
{
    const json_t *functions = json_object_get(phase->details, "functions");
    struct block *table = document_add_table(report->document, "lrrr");
    g_autofree char *title = g_strdup_printf("%s of %s", phase->name, setup->name);
    g_autofree char *unit = facts_describe(phase->params, "unit");
    size_t shown = report_is_full(report) ? SIZE_MAX : FUNCTIONS_SHOWN;

    table_add_row(table, title, "%", unit, "calls", NULL);
    for (size_t i = 0; i < MIN(json_array_size(functions), shown); i++) {
        static const char *const keys[] = {"name", "percent", "self", "calls"};

        table_add_row(table, NULL);
        for (size_t j = 0; j < G_N_ELEMENTS(keys); j++) {
            g_autofree char *text = facts_describe(json_array_get(functions, i), keys[j]);

            table_add_cell(table, TONE_PLAIN, text);
        }
    }
}

static struct short_text format_p(double p)
{
    struct short_text out = {"-"};

    if (is_known(p))
        g_snprintf(out.text, sizeof out.text, p < 1e-15 ? "< 1e-15" : "%.2g", p);
    return out;
}

/* A verdict asks whether a change is beyond the tolerance; these ask whether there is any. */
static void add_tests(const struct report *report)
{
    struct block *table = document_add_table(report->document, "lrrrf");
    bool any = false;

    table_add_row(table, "any difference at all?", "change", "Welch p", "pooled p", "", NULL);
    FOR_EACH (const struct comparison, comparison, report->result->comparisons) {
        const struct phase *phase = setup_find_phase(report->baseline, comparison->phase);
        bool of_time = comparison->metric == METRIC_USER_S || comparison->metric == METRIC_SYS_S;

        if (!phase || !phase_is_pasted(phase) || !is_known(comparison->welch.p) ||
            !(comparison->primary || (of_time && phase->primary == METRIC_REAL_S)))
            continue;

        g_autoptr(GString) name =
            g_string_new(report->baseline->phases->len > 1 ? phase->name : "");
        g_autofree char *change =
            g_strdup_printf("%+.2f%%", 100 * (comparison->ratio.estimate - 1));

        if (comparison->metric != METRIC_VALUE || !name->len)
            g_string_append_printf(name, "%s%s", name->len ? ": " : "",
                                   metric_types[comparison->metric].label);
        if (report_compared_count(report) > 2)
            g_string_append_printf(name, " on %s", comparison->setup);
        table_add_row(table, name->str, is_known(comparison->ratio.estimate) ? change : "-",
                      format_p(comparison->welch.p).text, format_p(comparison->pooled.p).text,
                      comparison->welch.p < 0.05 ? "yes" : "not proven", NULL);
        any = true;
    }
    if (any)
        document_add(
            report->document, BLOCK_DETAIL,
            "Each p stands alone. The intervals above hold all at once, and so are wider.");
}

static void add_disk(const struct report *report, const struct setup *setup)
{
    static const char *const forms[] = {
        "{ata.model}|{device.model}",
        "driver {driver}",
        "{ata.mode}|{ata.dma:DMA/PIO}",
        "{ata.link_gbps} Gb/s",
        "{ata.multi_count:-/no multi-sector}|{ata.multi_count} sectors an interrupt",
        "NCQ {ata.ncq:on/off}",
        "write cache {device.write_cache:on/off}",
    };
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *phrase = sheet_phrase(forms[i], setup->facts);

        if (phrase)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", phrase);
    }
    if (facts_flag(setup->facts, DESCRIBED_BY_LOG) && text->len)
        document_add(report->document, BLOCK_PARAGRAPH, "The disk of %s: %s.", setup->name,
                     text->str);
}

void report_pasted(const struct report *report)
{
    if (!result_has_pastes(report->result))
        return;
    add_tests(report);
    FOR_EACH (const struct setup, setup, report->result->setups) {
        add_tables(report, setup);
        FOR_EACH (const struct phase, phase, setup->phases)
            if (phase_is_pasted(phase) && json_object_get(phase->details, "functions"))
                add_functions(report, setup, phase);
    }
    FOR_EACH (const struct setup, setup, report->result->setups)
        add_disk(report, setup);
}
