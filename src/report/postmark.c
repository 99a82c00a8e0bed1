/* What one repeat of PostMark did, in exact counts that can be held against the original's. */
#include "base/list.h"
#include "base/text.h"
#include "report/classics.h"

static double per_repeat(const struct phase *phase, enum counter counter)
{
    return phase->totals.of[counter] / phase->totals.of[COUNTER_REPEATS];
}

static void append_shortfall(const struct setup *setup, const struct phase *phase, GString *text)
{
    g_autofree char *name = g_strconcat(phase->name, "/transactions", NULL);
    const struct phase *part = setup_find_phase(setup, name);
    double wanted = facts_number(phase->params, "transactions");

    if (part && per_repeat(part, COUNTER_OPS) < wanted)
        g_string_append_printf(text,
                               " It ran out of files after %.0f of %.0f transactions; raise 'set "
                               "number' or 'set bias create'.",
                               per_repeat(part, COUNTER_OPS), wanted);
}

static char *describe_work(const struct setup *setup, const struct phase *phase)
{
    GString *text = g_string_new(NULL);

    g_string_printf(
        text,
        "created %.0f files, read %.0f, appended to %.0f and deleted %.0f; it read %.0f "
        "bytes and wrote %.0f.",
        per_repeat(phase, COUNTER_FILES_CREATED), per_repeat(phase, COUNTER_FILES_READ),
        per_repeat(phase, COUNTER_FILES_APPENDED), per_repeat(phase, COUNTER_FILES_DELETED),
        per_repeat(phase, COUNTER_BYTES_READ), per_repeat(phase, COUNTER_BYTES_WRITTEN));
    append_shortfall(setup, phase, text);
    return g_string_free(text, false);
}

/* Set-ups that did the same work as the one before them share its sentence. */
static void report_phase(const struct report *report, const struct phase *like)
{
    bool alone = report->result->setups->len == 1;
    g_autofree char *told = NULL;

    FOR_EACH (const struct setup, setup, report->result->setups) {
        const struct phase *phase = setup_find_phase(setup, like->name);

        if (!phase || phase_is_pasted(phase) || !is_known(per_repeat(phase, COUNTER_FILES_CREATED)))
            continue;

        g_autofree char *work = describe_work(setup, phase);

        if (!text_equal(work, told))
            document_add(report->document, BLOCK_PARAGRAPH, "One repeat of %s %s", like->name,
                         work);
        g_free(told);
        told = g_steal_pointer(&work);
        document_add(report->document, BLOCK_DETAIL, "%s%s%s, and then %s for the final flush.",
                     alone ? "It took " : setup->name, alone ? "" : ": ",
                     format_figure(phase, METRIC_REAL_S).text,
                     format_figure(phase, METRIC_WRITEBACK_S).text);
    }
}

void report_postmark(const struct report *report)
{
    FOR_EACH (const struct phase, phase, report->baseline->phases)
        if (text_equal(phase->workload, "postmark") && !phase_is_part(phase))
            report_phase(report, phase);
}
