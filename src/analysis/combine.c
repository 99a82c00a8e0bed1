#include "analysis/combine.h"

#include "analysis/loads.h"
#include "base/list.h"
#include "base/text.h"
#include "model/profile.h"
#include "model/record.h"

#define RUN_IDS "run_ids"
#define VARIOUS "various"

/* A key on which the runs disagree says so. */
static void merge_facts(json_t *into, json_t *from)
{
    g_autoptr(GPtrArray) differing = facts_differing(from, into);

    json_object_update_missing(into, from);
    FOR_EACH (const char, key, differing)
        facts_set_text(into, key, VARIOUS);
}

static void note_once(struct result *result, const struct setup *side, const char *id,
                      const char *text)
{
    FOR_EACH (const struct finding, finding, result->findings)
        if (text_equal(finding->id, id) && text_equal(finding->setup, side->name))
            return;
    result_add_finding(result, id, FINDING_NOTE, side->name, NULL)->text = g_strdup(text);
}

/* As when a run was saved in the wrong directory. A device's name may change with each boot. */
static void note_stranger(struct result *result, const struct setup *side, const json_t *facts,
                          const char *file_name)
{
    static const char *const keys[] = {"target.kind", "fs.type", "device.model", "ata.model",
                                       "kernel.release"};

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *own = facts_text(facts, keys[i]);
        const char *usual = facts_text(side->facts, keys[i]);

        if (!own || !usual || text_equal(own, usual))
            continue;

        g_autofree char *text = g_strdup_printf(
            "%s has %s %s and the runs before it have %s, but all count as repeats.", file_name,
            keys[i], own, usual);

        note_once(result, side, "not-like-for-like", text);
    }
}

/* Slices of one run say little about the next run, so a run gives one sample. */
static void add_samples(struct figure *into, const struct figure *from, enum design design)
{
    if (from->given.count && !figure_count(into)) {
        figure_set_summary(into, from->given, from->given_median);
        return;
    }
    if (into->given.count && !into->samples)
        figure_add_sample(into, into->given.mean);
    if (!from->samples || (design != DESIGN_RUNS && design != DESIGN_NUMBERS)) {
        figure_add_sample(into, from->value);
        return;
    }
    for (guint i = 0; i < from->samples->len; i++)
        figure_add_sample(into, g_array_index(from->samples, double, i));
}

static bool has_figures(const struct phase *phase)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (is_known(phase_value(phase, metric)) || phase->figures[metric].samples)
            return true;
    return false;
}

/* A sum over some of the runs would be divided by the work of all, so it is unknown. */
static void add_totals(struct counters *into, const struct counters *from)
{
    const struct counters before = *into;

    counters_merge(into, from);
    for (enum counter i = 0; i < COUNTER_COUNT; i++) {
        /* A run that has a CPU time and no interrupt time had too little to count. */
        enum counter needed = i == COUNTER_INTERRUPT_CPU_NS ? COUNTER_CPU_NS : i;

        if (counter_types[i].kind == KIND_SUM && !is_known(before.of[needed] + from->of[needed]))
            into->of[i] = NAN;
    }
}

static void add_phase(struct setup *side, const char *name, const struct phase *from,
                      enum design design)
{
    struct phase *phase = loads_phase_for(side, name, from);

    if (has_figures(phase)) {
        add_totals(&phase->totals, &from->totals);
    } else {
        phase->workload = g_strdup(from->workload);
        phase->primary = from->primary;
        phase->totals_per_repeat = from->totals_per_repeat;
        counters_merge(&phase->totals, &from->totals);
        if (phase_is_pasted(from))
            json_object_update_missing(phase->details, from->details);
    }
    merge_facts(phase->params, from->params);
    counters_merge(&phase->warmup, &from->warmup);
    phase_add_sightings(phase, from->details);
    if (phase_profile(from))
        profile_add_run(phase, phase_profile(from));
    latencies_merge(&phase->latencies, &from->latencies);
    for (int i = 0; i < METRIC_COUNT; i++)
        add_samples(&phase->figures[i], &from->figures[i], design);
}

/* Remembers the run's id in the result, by side. */
static bool is_new_to(struct result *result, const struct setup *side, const char *id)
{
    json_t *by_side = json_object_get(result->run, RUN_IDS);

    if (!by_side)
        json_object_set_new(result->run, RUN_IDS, by_side = json_object());

    json_t *ids = json_object_get(by_side, side->name);

    if (!ids)
        json_object_set_new(by_side, side->name, ids = json_array());
    for (size_t i = 0; i < json_array_size(ids); i++)
        if (text_equal(json_string_value(json_array_get(ids, i)), id))
            return false;
    json_array_append_new(ids, json_string(id));
    return true;
}

