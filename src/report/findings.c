/* Causes and notes. One id is told once, with a list of where else it applies. */
#include "base/list.h"
#include "base/text.h"
#include "report/sections.h"

#define MOST_PLACES 6

static char *place_of(const struct report *report, const struct finding *finding)
{
    bool many_setups = report->result->setups->len > 1 && finding->setup;
    bool many_phases = report->baseline->phases->len > 1 && finding->phase;

    if (many_setups && many_phases)
        return g_strdup_printf("%s on %s", finding->phase, finding->setup);
    return g_strdup(many_setups ? finding->setup : many_phases ? finding->phase : "");
}

static bool tells_the_same(const struct report *report, const struct finding *a,
                           const struct finding *b)
{
    return text_equal(a->id, b->id) && a->status == FINDING_NOTE && b->status == FINDING_NOTE &&
           (!report->verbose || text_equal(a->text, b->text));
}

static char *other_places(const struct report *report, const struct finding *first)
{
    g_autoptr(GPtrArray) places = LIST_OF(g_free);

    FOR_EACH (const struct finding, finding, report->result->findings)
        if (finding != first && tells_the_same(report, first, finding))
            g_ptr_array_add(places, place_of(report, finding));
    if (places->len > MOST_PLACES) {
        guint more = places->len - (MOST_PLACES - 1);

        g_ptr_array_set_size(places, MOST_PLACES - 1);
        g_ptr_array_add(places, g_strdup_printf("%u more", more));
    }
    return text_join(places, "and");
}

static bool was_told(const struct report *report, guint index)
{
    const GPtrArray *findings = report->result->findings;

    for (guint i = 0; i < index; i++)
        if (tells_the_same(report, findings->pdata[i], findings->pdata[index]))
            return true;
    return false;
}

static void add_finding(const struct report *report, const struct finding *finding)
{
    g_autofree char *place = place_of(report, finding);
    g_autofree char *others = other_places(report, finding);
    bool is_note = finding->status == FINDING_NOTE;

    document_add(report->document, BLOCK_PARAGRAPH, "%s (%s)%s%s: %s%s%s%s",
                 is_note ? "Note" : "Why",
                 is_note ? finding->id : finding_status_names[finding->status], *place ? ", " : "",
                 place, finding->text, *others ? " Likewise " : "", others, *others ? "." : "");
    FOR_EACH (const char, evidence, finding->evidence)
        if (report->verbose || !is_note)
            document_add(report->document, BLOCK_DETAIL, "%s", evidence);
    if (finding->next)
        document_add(report->document, BLOCK_DETAIL, "To confirm: %s", finding->next);
}

void report_findings(const struct report *report)
{
    FOR_EACH (const struct finding, finding, report->result->findings)
        if (!was_told(report, finding_index))
            add_finding(report, finding);
}
