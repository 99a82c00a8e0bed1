#include "base/text.h"
#include "model/result_file.h"

#define MOST_SETUPS 4096
/* Each of fio's 4096 jobs may be a phase and a part of it. */
#define MOST_PHASES 16384
#define MOST_SLICES 1000000

/* The position of `name` in `names`, or `otherwise`. */
static int index_of(const char *name, const char *const *names, int count, int otherwise)
{
    for (int i = 0; i < count; i++)
        if (text_equal(name, names[i]))
            return i;
    return otherwise;
}

static double number_at(const json_t *array, size_t index)
{
    const json_t *value = json_array_get(array, index);

    return json_is_number(value) ? json_number_value(value) : NAN;
}

static void read_texts(const json_t *array, GPtrArray *texts)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            g_ptr_array_add(texts, g_strdup(json_string_value(json_array_get(array, i))));
}

static void read_counters(const json_t *object, struct counters *counters)
{
    for (int i = COUNTER_NONE + 1; i < COUNTER_COUNT; i++)
        counters->of[i] = facts_number(object, counter_types[i].name);
}

static bool read_figure(const json_t *object, const char *name, struct figure *figure,
                        GError **error)
{
    const json_t *samples = json_object_get(object, "samples");

    figure->value = facts_number(object, "value");
    figure->stddev = facts_number(object, "stddev");
    figure->low = facts_number(object, "low");
    figure->high = facts_number(object, "high");
    if (!is_known(figure->value))
        return refuse(error, "metric %s has no number as its \"value\"", name);
    if (facts_number(object, "n") >= 1 && facts_number(object, "n") < 0x1p32)
        figure_set_summary(figure,
                           (struct summary){(size_t)facts_number(object, "n"),
                                            facts_number(object, "min"), figure->value,
                                            facts_number(object, "max"), figure->stddev},
                           facts_number(object, "median"));
    for (size_t i = 0; i < json_array_size(samples); i++) {
        if (!is_known(number_at(samples, i)))
            return refuse(error, "sample %zu of metric %s is not a number", i + 1, name);
        figure_add_sample(figure, number_at(samples, i));
    }
    return true;
}

static bool read_histogram(const json_t *object, struct histogram *histogram, GError **error)
{
    const json_t *starts = json_object_get(object, "from_ns");
    const json_t *counts = json_object_get(object, "counts");

    for (size_t i = 0; i < json_array_size(starts); i++) {
        double start = number_at(starts, i);
        double count = number_at(counts, i);

        if (!(start >= 0 && start < 0x1p63 && count >= 0 && count < 0x1p63))
            return refuse(error, "bucket %zu of a histogram is damaged", i + 1);
        histogram->counts[histogram_bucket((uint64_t)start)] += (uint64_t)count;
    }
    return true;
}

static bool read_slices(const json_t *object, struct phase *phase, GError **error)
{
    const json_t *rounds = json_object_get(object, "round");
    const json_t *starts = json_object_get(object, "start_s");

    if (json_array_size(rounds) > MOST_SLICES)
        return refuse(error, "more than the limit of %d slices", MOST_SLICES);
    g_array_set_size(phase->slices, (guint)json_array_size(rounds));
    for (guint i = 0; i < phase->slices->len; i++)
        *phase_slice(phase, i) =
            (struct slice){(unsigned)fmin(fmax(number_at(rounds, i), 0), G_MAXUINT),
                           number_at(starts, i), counters_unknown()};
    for (int counter = COUNTER_NONE + 1; counter < COUNTER_COUNT; counter++) {
        const json_t *column = json_object_get(object, counter_types[counter].name);

        for (guint i = 0; column && i < phase->slices->len; i++)
            phase_slice(phase, i)->counters.of[counter] = number_at(column, i);
    }
    return true;
}

static bool choose_primary(const char *name, struct phase *phase, GError **error)
{
    if (name && metric_find(name, &phase->primary, NULL))
        return true;
    for (phase->primary = 0; phase->primary < METRIC_COUNT; phase->primary++)
        if (is_known(phase_value(phase, phase->primary)))
            return true;
    return refuse(error, "it has no \"metrics\"");
}

