#include "model/result.h"

#include "base/list.h"
#include "base/text.h"
#include "model/trace.h"

#include <string.h>

const char *const finding_status_names[FINDING_STATUS_COUNT] = {"proven", "likely", "note"};
const char *const design_names[DESIGN_COUNT] = {"in-turn", "interleaved", "runs", "numbers"};

static void phase_free(struct phase *phase)
{
    g_free(phase->name);
    g_free(phase->workload);
    json_decref(phase->params);
    json_decref(phase->details);
    latencies_clear(&phase->latencies);
    g_array_unref(phase->slices);
    g_array_unref(phase->points);
    g_clear_pointer(&phase->trace, trace_unref);
    for (int i = 0; i < METRIC_COUNT; i++)
        g_clear_pointer(&phase->figures[i].samples, g_array_unref);
    g_free(phase);
}

static void setup_free(struct setup *setup)
{
    g_free(setup->name);
    g_free(setup->target);
    json_decref(setup->varied);
    json_decref(setup->facts);
    g_ptr_array_unref(setup->phases);
    g_free(setup);
}

static void comparison_free(struct comparison *comparison)
{
    g_free(comparison->phase);
    g_free(comparison->baseline);
    g_free(comparison->setup);
    g_free(comparison);
}

void finding_free(struct finding *finding)
{
    g_free(finding->id);
    g_free(finding->setup);
    g_free(finding->phase);
    g_free(finding->text);
    g_ptr_array_unref(finding->evidence);
    g_free(finding->next);
    g_free(finding->against);
    g_free(finding->setting);
    g_free(finding->value);
    g_free(finding);
}

struct result *result_new(void)
{
    struct result *result = g_new0(struct result, 1);

    result->run = json_object();
    result->tolerance = DEFAULT_TOLERANCE;
    result->remarks = LIST_OF(g_free);
    result->setups = LIST_OF(setup_free);
    result->comparisons = LIST_OF(comparison_free);
    result->findings = LIST_OF(finding_free);
    result->knees = json_array();
    return result;
}

void result_free(struct result *result)
{
    json_decref(result->run);
    g_free(result->label);
    g_free(result->stopped_by);
    g_ptr_array_unref(result->remarks);
    g_ptr_array_unref(result->setups);
    g_ptr_array_unref(result->comparisons);
    g_ptr_array_unref(result->findings);
    json_decref(result->knees);
    g_free(result);
}

struct setup *result_add_setup(struct result *result, const char *name)
{
    struct setup *setup = g_new0(struct setup, 1);

    setup->name = result_unused_name(result, name);
    setup->varied = json_object();
    setup->facts = json_object();
    setup->phases = LIST_OF(phase_free);
    g_ptr_array_add(result->setups, setup);
    return setup;
}

struct setup *result_find_setup(const struct result *result, const char *name)
{
    FOR_EACH (struct setup, setup, result->setups)
        if (text_equal(setup->name, name))
            return setup;
    return NULL;
}

char *result_unused_name(const struct result *result, const char *wanted)
{
    g_autofree char *valid = g_utf8_make_valid(wanted, -1);
    char *name = g_strdup(valid);

    if (result_find_setup(result, name)) {
        g_free(name);
        name = g_strdup_printf("%s #%u", valid, result->setups->len + 1);
    }
    return name;
}

bool result_has_figures(const struct result *result)
{
    FOR_EACH (const struct setup, setup, result->setups)
        if (setup->phases->len)
            return true;
    return false;
}

bool result_higher_is_better(const struct result *result, enum metric metric)
{
    if (metric == METRIC_VALUE)
        return result->higher_is_better;
    return metric_types[metric].judgement == HIGHER_IS_BETTER;
}

struct phase *setup_add_phase(struct setup *setup, const char *name)
{
    struct phase *phase = g_new0(struct phase, 1);

    phase->name = g_strdup(name);
    phase->params = json_object();
    phase->details = json_object();
    phase->totals = counters_unknown();
    phase->warmup = counters_unknown();
    phase->slices = g_array_new(false, false, sizeof(struct slice));
    phase->points = g_array_new(false, false, sizeof(struct point));
    for (int i = 0; i < METRIC_COUNT; i++)
        phase->figures[i] = (struct figure){NAN, NAN, NAN, NAN, NULL};
    g_ptr_array_add(setup->phases, phase);
    return phase;
}

