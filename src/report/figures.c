/* The main table: for one set-up, for two side by side, or a row for each of many. */
#include "base/list.h"
#include "base/text.h"
#include "report/sections.h"

#include <string.h>

#define WIDEST_HEADING 13
#define WIDEST_ROW_NAME 18

static bool has_rate(const struct phase *phase)
{
    return is_known(phase_value(phase, phase_rate(phase)));
}

/* The rate and latency of a mix of sizes say little; its fit is told apart. */
static bool is_a_fit(const struct phase *phase)
{
    return phase->primary == METRIC_OVERHEAD_NS;
}

/* Where other programs drowned the rest, our own share is a lower bound. */
static double cpu_floor(const struct phase *phase, enum metric metric)
{
    const struct metric_type *type = &metric_types[metric];
    const double *total = phase->totals.of;

    if (type->numerator != COUNTER_CPU_NS || is_known(phase_value(phase, metric)) ||
        !(total[type->denominator] > 0))
        return NAN;
    return total[COUNTER_PROCESS_CPU_NS] / total[type->denominator];
}

static struct short_text format_cpu(const struct phase *phase, enum metric metric)
{
    struct short_text out = format_figure(phase, metric);

    if (is_known(cpu_floor(phase, metric)))
        g_snprintf(out.text, sizeof out.text, ">%s",
                   format_value(cpu_floor(phase, metric), metric_types[metric].unit).text);
    return out;
}

static bool shows_a_cpu_floor(const struct report *report)
{
    FOR_EACH (const struct setup, setup, report->result->setups)
        FOR_EACH (const struct phase, phase, setup->phases)
            if ((report->result->setups->len == 1 || !phase_is_part(phase)) &&
                !phase_is_pasted(phase) && !is_a_fit(phase) &&
                is_known(cpu_floor(phase, phase_cpu_cost(phase))))
                return true;
    return false;
}

static void one_setup(const struct report *report, const struct setup *setup)
{
    struct block *table = document_add_table(report->document, "lrrrrrr");

    table_add_row(table, setup == report->baseline ? "" : setup->name, "rate", "median", "p99",
                  "CPU/op", "CPU/GiB", "irq/op", NULL);
    FOR_EACH (const struct phase, phase, setup->phases) {
        const struct phase *twin =
            setup == report->baseline ? NULL : setup_counterpart(report->baseline, setup, phase);

        if (!has_rate(phase) || twin || phase_is_pasted(phase) ||
            (!report->verbose && is_a_fit(phase)))
            continue;

        g_autofree char *title = phase_title(report->result, phase);

        table_add_row(table, title, format_figure(phase, phase_rate(phase)).text,
                      format_figure(phase, METRIC_LATENCY_P50_NS).text,
                      format_figure(phase, METRIC_LATENCY_P99_NS).text,
                      format_cpu(phase, METRIC_CPU_NS_PER_OP).text,
                      format_cpu(phase, METRIC_CPU_NS_PER_BYTE).text,
                      format_figure(phase, METRIC_INTERRUPTS_PER_OP).text, NULL);
    }
}

/* The rows under a phase's primary one. */
static bool is_shown(const struct report *report, const struct phase *phase, enum metric metric,
                     const struct comparison *comparison)
{
    if (metric == phase->primary ||
        !(is_known(phase_value(phase, metric)) || is_known(cpu_floor(phase, metric))))
        return false;
    if (report->verbose)
        return true;
    if (is_a_fit(phase))
        return metric == METRIC_TRANSFER_BYTES_PER_S || metric == METRIC_CPU_NS_PER_OP;
    if (!has_rate(phase))
        return comparison || phase_value(phase, metric) > 0;
    if (phase_is_part(phase))
        return metric == phase_cpu_cost(phase) && comparison &&
               comparison->verdict >= VERDICT_BETTER;
    return metric == METRIC_LATENCY_P99_NS || metric == phase_cpu_cost(phase) ||
           metric == phase_rate(phase);
}

static void add_pair_row(struct block *table, const char *title, const struct phase *a,
                         const struct phase *b, enum metric metric,
                         const struct comparison *comparison)
{
    table_add_row(table, title, format_cpu(a, metric).text, b ? format_cpu(b, metric).text : "-",
                  NULL);
    table_add_verdict(table, comparison);
}

/* The length of the "key=" with which both names start, or else 0. */
static size_t shared_key_length(const char *a, const char *b)
{
    size_t length = strcspn(a, "= ") + 1;

    return a[length - 1] == '=' && strncmp(a, b, length) == 0 ? length : 0;
}

/* Wide names give way to their values, or else to letters. */
static struct block *add_pair_table(const struct report *report, const char *a, const char *b)
{
    size_t longest = MAX(strlen(a), strlen(b));
    size_t skipped = longest > WIDEST_HEADING ? shared_key_length(a, b) : 0;
    bool lettered = longest - skipped > WIDEST_HEADING;
    g_autofree char *key = g_strndup(a, lettered ? 0 : skipped);

    if (lettered) {
        document_add(report->document, BLOCK_DETAIL, "A = %s", a);
        document_add(report->document, BLOCK_DETAIL, "B = %s", b);
    }

    struct block *table = document_add_table(report->document, "lrrff");

    table_add_row(table, key, lettered ? "A" : a + skipped, lettered ? "B" : b + skipped,
                  "change (95%)", "", NULL);
    return table;
}

