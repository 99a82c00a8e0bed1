/* Where the time went: by the counters for the widest gap, and by the profile if there is one. */
#include "analysis/gap.h"
#include "base/list.h"
#include "base/text.h"
#include "model/profile.h"
#include "report/panel.h"

#include <string.h>

#define FUNCTIONS_SHOWN 8
#define SOURCES_SHOWN 5
#define SEEN_SHARE 0.5
#define CPU_PARTS 3

static const char *const parts[] = {"user", "kernel", "interrupt", "queue", "device", "elsewhere"};

static void add_stack(struct chart *chart, const char *name, const char *state, const json_t *split,
                      unsigned first, unsigned end)
{
    g_autofree char *row = g_strdup_printf("%s%s%s", name, *name ? ": " : "", state);
    double filled = 0;

    for (unsigned i = first; i < end; i++) {
        double ns = facts_number(split, parts[i]);

        if (!(ns > 0))
            continue;
        chart_add_span(chart, parts[i], chart->series->len, filled, ns)->colour = i;
        filled += ns;
    }
    if (filled > 0)
        chart_add_series(chart, row)->note = g_strdup(format_ns(filled).text);
}

/* The CPU works while a request waits, so each has a row of its own. */
static void add_split_chart(const struct report *report, const struct panel *panel)
{
    struct chart *chart = chart_new(CHART_STACKS, "%s", panel->title);
    bool by_repeat = unit_of_work(panel->phases[0], panel->phases[0]) == COUNTER_REPEATS;

    axis_set(&chart->x, by_repeat ? "time per repeat" : "time per op", UNIT_NS, SCALE_EXTENT);
    for (guint i = 0; i < panel->count; i++) {
        const char *name = report->result->setups->len > 1 ? panel->setups[i]->name : "";
        const json_t *split = json_object_get(panel->phases[i]->details, "time_per_op_ns");

        add_stack(chart, name, "CPU", split, 0, CPU_PARTS);
        add_stack(chart, name, "waiting", split, CPU_PARTS, G_N_ELEMENTS(parts));
    }
    document_add_chart(report->document, chart);
}

static void add_split(struct block *table, const char *title, const struct phase *phase)
{
    const json_t *split = json_object_get(phase->details, "time_per_op_ns");

    if (!split)
        return;
    table_add_row(table, title, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        table_add_cell(table, TONE_PLAIN, format_ns(facts_number(split, parts[i])).text);
}

/* Of all set-ups, or of the two sides of `gap`. */
static void add_time_split(const struct report *report, const struct phase *like,
                           const struct finding *gap)
{
    struct block *table = document_add_table(report->document, "lrrrrrr");
    g_autofree char *heading = g_strconcat("time per op: ", like->name, NULL);

    table_add_row(table, heading, parts[0], parts[1], "irq", parts[3], parts[4], "other", NULL);
    FOR_EACH (const struct setup, setup, report->result->setups) {
        const struct phase *phase = setup_counterpart(setup, report->baseline, like);

        if (phase &&
            (!gap || text_equal(setup->name, gap->setup) || text_equal(setup->name, gap->against)))
            add_split(table, setup->name, phase);
    }
}

/* The names in `sizes`, largest first. */
static GPtrArray *largest(json_t *sizes, size_t count)
{
    g_autoptr(json_t) kept = json_copy(sizes);
    GPtrArray *names = LIST_OF(g_free);
    const char *name;
    json_t *value;

    facts_keep_largest(kept, count);
    json_object_foreach (kept, name, value)
        g_ptr_array_add(names, g_strdup(name));
    return names;
}

static void add_changes(const struct report *report, struct block *table, json_t *changes,
                        double scale)
{
    g_autoptr(json_t) sizes = json_object();
    const char *name;
    json_t *change;

    json_object_foreach (changes, name, change)
        if (!facts_flag(change, "in_a_callee"))
            facts_set_number(
                sizes, name,
                fabs(facts_number(change, "setup_ns") - facts_number(change, "baseline_ns")));

    g_autoptr(GPtrArray) names = largest(sizes, report->verbose ? SIZE_MAX : FUNCTIONS_SHOWN);

    FOR_EACH (const char, shown, names) {
        change = json_object_get(changes, shown);

        g_autofree char *interval =
            g_strdup_printf("[%s, %s]", format_ns(scale * facts_number(change, "low")).text,
                            format_ns(scale * facts_number(change, "high")).text);

        table_add_row(table, shown, format_ns(scale * facts_number(change, "baseline_ns")).text,
                      format_ns(scale * facts_number(change, "setup_ns")).text, NULL);
        table_add_cell(table, facts_number(change, "low") > 0 ? TONE_BAD : TONE_GOOD, interval);
    }
}

static void add_profile_changes(const struct report *report, const struct setup *setup,
                                const struct phase *phase, json_t *changes)
{
    static const char *const groups[][2] = {{"layers", "layer"},
                                            {"functions", "function, with its callees"}};
    bool by_bytes = text_equal(facts_text(changes, "per"), "bytes");
    bool any = json_object_size(json_object_get(changes, "layers")) +
               json_object_size(json_object_get(changes, "functions"));

    document_add(
        report->document, BLOCK_PARAGRAPH,
        any ? "Profile of %s: CPU per %s on %s and on %s, where it really differs."
            : "Profile of %s: CPU per %s differs in no layer or function between %s and %s.",
        phase->name, by_bytes ? "MiB" : "operation", report->baseline->name, setup->name);
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        struct block *table = document_add_table(report->document, "lrrf");

        table_add_row(table, groups[i][1], "before", "after", "change (95%)", NULL);
        add_changes(report, table, json_object_get(changes, groups[i][0]),
                    by_bytes ? (double)MIB : 1);
    }
}