static bool read_phase(const json_t *object, struct phase *phase, GError **error)
{
    const json_t *metrics = json_object_get(object, "metrics");
    const json_t *histograms = json_object_get(object, "histograms");

    phase->workload = g_strdup(facts_text(object, "workload"));
    phase->sequential = facts_flag(object, "sequential");
    json_object_update(phase->params, json_object_get(object, "params"));
    json_object_update(phase->details, json_object_get(object, "details"));
    read_counters(json_object_get(object, "totals"), &phase->totals);
    phase->totals_per_repeat = facts_number(object, "totals_averaged_over") > 0;
    if (phase->totals_per_repeat)
        counters_scale(&phase->totals, facts_number(object, "totals_averaged_over"), 1);
    read_counters(json_object_get(object, "warmup"), &phase->warmup);
    for (int i = 0; i < METRIC_COUNT; i++) {
        const json_t *figure = json_object_get(metrics, metric_types[i].name);

        if (figure && !read_figure(figure, metric_types[i].name, &phase->figures[i], error))
            return false;
    }
    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++) {
        const json_t *histogram = json_object_get(histograms, op_kind_names[kind]);

        if (histogram && !read_histogram(histogram, latencies_for(&phase->latencies, kind), error))
            return false;
    }
    return read_slices(json_object_get(object, "slices"), phase, error) &&
           choose_primary(facts_text(object, "primary"), phase, error);
}

static bool read_setup(const json_t *object, struct result *result, GError **error)
{
    const char *name = facts_text(object, "name");
    const json_t *phases = json_object_get(object, "phases");

    if (!name || !json_is_array(phases))
        return refuse(error, "set-up %u lacks its \"name\" or \"phases\"", result->setups->len + 1);
    if (json_array_size(phases) > MOST_PHASES)
        return refuse(error, "more than the limit of %d phases", MOST_PHASES);

    struct setup *setup = result_add_setup(result, name);

    setup->target = g_strdup(facts_text(object, "target"));
    json_object_update(setup->varied, json_object_get(object, "varied"));
    json_object_update(setup->facts, json_object_get(object, "facts"));
    for (size_t i = 0; i < json_array_size(phases); i++) {
        const json_t *phase = json_array_get(phases, i);
        const char *phase_name = facts_text(phase, "name");

        if (!phase_name)
            return refuse(error, "phase %zu of set-up '%s' has no \"name\"", i + 1, name);
        if (!read_phase(phase, setup_add_phase(setup, phase_name), error)) {
            g_prefix_error(error, "set-up '%s', phase '%s': ", name, phase_name);
            return false;
        }
    }
    return true;
}

static struct interval read_interval(const json_t *object, const char *estimate)
{
    return (struct interval){facts_number(object, estimate), facts_number(object, "low"),
                             facts_number(object, "high")};
}

static struct mean_test read_test(const json_t *object)
{
    return (struct mean_test){read_interval(object, "difference"), facts_number(object, "degrees"),
                              facts_number(object, "p")};
}

static bool read_comparison(const json_t *object, struct result *result, GError **error)
{
    const char *phase_name = facts_text(object, "phase");
    const char *metric_name = facts_text(object, "metric");
    const char *baseline = facts_text(object, "baseline");
    const char *setup = facts_text(object, "setup");
    enum metric metric;

    if (!phase_name || !metric_name || !baseline || !setup)
        return refuse(error, "a comparison lacks its phase, metric, baseline or setup");
    /* A later version may judge metrics that this one does not know. */
    if (!metric_find(metric_name, &metric, NULL))
        return true;

    struct comparison *comparison =
        result_add_comparison(result, phase_name, metric, baseline, setup);
    const struct setup *side = result_find_setup(result, baseline);
    const struct phase *phase = side ? setup_find_phase(side, phase_name) : NULL;

    comparison->primary = phase && phase->primary == metric && !phase_is_part(phase) &&
                          !json_is_false(json_object_get(object, "primary"));
    comparison->ratio = read_interval(object, "ratio");
    comparison->verdict = (enum verdict)index_of(facts_text(object, "verdict"), verdict_names,
                                                 VERDICT_COUNT, VERDICT_UNDECIDED);
    comparison->more_runs = facts_number(object, "more_runs");
    comparison->welch = read_test(json_object_get(object, "welch"));
    comparison->pooled = read_test(json_object_get(object, "pooled"));
    return true;
}