static void carry_what_was_read(struct result *result, const struct setup *side,
                                const struct result *run)
{
    if (!result_has_pastes(result))
        json_object_set_new(result->run, RECOGNISED, json_array());
    json_array_extend(json_object_get(result->run, RECOGNISED),
                      json_object_get(run->run, RECOGNISED));
    FOR_EACH (const char, remark, run->remarks)
        g_ptr_array_add(result->remarks, g_strdup(remark));
    FOR_EACH (const struct finding, finding, run->findings)
        if (text_equal(finding->id, "duplicate-sample") && !finding->phase)
            note_once(result, side, finding->id, finding->text);
}

/* The only one of `setup` that has the load of `phase`, or NULL. */
static const struct phase *with_same_load(const struct setup *setup, const struct phase *phase)
{
    const struct phase *found = NULL;

    FOR_EACH (const struct phase, other, setup->phases) {
        if (!phase_is_pasted(other) || !json_object_size(other->params) ||
            !text_equal(other->workload, phase->workload) ||
            !json_equal(other->params, phase->params) ||
            !text_equal(strchr(other->name, '/'), strchr(phase->name, '/')))
            continue;
        if (found)
            return NULL;
        found = other;
    }
    return found;
}

/* A pasted phase is named by what else its file holds, so it is matched by its load first. */
static char *name_by_load(const struct setup *baseline, const struct setup *setup,
                          const struct phase *phase)
{
    const struct phase *twin = with_same_load(baseline, phase);
    const struct phase *namesake = setup_find_phase(baseline, phase->name);

    if (twin && with_same_load(setup, twin))
        return g_strdup(loads_given_name(twin));
    if (namesake && with_same_load(setup, namesake) && with_same_load(baseline, namesake))
        return g_strconcat(phase->name, "-other", NULL);
    return g_strdup(phase->name);
}

void combine_add_run(struct result *result, struct setup *side, const struct result *run,
                     const char *file_name)
{
    const char *id = facts_text(run->run, "id");

    if (id && !is_new_to(result, side, id)) {
        g_autofree char *text = g_strdup_printf(
            "%s is a copy of another of its runs, and was counted once.", file_name);

        note_once(result, side, "duplicate-sample", text);
        return;
    }
    if (run->partial)
        g_ptr_array_add(
            result->remarks,
            g_strdup_printf(
                "%s is partial: it holds only what was measured before its run was stopped.",
                file_name));
    if (result_has_pastes(run))
        carry_what_was_read(result, side, run);
    FOR_EACH (const struct setup, setup, run->setups) {
        if (run->setups->len == 1)
            note_stranger(result, side, setup->facts, file_name);
        merge_facts(side->facts, setup->facts);
        if (!side->target)
            side->target = g_strdup(setup->target);
        FOR_EACH (const struct phase, phase, setup->phases) {
            /* A saved comparison or sweep is matched with another set-up by set-up. */
            g_autofree char *name = run->setups->len > 1
                                        ? g_strdup_printf("%s (%s)", phase->name, setup->name)
                                    : phase_is_pasted(phase) && side != result->setups->pdata[0]
                                        ? name_by_load(result->setups->pdata[0], setup, phase)
                                        : g_strdup(phase->name);

            if (has_figures(phase))
                add_phase(side, name, phase, run->design);
        }
    }
}

static void note_what_varies(struct result *result, const struct setup *side,
                             const struct phase *phase)
{
    const char *key;
    json_t *value;

    json_object_foreach (phase->params, key, value) {
        if (text_equal(json_string_value(value), VARIOUS)) {
            finding_set_text(result_add_finding(result, "not-like-for-like", FINDING_NOTE,
                                                side->name, phase->name),
                             "Its runs do not all have the same %s.", key);
            return;
        }
    }
}

/* `phase` is the baseline's. */
static void agree_on_primary(struct result *result, struct phase *phase)
{
    const struct setup *baseline = result->setups->pdata[0];

    /* The second pass hands on what the first gathered in the baseline. */
    for (int pass = 0; pass < 2; pass++) {
        FOR_EACH (const struct setup, setup, result->setups) {
            struct phase *other = setup_counterpart(setup, baseline, phase);

            if (!other || !is_known(phase_value(phase, METRIC_BYTES_PER_S) +
                                    phase_value(other, METRIC_BYTES_PER_S)))
                continue;
            phase->primary =
                metric_across_sizes(phase->primary, phases_differ_in_size(phase, other));
            other->primary =
                metric_across_sizes(other->primary, phase->primary == METRIC_BYTES_PER_S);
        }
    }
}

void combine_finish(struct result *result)
{
    const struct setup *baseline = result->setups->pdata[0];

    loads_name_apart(result);
    FOR_EACH (struct setup, setup, result->setups) {
        FOR_EACH (struct phase, phase, setup->phases) {
            note_what_varies(result, setup, phase);
            for (int i = 0; i < METRIC_COUNT; i++)
                figure_average(&phase->figures[i]);
        }
    }
    FOR_EACH (struct phase, phase, baseline->phases)
        agree_on_primary(result, phase);
}
