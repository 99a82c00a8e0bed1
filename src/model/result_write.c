#include "base/list.h"
#include "model/result_file.h"

static void set_unless_empty(json_t *object, const char *key, json_t *container)
{
    if (json_object_size(container) || json_array_size(container))
        json_object_set(object, key, container);
}

static void take_unless_empty(json_t *object, const char *key, json_t *container)
{
    set_unless_empty(object, key, container);
    json_decref(container);
}

static json_t *texts_to_json(const GPtrArray *texts)
{
    json_t *array = json_array();

    FOR_EACH (const char, text, texts)
        json_array_append_new(array, json_from_text(text));
    return array;
}

static json_t *counters_to_json(const struct counters *counters)
{
    json_t *object = json_object();

    for (int i = COUNTER_NONE + 1; i < COUNTER_COUNT; i++)
        if (counter_types[i].kind != KIND_GAUGE)
            facts_set_number(object, counter_types[i].name, counters->of[i]);
    return object;
}

/* Even if it is empty, since the file would not open without it. */
static void set_required(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_from_text(text));
}

/* JSON has no infinity, so such a sample is left out, as is such a figure. */
static json_t *figure_to_json(const struct figure *figure)
{
    json_t *object = json_object();
    json_t *samples = json_array();

    facts_set_number(object, "value", figure->value);
    facts_set_number(object, "stddev", figure->stddev);
    facts_set_number(object, "low", figure->low);
    facts_set_number(object, "high", figure->high);
    for (guint i = 0; figure->samples && i < figure->samples->len; i++)
        if (isfinite(g_array_index(figure->samples, double, i)))
            json_array_append_new(samples,
                                  json_from_number(g_array_index(figure->samples, double, i)));
    take_unless_empty(object, "samples", samples);
    if (!figure->samples && figure->given.count) {
        facts_set_number(object, "n", (double)figure->given.count);
        facts_set_number(object, "min", figure->given.min);
        facts_set_number(object, "median", figure->given_median);
        facts_set_number(object, "max", figure->given.max);
    }
    return object;
}

static json_t *histogram_to_json(const struct histogram *histogram)
{
    json_t *starts = json_array();
    json_t *counts = json_array();

    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++) {
        if (!histogram->counts[i])
            continue;
        json_array_append_new(starts, json_integer((json_int_t)histogram_bucket_start(i)));
        json_array_append_new(counts,
                              json_integer((json_int_t)MIN(histogram->counts[i], INT64_MAX / 2)));
    }
    return json_pack("{s:o, s:o}", "from_ns", starts, "counts", counts);
}

/* One column for each counter, which is a fifth of the size of one object for each slice. */
static json_t *slices_to_json(const struct phase *phase)
{
    json_t *object = json_object();
    json_t *rounds = json_array();
    json_t *starts = json_array();

    for (guint i = 0; i < phase->slices->len; i++) {
        json_array_append_new(rounds, json_integer(phase_slice(phase, i)->round));
        json_array_append_new(starts, json_from_number(phase_slice(phase, i)->start_s));
    }
    take_unless_empty(object, "round", rounds);
    take_unless_empty(object, "start_s", starts);
    for (int counter = COUNTER_NONE + 1; counter < COUNTER_COUNT; counter++) {
        g_autoptr(json_t) column = json_array();
        bool any_known = false;

        for (guint i = 0; i < phase->slices->len; i++) {
            double value = phase_slice(phase, i)->counters.of[counter];

            any_known |= is_known(value);
            json_array_append_new(column, json_from_number(value));
        }
        if (any_known)
            json_object_set(object, counter_types[counter].name, column);
    }
    return object;
}

static void set_totals(json_t *object, const struct phase *phase)
{
    struct counters totals = phase->totals;
    double repeats = totals.of[COUNTER_REPEATS];

    if (phase->totals_per_repeat && repeats > 0) {
        counters_scale(&totals, 1, repeats);
        facts_set_number(object, "totals_averaged_over", repeats);
    }
    json_object_set_new(object, "totals", counters_to_json(&totals));
}

static json_t *phase_to_json(const struct phase *phase)
{
    json_t *object = json_object();
    json_t *metrics = json_object();
    json_t *histograms = json_object();

    for (int i = 0; i < METRIC_COUNT; i++)
        if (isfinite(phase->figures[i].value))
            json_object_set_new(metrics, metric_types[i].name, figure_to_json(&phase->figures[i]));
    for (int i = 0; i < OP_KIND_COUNT; i++)
        if (phase->latencies.of[i])
            json_object_set_new(histograms, op_kind_names[i],
                                histogram_to_json(phase->latencies.of[i]));
    set_required(object, "name", phase->name);
    facts_set_text(object, "workload", phase->workload);
    json_object_set(object, "params", phase->params);
    facts_set_text(object, "primary", metric_types[phase->primary].name);
    if (phase->sequential)
        facts_set_flag(object, "sequential", true);
    set_totals(object, phase);
    json_object_set_new(object, "metrics", metrics);
    set_unless_empty(object, "details", phase->details);
    take_unless_empty(object, "warmup", counters_to_json(&phase->warmup));
    take_unless_empty(object, "histograms", histograms);
    take_unless_empty(object, "slices", slices_to_json(phase));
    return object;
}

