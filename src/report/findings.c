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

/* Equal for findings that tell the same. */
static char *telling_of(const struct report *report, const struct finding *finding)
{
    g_autofree char *gist = report->verbose ? g_strdup(finding->text) : gist_of(finding);

    return g_strdup_printf("%d\n%s\n%s", finding->status, finding->id, gist);
}

/* Its id, its set-up and so much of its phase's name. */
static char *subject_of(const struct finding *finding, size_t length)
{
    return g_strdup_printf("%s\n%s\n%.*s", finding->id, finding->setup ? finding->setup : "",
                           (int)length, finding->phase);
}

static GHashTable *list_subjects(const struct report *report)
{
    GHashTable *subjects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    FOR_EACH (const struct finding, finding, report->result->findings)
        if (finding->phase && !report->verbose)
            g_hash_table_add(subjects, subject_of(finding, strlen(finding->phase)));
    return subjects;
}

static bool is_told_of_its_whole(GHashTable *subjects, const struct finding *part)
{
    const char *slash = part->phase ? strchr(part->phase, '/') : NULL;
    g_autofree char *whole = slash ? subject_of(part, (size_t)(slash - part->phase)) : NULL;

    return whole && g_hash_table_contains(subjects, whole);
}

/* A list for each thing that is told, of the findings that tell it. */
static GPtrArray *group_findings(const struct report *report, bool notes)
{
    g_autoptr(GHashTable) subjects = list_subjects(report);
    g_autoptr(GHashTable) by_telling = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *groups = LIST_OF(g_ptr_array_unref);

    FOR_EACH (struct finding, finding, report->result->findings) {
        if ((finding->status == FINDING_NOTE) != notes || is_told_of_its_whole(subjects, finding))
            continue;

        g_autofree char *telling = telling_of(report, finding);
        GPtrArray *group = g_hash_table_lookup(by_telling, telling);

        if (!group) {
            g_ptr_array_add(groups, group = g_ptr_array_new());
            g_hash_table_insert(by_telling, g_steal_pointer(&telling), group);
        }
        g_ptr_array_add(group, finding);
    }
    return groups;
}

static char *other_places(const struct report *report, const GPtrArray *group)
{
    const struct finding *first = group->pdata[0];
    g_autoptr(GPtrArray) places = LIST_OF(g_free);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 1; i < group->len; i++) {
        const struct finding *finding = group->pdata[i];
        bool same_setup = first->against && text_equal(first->setup, finding->setup);
        bool only_the_other_differs =
            same_setup && finding->against && text_equal(first->phase, finding->phase);
        g_autofree char *place = only_the_other_differs
                                     ? g_strconcat("against ", finding->against, NULL)
                                     : place_of(report, finding, same_setup);

        if (*place && !g_hash_table_contains(listed, place)) {
            g_hash_table_add(listed, place);
            g_ptr_array_add(places, g_steal_pointer(&place));
        }
    }
    return list_briefly(places, MOST_PLACES);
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

static void add_finding(const struct report *report, const GPtrArray *group)
{
    const struct finding *finding = group->pdata[0];
    g_autofree char *place =
        place_of(report, finding,
                 finding->against && strstr(finding->text, finding->setup ? finding->setup : ""));
    g_autofree char *others = other_places(report, group);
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
    g_autoptr(GPtrArray) groups = group_findings(report, notes);

    FOR_EACH (const GPtrArray, group, groups)
        add_finding(report, group);
}

void report_causes(const struct report *report)
{
    add_findings(report, false);
}

void report_notes(const struct report *report)
{
    add_findings(report, true);
}