double profile_work(const json_t *sum)
{
    const json_t *counters = json_object_get(sum, "counters");

    return is_known(facts_number(counters, "ops")) ? facts_number(counters, "ops")
                                                   : facts_number(counters, "repeats");
}

/* The time of each stack's innermost function. */
static json_t *own_times(json_t *stacks)
{
    json_t *own = json_object();
    const char *stack;
    json_t *ns;

    json_object_foreach (stacks, stack, ns)
        facts_add(own, strrchr(stack, ';') ? strrchr(stack, ';') + 1 : stack,
                  json_number_value(ns));
    return own;
}

static void add_largest(const struct report *report, const char *heading, const char *phase,
                        json_t *times, double work)
{
    struct block *table = document_add_table(report->document, "lr");
    g_autoptr(GPtrArray) names = largest(times, FUNCTIONS_SHOWN);
    g_autofree char *title = g_strdup_printf("%s in %s", heading, phase);

    table_add_row(table, title, "CPU per op", NULL);
    FOR_EACH (const char, name, names)
        table_add_row(table, name, format_ns(facts_number(times, name) / work).text, NULL);
}

static void add_sources(struct block *table, const char *setup, json_t *profile, const json_t *sum)
{
    json_t *sources = json_object_get(profile, "interrupts");
    g_autoptr(GPtrArray) names = largest(sources, SOURCES_SHOWN);
    double seconds = facts_number(json_object_get(sum, "counters"), "seconds");

    FOR_EACH (const char, name, names)
        if (facts_number(sources, name) >= 10 * seconds)
            table_add_row(
                table, name, setup,
                format_value(facts_number(sources, name) / profile_work(sum), UNIT_COUNT).text,
                format_value(facts_number(sources, name) / seconds, UNIT_OPS_PER_S).text, NULL);
}

static void add_blind_spot(const struct report *report, const struct setup *setup,
                           const struct phase *phase)
{
    g_autoptr(json_t) sum = profile_sum(phase_profile(phase));
    double sampled_ns = 0;
    const char *layer;
    json_t *ns;

    json_object_foreach (json_object_get(sum, "layers"), layer, ns)
        sampled_ns += json_number_value(ns);
    if (phase_profile(phase) && sampled_ns < SEEN_SHARE * phase->totals.of[COUNTER_CPU_NS])
        document_add(report->document, BLOCK_PARAGRAPH,
                     "The samples hold only %.0f%% of %s's CPU time in %s. They miss what runs "
                     "with interrupts off.",
                     100 * sampled_ns / phase->totals.of[COUNTER_CPU_NS], setup->name, phase->name);
}

static void add_profile(const struct report *report, const struct phase *like)
{
    bool alone = report->result->setups->len == 1;

    FOR_EACH (const struct setup, setup, report->result->setups) {
        const struct phase *phase = setup_counterpart(setup, report->baseline, like);
        json_t *changes = phase ? json_object_get(phase->details, "profile_changes") : NULL;

        if (changes)
            add_profile_changes(report, setup, phase, changes);
        if (phase)
            add_blind_spot(report, setup, phase);
    }
    if (alone) {
        g_autoptr(json_t) sum = profile_sum(phase_profile(like));
        g_autoptr(json_t) own = own_times(json_object_get(phase_profile(like), "stacks"));

        add_largest(report, "layer", like->name, json_object_get(sum, "layers"), profile_work(sum));
        add_largest(report, "function alone", like->name, own, profile_work(sum));
    }

    struct block *table = document_add_table(report->document, "llrr");

    table_add_row(table, "interrupts", "", "per op", "per second", NULL);
    FOR_EACH (const struct setup, setup, report->result->setups) {
        const struct phase *phase = setup_counterpart(setup, report->baseline, like);
        json_t *profile = phase ? phase_profile(phase) : NULL;
        g_autoptr(json_t) sum = profile_sum(profile);

        if (profile)
            add_sources(table, alone ? "" : setup->name, profile, sum);
    }
}

/* By default only for the first gap, which is the widest that has a cause. */
void report_time(const struct report *report)
{
    const struct finding *first = NULL;

    FOR_EACH (const struct finding, finding, report->result->findings)
        first = !first && finding->against ? finding : first;
    FOR_EACH (const struct phase, phase, report->baseline->phases) {
        bool is_first =
            first && (text_equal(first->phase, phase->name) || report->baseline->phases->len == 1);

        if (is_first || (report_is_full(report) && !phase_is_part(phase)))
            add_time_split(report, phase, report_is_full(report) ? NULL : first);
        if (phase_profile(phase) && !report->page)
            add_profile(report, phase);
    }
}

void report_time_charts(const struct report *report)
{
    for_each_panel(report, add_split_chart);
}

void report_profiles(const struct report *report)
{
    FOR_EACH (const struct phase, phase, report->baseline->phases) {
        if (phase_profile(phase)) {
            report_flames(report, phase);
            add_profile(report, phase);
        }
    }
}