static json_t *setup_to_json(const struct setup *setup)
{
    json_t *object = json_object();
    json_t *phases = json_array();

    FOR_EACH (const struct phase, phase, setup->phases)
        json_array_append_new(phases, phase_to_json(phase));
    json_object_set_new(object, "name", json_from_text(setup->name));
    facts_set_text(object, "target", setup->target);
    set_unless_empty(object, "varied", setup->varied);
    json_object_set(object, "facts", setup->facts);
    json_object_set_new(object, "phases", phases);
    return object;
}

static json_t *test_to_json(const struct mean_test *test)
{
    json_t *object = json_object();

    facts_set_number(object, "difference", test->difference.estimate);
    facts_set_number(object, "low", test->difference.low);
    facts_set_number(object, "high", test->difference.high);
    facts_set_number(object, "degrees", test->degrees);
    facts_set_number(object, "p", test->p);
    return object;
}

static json_t *comparison_to_json(const struct comparison *comparison)
{
    json_t *object = json_object();

    set_required(object, "phase", comparison->phase);
    facts_set_text(object, "metric", metric_types[comparison->metric].name);
    facts_set_flag(object, "primary", comparison->primary);
    set_required(object, "baseline", comparison->baseline);
    set_required(object, "setup", comparison->setup);
    facts_set_number(object, "ratio", comparison->ratio.estimate);
    facts_set_number(object, "low", comparison->ratio.low);
    facts_set_number(object, "high", comparison->ratio.high);
    facts_set_text(object, "verdict", verdict_names[comparison->verdict]);
    facts_set_number(object, "more_runs", comparison->more_runs);
    take_unless_empty(object, "welch", test_to_json(&comparison->welch));
    take_unless_empty(object, "pooled", test_to_json(&comparison->pooled));
    return object;
}

static json_t *finding_to_json(const struct finding *finding)
{
    json_t *object = json_object();

    set_required(object, "id", finding->id);
    facts_set_text(object, "status", finding_status_names[finding->status]);
    facts_set_text(object, "setup", finding->setup);
    facts_set_text(object, "phase", finding->phase);
    set_required(object, "text", finding->text);
    json_object_set_new(object, "evidence", texts_to_json(finding->evidence));
    facts_set_text(object, "next", finding->next);
    facts_set_text(object, "against", finding->against);
    facts_set_number(object, "gap", finding->gap);
    facts_set_number(object, "share", finding->share);
    facts_set_text(object, "setting", finding->setting);
    facts_set_text(object, "value", finding->value);
    return object;
}

static int append_text(const char *text, size_t length, void *out)
{
    g_string_append_len(out, text, (gssize)length);
    return 0;
}

char *result_to_text(const struct result *result)
{
    g_autoptr(json_t) root = json_pack("{s:i}", "format", RESULT_FORMAT);
    json_t *setups = json_array();
    json_t *comparisons = json_array();
    json_t *findings = json_array();
    GString *text = g_string_new(NULL);

    FOR_EACH (const struct setup, setup, result->setups)
        json_array_append_new(setups, setup_to_json(setup));
    FOR_EACH (const struct comparison, comparison, result->comparisons)
        json_array_append_new(comparisons, comparison_to_json(comparison));
    FOR_EACH (const struct finding, finding, result->findings)
        json_array_append_new(findings, finding_to_json(finding));
    set_unless_empty(root, "run", result->run);
    facts_set_text(root, "label", result->label);
    if (result->partial)
        facts_set_flag(root, "partial", true);
    facts_set_text(root, "stopped_by", result->stopped_by);
    facts_set_text(root, "design", design_names[result->design]);
    facts_set_number(root, "tolerance", result->tolerance);
    if (result->higher_is_better)
        facts_set_flag(root, "higher_is_better", true);
    take_unless_empty(root, "remarks", texts_to_json(result->remarks));
    json_object_set_new(root, "comparisons", comparisons);
    json_object_set_new(root, "findings", findings);
    set_unless_empty(root, "knees", result->knees);
    json_object_set_new(root, "setups", setups);
    json_dump_callback(root, append_text, text, JSON_ENSURE_ASCII);
    g_string_append_c(text, '\n');
    return g_string_free(text, false);
}