static bool read_finding(const json_t *object, struct result *result, GError **error)
{
    const char *id = facts_text(object, "id");
    const char *text = facts_text(object, "text");
    int status = index_of(facts_text(object, "status"), finding_status_names, FINDING_STATUS_COUNT,
                          FINDING_NOTE);

    if (!id || !text)
        return refuse(error, "a finding lacks its \"id\" or \"text\"");

    struct finding *finding =
        result_add_finding(result, id, (enum finding_status)status, facts_text(object, "setup"),
                           facts_text(object, "phase"));

    finding->text = g_strdup(text);
    finding->next = g_strdup(facts_text(object, "next"));
    finding->against = g_strdup(facts_text(object, "against"));
    finding->gap = facts_number(object, "gap");
    finding->share = facts_number(object, "share");
    finding->setting = g_strdup(facts_text(object, "setting"));
    finding->value = g_strdup(facts_text(object, "value"));
    read_texts(json_object_get(object, "evidence"), finding->evidence);
    return true;
}

static bool read_each(const json_t *root, const char *key, struct result *result,
                      bool (*read)(const json_t *, struct result *, GError **), GError **error)
{
    const json_t *array = json_object_get(root, key);

    for (size_t i = 0; i < json_array_size(array); i++)
        if (!read(json_array_get(array, i), result, error))
            return false;
    return true;
}

static bool read_root(const json_t *root, struct result *result, GError **error)
{
    double format = facts_number(root, "format");
    size_t setup_count = json_array_size(json_object_get(root, "setups"));

    if (format > RESULT_FORMAT)
        return refuse(error,
                      "it has format %.0f, and this ioverdict reads up "
                      "to format %d; use a later version",
                      format, RESULT_FORMAT);
    if (!(format >= 1) || setup_count == 0)
        return refuse(error, "not an ioverdict result: it lacks \"format\" or \"setups\"");
    if (setup_count > MOST_SETUPS)
        return refuse(error, "more than the limit of %d set-ups", MOST_SETUPS);
    json_object_update(result->run, json_object_get(root, "run"));
    result->label = g_strdup(facts_text(root, "label"));
    result->judged = json_is_array(json_object_get(root, "findings"));
    result->partial = facts_flag(root, "partial");
    result->stopped_by = g_strdup(facts_text(root, "stopped_by"));
    result->design = (enum design)index_of(facts_text(root, "design"), design_names, DESIGN_COUNT,
                                           DESIGN_IN_TURN);
    if (facts_number(root, "tolerance") >= 0)
        result->tolerance = facts_number(root, "tolerance");
    result->higher_is_better = facts_flag(root, "higher_is_better");
    read_texts(json_object_get(root, "remarks"), result->remarks);
    json_array_extend(result->knees, json_object_get(root, "knees"));
    return read_each(root, "setups", result, read_setup, error) &&
           read_each(root, "comparisons", result, read_comparison, error) &&
           read_each(root, "findings", result, read_finding, error);
}

struct result *result_from_text(const char *text, size_t length, const char *name, GError **error)
{
    json_error_t problem;
    g_autoptr(json_t) root = json_loadb(text, length, 0, &problem);
    g_autoptr(result_t) result = result_new();

    if (!root) {
        bool cut_off = json_error_code(&problem) == json_error_premature_end_of_input;

        error_set(error, STATUS_REFUSED, "%s:%d: %s: %s", name, problem.line,
                  cut_off ? "the result file is cut off" : "not valid JSON", problem.text);
        return NULL;
    }
    if (!read_root(root, result, error)) {
        g_prefix_error(error, "%s: ", name);
        return NULL;
    }
    return g_steal_pointer(&result);
}
