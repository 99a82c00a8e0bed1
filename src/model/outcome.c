#include "model/outcome.h"

#include "base/list.h"
#include "base/text.h"
#include "model/trace.h"

const char *const op_kind_names[OP_KIND_COUNT] = {"read",   "write",  "fsync", "rewrite", "trim",
                                                  "create", "append", "stat",  "delete"};

struct histogram *latencies_for(struct latencies *latencies, enum op_kind kind)
{
    if (!latencies->of[kind])
        latencies->of[kind] = g_new0(struct histogram, 1);
    return latencies->of[kind];
}

void latencies_merge(struct latencies *into, const struct latencies *from)
{
    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++)
        if (from->of[kind] && histogram_count(from->of[kind]))
            histogram_merge(latencies_for(into, kind), from->of[kind]);
}

void latencies_clear(struct latencies *latencies)
{
    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++)
        g_clear_pointer(&latencies->of[kind], g_free);
}

void latencies_to_counters(const struct latencies *latencies, struct counters *counters)
{
    g_autofree struct histogram *all = NULL;

    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++) {
        if (latencies->of[kind] && all)
            histogram_merge(all, latencies->of[kind]);
        else if (latencies->of[kind])
            all = g_memdup2(latencies->of[kind], sizeof *all);
    }
    if (!all)
        return;
    counters->of[COUNTER_LATENCY_P50_NS] = histogram_quantile(all, 0.5);
    counters->of[COUNTER_LATENCY_P99_NS] = histogram_quantile(all, 0.99);
    counters->of[COUNTER_LATENCY_P999_NS] = histogram_quantile(all, 0.999);
}

void reading_add_point(struct reading *reading, double x, double y)
{
    if (isfinite(y))
        g_array_append_vals(reading->points, &(struct point){x, y}, 1);
}

static void reading_free(struct reading *reading)
{
    g_array_unref(reading->points);
    json_decref(reading->seen);
    g_clear_pointer(&reading->trace, trace_unref);
    latencies_clear(&reading->latencies);
    g_free(reading);
}

void outcome_init(struct outcome *outcome)
{
    outcome->readings = LIST_OF(reading_free);
    outcome_part(outcome, NULL);
}

void outcome_clear(struct outcome *outcome)
{
    g_clear_pointer(&outcome->readings, g_ptr_array_unref);
}

struct reading *outcome_part(struct outcome *outcome, const char *part)
{
    FOR_EACH (struct reading, reading, outcome->readings)
        if (text_equal(reading->part, part))
            return reading;

    struct reading *added = g_new0(struct reading, 1);

    added->part = part;
    added->points = g_array_new(false, false, sizeof(struct point));
    added->primary = METRIC_COUNT;
    added->counters = counters_unknown();
    g_ptr_array_add(outcome->readings, added);
    return added;
}