static void two_setups(const struct report *report)
{
    const struct result *result = report->result;
    const struct setup *other = result->setups->pdata[1];
    struct block *table = add_pair_table(report, report->baseline->name, other->name);

    FOR_EACH (const struct phase, phase, report->baseline->phases) {
        const struct phase *twin = setup_counterpart(other, report->baseline, phase);
        g_autofree char *title = phase_title(result, phase);
        const char *heading =
            (phase_is_pasted(phase)
                 ? report->baseline->phases->len == 1 && phase->primary == METRIC_REAL_S
                 : facts_text(phase->params, "command") != NULL)
                ? metric_types[phase->primary].label
            : phase_is_part(phase) ? strchr(title, '/')
                                   : title;

        add_pair_row(table, heading, phase, twin, phase->primary,
                     result_find_comparison(result, other->name, phase->name, phase->primary));
        for (enum metric metric = 0; twin && metric < METRIC_COUNT; metric++) {
            const struct comparison *comparison =
                result_find_comparison(result, other->name, phase->name, metric);
            g_autofree char *label = g_strconcat("  ", metric_types[metric].label, NULL);

            if (is_shown(report, phase, metric, comparison) ||
                (!has_rate(phase) && is_shown(report, twin, metric, comparison)))
                add_pair_row(table, label, phase, twin, metric, comparison);
        }
    }
}

/* A lesser figure has no room for its verdict but as a colour. */
static void add_marked_cell(const struct report *report, struct block *table,
                            const struct setup *setup, const struct phase *like,
                            const struct phase *phase, enum metric metric)
{
    const struct comparison *comparison =
        result_find_comparison(report->result, setup->name, like->name, metric);
    enum verdict verdict = comparison ? comparison->verdict : VERDICT_UNDECIDED;

    table_add_cell(table,
                   verdict == VERDICT_WORSE    ? TONE_BAD
                   : verdict == VERDICT_BETTER ? TONE_GOOD
                                               : TONE_PLAIN,
                   is_known(phase_value(like, metric)) || is_known(cpu_floor(like, metric))
                       ? format_cpu(phase, metric).text
                       : "");
}

/* Only the values, where "key=value key=value" would be cut. NULL if the names will do. */
static char *short_name_of(const struct report *report, const struct setup *setup, bool keys)
{
    g_autoptr(GString) name = g_string_new(NULL);
    bool too_wide = false;
    const char *key;
    json_t *value;

    FOR_EACH (const struct setup, other, report->result->setups) {
        if (!text_equal(other->target, report->baseline->target) ||
            json_object_size(other->varied) < 2)
            return NULL;
        too_wide |= strlen(other->name) > WIDEST_ROW_NAME;
    }
    json_object_foreach (setup->varied, key, value)
        g_string_append_printf(name, "%s%s", name->len ? ", " : "",
                               keys || !json_is_string(value) ? key : json_string_value(value));
    return too_wide ? g_strdup(name->str) : NULL;
}

static void many_setups(const struct report *report, const struct phase *like)
{
    struct block *table = document_add_table(report->document, "lrffrr");
    g_autofree char *title = phase_title(report->result, like);
    enum metric second = has_rate(like) ? METRIC_LATENCY_P99_NS : METRIC_USER_S;
    enum metric third = has_rate(like) ? phase_cpu_cost(like) : METRIC_SYS_S;
    bool has_more = is_known(phase_value(like, second)) || is_known(phase_value(like, third));

    table_add_row(table, title, "", "change (95%)", "",
                  !has_more        ? ""
                  : has_rate(like) ? "p99"
                                   : "user",
                  !has_more                       ? ""
                  : !has_rate(like)               ? "system"
                  : third == METRIC_CPU_NS_PER_OP ? "CPU/op"
                                                  : "CPU/GiB",
                  NULL);
    FOR_EACH (const struct setup, setup, report->result->setups) {
        const struct phase *phase = setup_counterpart(setup, report->baseline, like);

        if (!phase)
            continue;

        g_autofree char *name = short_name_of(report, setup, false);

        table_add_row(table, name ? name : setup->name, format_figure(phase, like->primary).text,
                      NULL);
        table_add_verdict(
            table, result_find_comparison(report->result, setup->name, like->name, like->primary));
        add_marked_cell(report, table, setup, like, phase, second);
        add_marked_cell(report, table, setup, like, phase, third);
    }
}

void report_figures(const struct report *report)
{
    const GPtrArray *setups = report->result->setups;
    g_autofree char *keys = short_name_of(report, report->baseline, true);

    if (report_compared_count(report) == 2)
        two_setups(report);
    else if (keys)
        document_add(report->document, BLOCK_DETAIL, "Rows are by %s.", keys);
    FOR_EACH (const struct phase, phase, report->baseline->phases)
        if (report_compared_count(report) > 2 &&
            (report->verbose || !phase_is_part(phase) || has_rate(phase)))
            many_setups(report, phase);
    /* Of the others, this shows the phases that the baseline lacks. */
    FOR_EACH (const struct setup, setup, setups)
        if (setups->len == 1 || setup != report->baseline)
            one_setup(report, setup);
    if (shows_a_cpu_floor(report))
        document_add(report->document, BLOCK_DETAIL,
                     "CPU after > is the process's alone: busy programs hid the kernel's part.");
}
