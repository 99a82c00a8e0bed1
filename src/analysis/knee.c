/* In a sweep over numbers, the first value beyond which little more is gained. */
#include "analysis/knee.h"

#include "analysis/analysis.h"
#include "base/list.h"
#include "base/text.h"

#define KNEE_SHARE 0.9

static double swept_value(const struct setup *setup, const char *key)
{
    const char *text = facts_text(setup->varied, key);
    const char *rest;
    uint64_t bytes;
    double number;

    if (text && parse_leading_number(text, &number, &rest) && !*rest)
        return number;
    return text && parse_size(text, &bytes, NULL) ? (double)bytes : NAN;
}

/* The key with the most values, all of them numbers. */
static const char *swept_key(const struct result *result)
{
    const char *best = NULL;
    guint most = SWEEP_FEWEST_STEPS - 1;
    const char *key;
    json_t *value;

    json_object_foreach (((struct setup *)result->setups->pdata[0])->varied, key, value) {
        g_autoptr(GPtrArray) values = LIST_OF(g_free);
        bool numbers = true;

        FOR_EACH (const struct setup, setup, result->setups) {
            numbers &= is_known(swept_value(setup, key));
            if (numbers)
                text_add_once(values, facts_text(setup->varied, key));
        }
        if (numbers && values->len > most) {
            best = key;
            most = values->len;
        }
    }
    return best;
}

/* Whether the two differ in `key` alone. */
static bool on_one_curve(const struct setup *a, const struct setup *b, const char *key)
{
    g_autoptr(GPtrArray) differing = facts_differing(a->varied, b->varied);

    return text_equal(a->target, b->target) &&
           (differing->len == 0 || (differing->len == 1 && text_equal(differing->pdata[0], key)));
}

static int by_x(const void *a, const void *b)
{
    double difference = ((const struct sweep_step *)a)->x - ((const struct sweep_step *)b)->x;

    return (difference > 0) - (difference < 0);
}

GArray *sweep_from(const struct result *result, const struct setup *first, const char *key,
                   const struct phase *like)
{
    GArray *steps = g_array_new(false, false, sizeof(struct sweep_step));

    FOR_EACH (const struct setup, setup, result->setups) {
        const struct phase *phase = setup_find_phase(setup, like->name);

        if (!phase || !on_one_curve(setup, first, key))
            continue;
        if (steps->len == 0 && setup != first)
            break;

        double value = phase_value(phase, like->primary);
        struct sweep_step step = {setup, swept_value(setup, key),
                                  result_higher_is_better(result, like->primary) ? value
                                                                                 : 1 / value};

        g_array_append_val(steps, step);
    }
    g_array_sort(steps, by_x);
    return steps;
}

/* Whether the run had verdicts to give, and found no set-up different in this phase. */
static bool is_all_noise(const struct result *result, const struct phase *phase)
{
    const GPtrArray *comparisons = result_comparisons_of(result, phase->name);

    FOR_EACH (const struct comparison, comparison, comparisons)
        if (comparison->primary && comparison->verdict >= VERDICT_BETTER)
            return false;
    return result->design == DESIGN_INTERLEAVED;
}

static void add_knee(struct result *result, const struct phase *phase, const char *key,
                     const GArray *curve)
{
    const struct sweep_step *steps = &g_array_index(curve, struct sweep_step, 0);
    double best = 0;
    guint knee = 0;

    for (guint i = 0; i < curve->len; i++)
        best = fmax(best, steps[i].merit);
    while (knee + 1 < curve->len && !(steps[knee].merit >= KNEE_SHARE * best))
        knee++;

    json_t *entry = json_object();

    facts_set_text(entry, "phase", phase->name);
    facts_set_text(entry, "key", key);
    facts_set_text(entry, "value", facts_text(steps[knee].setup->varied, key));
    facts_set_text(entry, "setup", steps[knee].setup->name);
    facts_set_number(entry, "share_of_best", steps[knee].merit / best);
    facts_set_text(entry, "place",
                   knee == 0                     ? "first"
                   : is_all_noise(result, phase) ? "unclear"
                   : knee + 1 == curve->len      ? "last"
                                                 : "inside");
    json_array_append_new(result->knees, entry);
}

void add_knees(struct result *result)
{
    const char *key = swept_key(result);

    json_array_clear(result->knees);
    FOR_EACH (const struct setup, setup, result->setups) {
        FOR_EACH (const struct phase, phase, setup->phases) {
            g_autoptr(GArray) curve =
                key && !phase_is_part(phase) ? sweep_from(result, setup, key, phase) : NULL;

            if (curve && curve->len >= SWEEP_FEWEST_STEPS)
                add_knee(result, phase, key, curve);
        }
    }
}