struct phase *setup_find_phase(const struct setup *setup, const char *name)
{
    FOR_EACH (struct phase, phase, setup->phases)
        if (text_equal(phase->name, name))
            return phase;
    return NULL;
}

struct phase *setup_counterpart(const struct setup *setup, const struct setup *baseline,
                                const struct phase *phase)
{
    struct phase *only = setup->phases->len == 1 ? setup->phases->pdata[0] : NULL;

    if (only && baseline->phases->len == 1 &&
        (only->primary == METRIC_VALUE) == (phase->primary == METRIC_VALUE))
        return only;
    return setup_find_phase(setup, phase->name);
}

bool phase_param_is(const struct phase *phase, const char *key, const char *value)
{
    return text_equal(facts_text(phase->params, key), value);
}

/* Other tools give no figure for the whole, so each of their parts answers for itself. */
bool phase_is_part(const struct phase *phase)
{
    return strchr(phase->name, '/') && !phase_is_pasted(phase);
}

void figure_add_sample(struct figure *figure, double sample)
{
    if (!is_known(sample))
        return;
    if (!figure->samples)
        figure->samples = g_array_new(false, false, sizeof sample);
    g_array_append_val(figure->samples, sample);
}

void figure_average(struct figure *figure)
{
    struct summary summary = figure_summary(figure);

    figure->value = summary.mean;
    figure->stddev = summary.stddev;
}

void figure_set_summary(struct figure *figure, struct summary summary, double median)
{
    figure->given = summary;
    figure->given_median = median;
    figure_average(figure);
}

size_t figure_count(const struct figure *figure)
{
    return figure->samples ? figure->samples->len : figure->given.count;
}

struct summary figure_summary(const struct figure *figure)
{
    if (!figure->samples && figure->given.count)
        return figure->given;
    if (!figure->samples)
        return summarise(&figure->value, is_known(figure->value));
    return summarise(&g_array_index(figure->samples, double, 0), figure->samples->len);
}

double figure_median(const struct figure *figure)
{
    if (!figure->samples)
        return figure->given.count ? figure->given_median : figure->value;
    return median_of(&g_array_index(figure->samples, double, 0), figure->samples->len);
}

struct comparison *result_add_comparison(struct result *result, const char *phase,
                                         enum metric metric, const char *baseline,
                                         const char *setup)
{
    const struct mean_test no_test = {{NAN, NAN, NAN}, NAN, NAN};
    struct comparison *comparison = g_new(struct comparison, 1);

    *comparison = (struct comparison){
        .phase = g_strdup(phase),
        .metric = metric,
        .baseline = g_strdup(baseline),
        .setup = g_strdup(setup),
        .ratio = {NAN, NAN, NAN},
        .welch = no_test,
        .pooled = no_test,
        .more_runs = NAN,
    };
    g_ptr_array_add(result->comparisons, comparison);
    return comparison;
}

const struct comparison *result_find_comparison(const struct result *result, const char *setup,
                                                const char *phase, enum metric metric)
{
    FOR_EACH (const struct comparison, comparison, result->comparisons)
        if (comparison->metric == metric && text_equal(comparison->setup, setup) &&
            text_equal(comparison->phase, phase))
            return comparison;
    return NULL;
}

struct finding *finding_new(const char *id, enum finding_status status, const char *setup,
                            const char *phase)
{
    struct finding *finding = g_new0(struct finding, 1);

    finding->id = g_strdup(id);
    finding->status = status;
    finding->setup = g_strdup(setup);
    finding->phase = g_strdup(phase);
    finding->evidence = LIST_OF(g_free);
    finding->gap = finding->share = NAN;
    return finding;
}

struct finding *result_add_finding(struct result *result, const char *id,
                                   enum finding_status status, const char *setup, const char *phase)
{
    struct finding *finding = finding_new(id, status, setup, phase);

    g_ptr_array_add(result->findings, finding);
    return finding;
}

void finding_set_text(struct finding *finding, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_free(finding->text);
    finding->text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

void finding_add_evidence(struct finding *finding, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(finding->evidence, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}
