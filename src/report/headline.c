/* The first sentences of a report: the answer. */
#include "base/list.h"
#include "base/text.h"
#include "report/sections.h"

/* Beyond this, a sentence for each set-up would bury the answer. */
#define MOST_SETUPS_IN_WORDS 3
#define WIDE_GAP 1.25
#define MOST_FIGURES_IN_WORDS 3
#define MOST_PHASES_IN_WORDS 12
#define MOST_KNEES_IN_WORDS 3

static bool any_phase_is(const struct setup *setup, const char *key, const char *value)
{
    FOR_EACH (const struct phase, phase, setup->phases)
        if (text_equal(facts_text(phase->params, key), value))
            return true;
    return false;
}

static void add_figure_words(const struct report *report, const struct phase *phase,
                             GPtrArray *words)
{
    g_autofree char *title = phase_title(report->result, phase);
    struct short_text figure = format_figure(phase, phase->primary);

    if (facts_text(phase->params, "unit"))
        g_ptr_array_add(words, g_strdup_printf("a %s of %s %s", title, figure.text,
                                               facts_text(phase->params, "unit")));
    else if (phase->primary == METRIC_VALUE)
        g_ptr_array_add(words, g_strdup_printf("a mean of %s", figure.text));
    else if (phase->primary == METRIC_REAL_S && facts_text(phase->params, "command"))
        g_ptr_array_add(words, g_strdup_printf("'%s' takes %s",
                                               facts_text(phase->params, "command"), figure.text));
    else if (phase->primary == METRIC_REAL_S)
        g_ptr_array_add(words, g_strdup_printf("%s takes %s", title, figure.text));
    else if (metric_types[phase->primary].judgement == HIGHER_IS_BETTER)
        g_ptr_array_add(words, g_strdup_printf("%s at %s", title, figure.text));
    else if (is_known(phase_value(phase, phase->primary)))
        g_ptr_array_add(words, g_strdup_printf("%s with a %s of %s", title,
                                               metric_types[phase->primary].label, figure.text));
    else
        g_ptr_array_add(words, g_strdup_printf("%s with no %s to give", title,
                                               metric_types[phase->primary].label));
}

static void lead_alone(const struct report *report)
{
    const struct setup *setup = report->baseline;
    const char *fs = facts_text(setup->facts, "fs.type");
    const char *device = facts_text(setup->facts, "device.name");
    g_autoptr(GPtrArray) words = LIST_OF(g_free);
    g_autoptr(GString) subject = g_string_new(setup->name);
    const struct phase *deep_reads = setup_find_phase(setup, "randread-q32");

    FOR_EACH (const struct phase, phase, setup->phases)
        if (!phase_is_part(phase) && words->len < MOST_FIGURES_IN_WORDS)
            add_figure_words(report,
                             deep_reads && text_equal(phase->name, "randread") ? deep_reads : phase,
                             words);
    if (words->len == MOST_FIGURES_IN_WORDS && text_equal(words->pdata[1], words->pdata[2]))
        g_ptr_array_remove_index(words, 2);
    if (any_phase_is(setup, "engine", "null"))
        g_string_assign(subject, "The null engine, which does no I/O");
    else if (fs)
        g_string_append_printf(subject, " (%s%s%s)", fs, device ? " on " : "",
                               device ? device : "");

    g_autofree char *list = text_join(words, "and");

    document_add(report->document, BLOCK_LEAD, "%s: %s.", subject->str, list);
}

static GPtrArray *phases_with(const struct report *report, const struct setup *setup,
                              enum verdict verdict)
{
    GPtrArray *names = g_ptr_array_new();

    FOR_EACH (const struct comparison, comparison, report->result->comparisons)
        if (comparison->primary && comparison->verdict == verdict &&
            text_equal(comparison->setup, setup->name))
            g_ptr_array_add(names, comparison->phase);
    return names;
}

