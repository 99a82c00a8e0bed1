/* Causes and notes. One id is told once, with a list of where else it applies. */
#include "base/list.h"
#include "base/text.h"
#include "report/sections.h"

#include <string.h>

#define MOST_PLACES 6

/* `is_named` leaves out the set-up, for a text that gives it. */
static char *place_of(const struct report *report, const struct finding *finding, bool is_named)
{
    bool many_setups = report->result->setups->len > 1 && finding->setup && !is_named;
    bool many_phases = report->baseline->phases->len > 1 && finding->phase;

    if (many_setups && many_phases)
        return g_strdup_printf("%s on %s", finding->phase, finding->setup);
    return g_strdup(many_setups ? finding->setup : many_phases ? finding->phase : "");
}

/* The text less its set-up's name, and less each figure with the word after it. */
static char *gist_of(const struct finding *finding)
{
    g_autoptr(GString) text = g_string_new(finding->text);
    GString *gist = g_string_new(NULL);
    bool after_figure = false;

    if (finding->setup && g_str_has_prefix(text->str, finding->setup))
        g_string_erase(text, 0, (gssize)strlen(finding->setup));

    g_auto(GStrv) words = g_strsplit(text->str, " ", -1);

    for (char **word = words; *word; word++) {
        bool is_figure = strpbrk(*word, G_CSET_DIGITS) != NULL;

        if (!is_figure && !after_figure)
            g_string_append(gist, *word);
        after_figure = is_figure;
    }
    return g_string_free(gist, false);
}

static bool tells_the_same(const struct report *report, const struct finding *a,
                           const struct finding *b)
{
    if (!text_equal(a->id, b->id) || a->status != b->status || report->verbose)
        return text_equal(a->id, b->id) && a->status == b->status && text_equal(a->text, b->text);

    g_autofree char *ours = gist_of(a);
    g_autofree char *theirs = gist_of(b);

    return text_equal(ours, theirs);
}

static bool is_told_of_its_whole(const struct report *report, const struct finding *part)
{
    FOR_EACH (const struct finding, whole, report->result->findings)
        if (whole->phase && part->phase && g_str_has_prefix(part->phase, whole->phase) &&
            part->phase[strlen(whole->phase)] == '/' && text_equal(whole->setup, part->setup) &&
            text_equal(whole->id, part->id) && !report->verbose)
            return true;
    return false;
}

static char *other_places(const struct report *report, const struct finding *first)
{
    g_autoptr(GPtrArray) places = LIST_OF(g_free);

    FOR_EACH (const struct finding, finding, report->result->findings) {
        if (finding == first || !tells_the_same(report, first, finding) ||
            is_told_of_its_whole(report, finding))
            continue;

        bool same_setup = first->against && text_equal(first->setup, finding->setup);
        bool only_the_other_differs =
            same_setup && finding->against && text_equal(first->phase, finding->phase);
        g_autofree char *place = only_the_other_differs
                                     ? g_strconcat("against ", finding->against, NULL)
                                     : place_of(report, finding, same_setup);

        if (*place)
            text_add_once(places, place);
    }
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
        if (tells_the_same(report, findings->pdata[i], findings->pdata[index]) &&
            !is_told_of_its_whole(report, findings->pdata[i]))
            return true;
    return false;
}

static char *share_in_words(const struct finding *finding)
{
    if (finding->status != FINDING_LIKELY || !(finding->share > 0))
        return g_strdup("");
    if (finding->share > 0.95)
        return g_strdup(" That can account for the whole gap.");
    return g_strdup_printf(" That accounts for about %.0f%% of the gap.",
                           10 * round(10 * finding->share));
}

static void add_finding(const struct report *report, const struct finding *finding)
{
    g_autofree char *place =
        place_of(report, finding,
                 finding->against && strstr(finding->text, finding->setup ? finding->setup : ""));
    g_autofree char *others = other_places(report, finding);
    bool is_note = finding->status == FINDING_NOTE;
    g_autofree char *share = share_in_words(finding);
    struct block *block =
        document_add(report->document, is_note ? BLOCK_NOTE : BLOCK_CAUSE, "%s%s%s%s%s",
                     finding->text, share, *others ? " Likewise " : "", others, *others ? "." : "");

    block->title = g_strdup_printf("%s (%s%s%s)%s%s", is_note ? "Note" : "Why",
                                   is_note ? "" : finding_status_names[finding->status],
                                   is_note ? "" : ", ", finding->id, *place ? ", " : "", place);
    FOR_EACH (const char, evidence, finding->evidence)
        if (report_is_full(report) || !is_note)
            document_add(report->document, BLOCK_DETAIL, "%s", evidence);
    if (finding->next)
        document_add(report->document, BLOCK_COMMAND, "%s", finding->next)->title =
            g_strdup(is_note ? "Next" : "To confirm");
}

static void add_findings(const struct report *report, bool notes)
{
    FOR_EACH (const struct finding, finding, report->result->findings)
        if ((finding->status == FINDING_NOTE) == notes && !was_told(report, finding_index) &&
            !is_told_of_its_whole(report, finding))
            add_finding(report, finding);
}

void report_causes(const struct report *report)
{
    add_findings(report, false);
}

void report_notes(const struct report *report)
{
    add_findings(report, true);
}
