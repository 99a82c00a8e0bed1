/* For -v: latency by kind of operation, where the CPU time went, and the facts. */
#include "base/list.h"
#include "base/text.h"
#include "report/sections.h"

#include <string.h>

#define MOST_FACTS 12

static void add_latencies(const struct report *report, const struct setup *setup)
{
    static const double fractions[] = {0, 0.5, 0.9, 0.99, 0.999, 1};
    struct block *table = document_add_table(report->document, "lrrrrrr");
    g_autofree char *heading = g_strconcat("latency on ", setup->name, NULL);

    table_add_row(table, heading, "min", "median", "p90", "p99", "p99.9", "max", NULL);
    FOR_EACH (const struct phase, phase, setup->phases) {
        for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++) {
            const struct histogram *histogram = phase->latencies.of[kind];
            g_autofree char *title = g_strdup_printf("%s: %s", phase->name, op_kind_names[kind]);

            if (!histogram || phase_is_part(phase))
                continue;
            table_add_row(table, title, NULL);
            for (size_t i = 0; i < G_N_ELEMENTS(fractions); i++)
                table_add_cell(table, TONE_PLAIN,
                               format_ns(histogram_quantile(histogram, fractions[i])).text);
        }
    }
}

static void add_costs(const struct report *report, const struct setup *setup)
{
    static const enum counter parts[] = {COUNTER_USER_CPU_NS, COUNTER_SYSTEM_CPU_NS,
                                         COUNTER_KERNEL_THREAD_CPU_NS, COUNTER_INTERRUPT_CPU_NS,
                                         COUNTER_OTHER_CPU_NS};
    struct block *table = document_add_table(report->document, "lrrrrrr");
    g_autofree char *heading = g_strconcat("CPU per op on ", setup->name, NULL);

    table_add_row(table, heading, "user", "system", "kthreads", "irq", "(others)", "depth", NULL);
    FOR_EACH (const struct phase, phase, setup->phases) {
        const double *total = phase->totals.of;

        if (!(total[COUNTER_OPS] > 0) || !is_known(total[COUNTER_PROCESS_CPU_NS]))
            continue;
        table_add_row(table, phase->name, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
            table_add_cell(table, TONE_PLAIN, format_ns(total[parts[i]] / total[COUNTER_OPS]).text);
        table_add_cell(table, TONE_PLAIN, format_figure(phase, METRIC_DEPTH_REACHED).text);
    }
}

void report_details(const struct report *report)
{
    FOR_EACH (const struct setup, setup, report->result->setups) {
        add_latencies(report, setup);
        add_costs(report, setup);
    }
}

static bool differs_somewhere(const struct report *report, const char *key)
{
    const json_t *ours = json_object_get(report->baseline->facts, key);

    FOR_EACH (const struct setup, setup, report->result->setups) {
        const json_t *theirs = json_object_get(setup->facts, key);

        if (theirs && !json_equal(ours, theirs))
            return true;
    }
    return false;
}

/* Each different value once, in the order of the set-ups. */
static char *list_values(const struct report *report, const char *key)
{
    g_autoptr(GPtrArray) values = LIST_OF(g_free);

    FOR_EACH (const struct setup, setup, report->result->setups) {
        g_autofree char *value = facts_describe(setup->facts, key);

        text_add_once(values, value);
    }
    return text_join(values, values->len == 2 ? "against" : "and");
}

/* Any two disks differ in these, which say nothing of their speed. */
static bool only_identifies(const char *key)
{
    return g_regex_match_simple(
        "^(fs\\.mount_point|device\\.(name|disks|route|size_bytes)|controller\\.(address|id|"
        "interrupts)|ata\\.(port|sectors)|partition\\.)",
        key, 0, 0);
}

/* A column for each set-up while they fit. */
static void add_fact_table(const struct report *report, bool all)
{
    static const char columns[] = "lwwww";
    const GPtrArray *setups = report->result->setups;
    bool side_by_side = setups->len < strlen(columns);
    struct block *table = document_add_table(report->document, columns);
    g_autoptr(json_t) keys = json_object();
    const char *key;
    json_t *value;

    table_add_row(table, "", NULL);
    FOR_EACH (const struct setup, setup, setups) {
        json_object_update_missing(keys, setup->facts);
        if (side_by_side)
            table_add_cell(table, TONE_PLAIN, setups->len > 1 ? setup->name : "");
    }
    json_object_foreach (keys, key, value) {
        g_autofree char *values = list_values(report, key);

        if (!all && (!differs_somewhere(report, key) || only_identifies(key)))
            continue;
        table_add_row(table, key, side_by_side ? NULL : values, NULL);
        for (guint i = 0; side_by_side && i < setups->len; i++) {
            g_autofree char *text = facts_describe(((struct setup *)setups->pdata[i])->facts, key);

            table_add_cell(table, TONE_PLAIN, text);
        }
    }
}

void report_differing_facts(const struct report *report)
{
    add_fact_table(report, false);
}

void report_all_facts(const struct report *report)
{
    add_fact_table(report, true);
}

void report_facts(const struct report *report)
{
    unsigned count = 0;
    const char *key;
    json_t *value;

    json_object_foreach (report->baseline->facts, key, value) {
        if (!report->verbose && (!differs_somewhere(report, key) || only_identifies(key)))
            continue;

        g_autofree char *values = list_values(report, key);

        if (count++ == 0)
            document_add(report->document, BLOCK_PARAGRAPH,
                         report->verbose ? "Facts:" : "Facts that differ:");
        if (report->verbose || count <= MOST_FACTS)
            document_add(report->document, BLOCK_DETAIL, "%s: %s", key, values);
    }
    if (!report->verbose && count > MOST_FACTS)
        document_add(report->document, BLOCK_DETAIL, "and %u more; -v shows all",
                     count - MOST_FACTS);
}