/* "is slower than A at read; faster at write; and no different at fsync". */
static void append_verdicts(const struct report *report, const struct setup *setup, GString *text)
{
    static const struct {
        enum verdict verdict;
        const char *of_speed;
        const char *of_value;
        const char *link;
    } clauses[] = {
        {VERDICT_WORSE, "slower", "worse", "than"},
        {VERDICT_BETTER, "faster", "better", "than"},
        {VERDICT_SAME, "no different", "no different", "from"},
        {VERDICT_UNDECIDED, "not clearly different", "not clearly different", "from"},
    };
    const GPtrArray *all = report->baseline->phases;
    const struct phase *first = all->len ? all->pdata[0] : NULL;
    bool of_values = first && first->primary == METRIC_VALUE;
    bool needs_no_name =
        first && all->len == 1 &&
        (of_values || facts_text(first->params, "command") || text_equal(first->name, "command") ||
         !setup_find_phase(setup, first->name));
    bool started = false;

    g_string_append(text, setup->name);
    for (size_t i = 0; i < G_N_ELEMENTS(clauses); i++) {
        g_autoptr(GPtrArray) phases = phases_with(report, setup, clauses[i].verdict);
        g_autofree char *list = list_briefly(phases, MOST_PHASES_IN_WORDS);
        const char *word = of_values ? clauses[i].of_value : clauses[i].of_speed;

        if (phases->len == 0)
            continue;
        if (started)
            g_string_append_printf(text, "; %s", word);
        else
            g_string_append_printf(text, " is %s %s %s", word, clauses[i].link,
                                   report->baseline->name);
        if (!needs_no_name)
            g_string_append_printf(text, " at %s", list);
        started = true;
    }
    if (!started)
        g_string_append_printf(text, " has no phase in common with %s", report->baseline->name);
    g_string_append(text, ".");
}

/* A cost that the speed does not show. */
static void append_cpu(const struct report *report, const struct setup *setup, GString *text)
{
    for (enum verdict verdict = VERDICT_BETTER; verdict <= VERDICT_WORSE; verdict++) {
        g_autoptr(GPtrArray) phases = LIST_OF(g_free);
        g_autoptr(GPtrArray) told = phases_with(report, setup, verdict);

        FOR_EACH (const struct comparison, comparison, report->result->comparisons)
            if (metric_types[comparison->metric].numerator == COUNTER_CPU_NS &&
                comparison->verdict == verdict && text_equal(comparison->setup, setup->name) &&
                !g_ptr_array_find_with_equal_func(told, comparison->phase, g_str_equal, NULL))
                text_add_once(phases, comparison->phase);

        g_autofree char *list = list_briefly(phases, MOST_PHASES_IN_WORDS);

        if (phases->len)
            g_string_append_printf(text, " It takes %s CPU at %s.",
                                   verdict == VERDICT_WORSE ? "more" : "less", list);
    }
}

/* With one run a side even a wide gap is undecided. Returns those gaps in words. */
static char *list_hints(const struct report *report, const struct setup *setup)
{
    static const char *const words[] = {"is slower", "is faster", "takes more CPU",
                                        "takes less CPU"};
    g_autoptr(GPtrArray) hints = LIST_OF(g_free);

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        g_autoptr(GPtrArray) phases = g_ptr_array_new();

        FOR_EACH (const struct comparison, comparison, report->result->comparisons) {
            bool is_higher_better = result_higher_is_better(report->result, comparison->metric);
            double gain = log(comparison->ratio.estimate) * (is_higher_better ? 1 : -1);

            if (text_equal(comparison->setup, setup->name) && comparison->metric != METRIC_VALUE &&
                !is_known(comparison->pooled.p) && (i % 2 ? gain : -gain) > log(WIDE_GAP) &&
                (i < 2 ? comparison->primary : comparison->metric == METRIC_CPU_NS_PER_BYTE))
                g_ptr_array_add(phases, comparison->phase);
        }

        g_autofree char *list = list_briefly(phases, MOST_PHASES_IN_WORDS);

        if (phases->len)
            g_ptr_array_add(hints, g_strdup_printf("%s at %s", words[i], list));
    }

    return text_join(hints, "and");
}

static bool has_one_run_a_side(const struct report *report, const struct setup *setup)
{
    FOR_EACH (const struct comparison, comparison, report->result->comparisons)
        if (text_equal(comparison->setup, setup->name) &&
            (is_known(comparison->pooled.p) || comparison->verdict != VERDICT_UNDECIDED))
            return false;
    return report->result->design != DESIGN_INTERLEAVED;
}

static void append_answer(const struct report *report, const struct setup *setup, GString *text)
{
    g_autofree char *hints = list_hints(report, setup);

    if (*hints && has_one_run_a_side(report, setup)) {
        g_string_append_printf(
            text, "One run a side proves nothing, but suggests that %s %s, against %s.",
            setup->name, hints, report->baseline->name);
        return;
    }
    append_verdicts(report, setup, text);
    append_cpu(report, setup, text);
    if (*hints && result_has_pastes(report->result))
        g_string_append_printf(text, " One run a side gives no interval, but suggests that it %s.",
                               hints);
}

