/* The last word of a comparison of drivers: what the kernel costs for each command. */
#include "base/list.h"
#include "base/text.h"
#include "report/sections.h"

/* A request that is split or merged is not one command. */
static const char *unit_of(const struct phase *phase)
{
    const double *total = phase->totals.of;
    double commands = total[COUNTER_DEVICE_READS] + total[COUNTER_DEVICE_WRITES];

    return fabs(commands / total[COUNTER_OPS] - 1) < 0.1 ? "command" : "operation";
}

static void append_cost(GString *text, const json_t *cost, const char *unit)
{
    double ns = facts_number(cost, "ns");
    double low_ns = facts_number(cost, "low_ns");
    double high_ns = facts_number(cost, "high_ns");

    if (low_ns <= 0 && high_ns > 0)
        g_string_append_printf(text, "at most %s for each %s, and perhaps nothing",
                               format_ns(high_ns).text, unit);
    else if (ns <= 0)
        g_string_append_printf(text, "nothing here, as ours took %s longer over each %s",
                               format_ns(-ns).text, unit);
    else
        g_string_append_printf(text, "%s for each %s", format_ns(ns).text, unit);
    if (low_ns > 0)
        g_string_append_printf(text, " (95%%: %s to %s)", format_ns(low_ns).text,
                               format_ns(high_ns).text);
    else if (!is_known(low_ns))
        g_string_append(text, " (without an interval)");
}

static void add_side(const struct report *report, const char *who, double ns,
                     const struct phase *phase)
{
    double cpu_ns = phase_value(phase, METRIC_CPU_NS_PER_OP);
    const char *completion = facts_text(phase->params, "completion");
    g_autofree char *engine = facts_describe(phase->params, "engine");
    g_autofree char *cpu = is_known(cpu_ns) && phase->primary != METRIC_OVERHEAD_NS
                               ? g_strdup_printf(", with %s of CPU", format_ns(cpu_ns).text)
                               : g_strdup("");

    document_add(report->document, BLOCK_DETAIL, "%s by %s on %s%s%s", format_ns(ns).text, engine,
                 who, text_equal(completion, "poll") ? ", polled" : "", cpu);
}

static void add_statement(const struct report *report, const struct setup *setup,
                          const struct phase *own)
{
    const json_t *cost = json_object_get(own->details, "kernel_cost");
    const struct setup *against = result_find_setup(report->result, facts_text(cost, "against"));
    const struct phase *kernel = against ? setup_find_phase(against, own->name) : NULL;

    if (!kernel)
        return;

    g_autofree char *title = phase_title(report->result, own);
    g_autoptr(GString) text = g_string_new(NULL);
    bool many = report->result->setups->len > 2;

    append_cost(text, cost, unit_of(kernel));
    document_add(
        report->document, BLOCK_PARAGRAPH,
        "In %s%s%s, the kernel's block layer and driver cost %s. What is left, %s, is "
        "the disk%s.",
        title, many ? " on " : "", many ? setup->name : "", text->str,
        format_ns(fmin(facts_number(cost, "own_ns"), facts_number(cost, "kernel_ns"))).text,
        text_equal(facts_text(own->params, "completion"), "poll")
            ? " and its controller"
            : ", its controller and the wait for its interrupt");
    add_side(report, "the kernel's driver", facts_number(cost, "kernel_ns"), kernel);
    add_side(report, "our own driver", facts_number(cost, "own_ns"), own);
}

void report_driver_costs(const struct report *report)
{
    FOR_EACH (const struct setup, setup, report->result->setups)
        FOR_EACH (const struct phase, phase, setup->phases)
            if (json_object_get(phase->details, "kernel_cost"))
                add_statement(report, setup, phase);
}
