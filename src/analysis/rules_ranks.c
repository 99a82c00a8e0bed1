#include "analysis/rule.h"
#include "base/text.h"

#define SLOW_SHARE 0.7

static struct short_text format_pace(const struct phase *phase, double per_s)
{
    if (is_known(phase->totals.of[COUNTER_REPEATS]))
        return format_ns(1e9 / per_s);
    return format_value(per_s, UNIT_OPS_PER_S);
}

static bool slow_ranks(const struct subject *subject, struct finding *finding)
{
    const json_t *ranks = json_object_get(subject->phase->details, "ranks");
    double count = facts_number(subject->phase->params, "ranks");
    double total = count * facts_number(ranks, "mean_per_s");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    double least_share = 1;
    const char *name;
    json_t *value;

    json_object_foreach (json_object_get(ranks, "slowest_per_s"), name, value) {
        double own = json_number_value(value);
        double others = (total - own) / (count - 1);

        if (!(count > 1 && own < SLOW_SHARE * others))
            continue;
        least_share = fmin(least_share, own / others);
        g_ptr_array_add(names, (char *)name);
        finding_add_evidence(finding, "%s: %s, against %s for the average of the others", name,
                             format_pace(subject->phase, own).text,
                             format_pace(subject->phase, others).text);
    }

    if (names->len == json_object_size(json_object_get(ranks, "slowest_per_s")))
        g_ptr_array_add(names, "perhaps more");

    g_autofree char *list = text_join(names, "and");

    finding_set_text(finding,
                     "Of %.0f ranks, %s fell behind, to as little as %.0f%% of the others' pace.",
                     count, list, 100 * least_share);
    return finding->evidence->len > 0;
}

const struct rule rule_slow_ranks = {"slow-ranks", FOR_EACH_PHASE, slow_ranks};