static void lead_with_verdicts(const struct report *report)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 1; i < report_compared_count(report); i++) {
        g_string_append(text, i > 1 ? " " : "");
        append_answer(report, report->result->setups->pdata[i], text);
    }
    document_add(report->document, BLOCK_LEAD, "%s", text->str);
}

static void lead_with_counts(const struct report *report)
{
    unsigned counts[VERDICT_COUNT] = {0};

    FOR_EACH (const struct comparison, comparison, report->result->comparisons)
        counts[comparison->verdict] += comparison->primary;
    document_add(report->document, BLOCK_LEAD,
                 "Against %s: %u better, %u worse, %u the same and %u undecided.",
                 report->baseline->name, counts[VERDICT_BETTER], counts[VERDICT_WORSE],
                 counts[VERDICT_SAME], counts[VERDICT_UNDECIDED]);
}

/* Gives its set-up too. NULL if the result lacks it. */
static const struct phase *phase_at_knee(const struct report *report, const json_t *knee,
                                         const struct setup **setup)
{
    *setup = result_find_setup(report->result, facts_text(knee, "setup"));
    return *setup ? setup_find_phase(*setup, facts_text(knee, "phase")) : NULL;
}

static void append_knee(const struct report *report, const json_t *knee, const json_t *before,
                        GString *text)
{
    const struct setup *setup;
    const struct phase *phase = phase_at_knee(report, knee, &setup);
    const char *place = facts_text(knee, "place");

    if (!phase)
        return;
    if (text->len && text_equal(phase->name, facts_text(before, "phase")) &&
        text_equal(place, facts_text(before, "place"))) {
        if (!text_equal(place, "unclear"))
            g_string_append_printf(text, " Likewise at %s, with %s.", setup->name,
                                   format_figure(phase, phase->primary).text);
        return;
    }
    g_string_append_printf(text, "%s%s ", text->len ? " " : "", phase->name);
    if (text_equal(place, "unclear"))
        g_string_append(text, "has no clear knee: no value is clearly different from the first.");
    else if (text_equal(place, "last"))
        g_string_append_printf(text, "has no knee in this range: it still gains at %s, with %s.",
                               setup->name, format_figure(phase, phase->primary).text);
    else if (text_equal(place, "first"))
        g_string_append_printf(
            text, "has its knee at or below %s: larger values gain little or nothing on its %s.",
            setup->name, format_figure(phase, phase->primary).text);
    else
        g_string_append_printf(text, "has its knee at %s, with %s, %.0f%% of the best.",
                               setup->name, format_figure(phase, phase->primary).text,
                               100 * facts_number(knee, "share_of_best"));
}

static const char *knee_in_brief(const char *place)
{
    if (text_equal(place, "unclear"))
        return "unclear";
    if (text_equal(place, "last"))
        return "still gains at";
    return text_equal(place, "first") ? "at or below" : "at";
}

static void lead_with_knee_table(const struct report *report)
{
    const json_t *knees = report->result->knees;
    unsigned inside = 0;

    for (size_t i = 0; i < json_array_size(knees); i++)
        inside += text_equal(facts_text(json_array_get(knees, i), "place"), "inside");
    document_add(report->document, BLOCK_LEAD, "%u of the %zu sweeps %s a knee in this range.",
                 inside, json_array_size(knees), inside == 1 ? "has" : "have");

    struct block *table = document_add_table(report->document, "lflr");

    table_add_row(table, "", "knee", "", "with", NULL);
    for (size_t i = 0; i < json_array_size(knees); i++) {
        const json_t *knee = json_array_get(knees, i);
        const struct setup *setup;
        const struct phase *phase = phase_at_knee(report, knee, &setup);

        if (phase)
            table_add_row(table, phase->name, knee_in_brief(facts_text(knee, "place")), setup->name,
                          format_figure(phase, phase->primary).text, NULL);
    }
}

void report_headline(const struct report *report)
{
    const struct result *result = report->result;
    g_autoptr(GString) knees = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(result->knees); i++)
        append_knee(report, json_array_get(result->knees, i),
                    i ? json_array_get(result->knees, i - 1) : NULL, knees);
    if (json_array_size(result->knees) > MOST_KNEES_IN_WORDS)
        lead_with_knee_table(report);
    else if (knees->len)
        document_add(report->document, BLOCK_LEAD, "%s", knees->str);
    else if (result->setups->len == 1)
        lead_alone(report);
    else if (result->setups->len <= MOST_SETUPS_IN_WORDS)
        lead_with_verdicts(report);
    else
        lead_with_counts(report);
}
