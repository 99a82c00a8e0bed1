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
    g_hash_table_unref(setup->phase_by_name);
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

static guint comparison_hash(const void *item)
{
    const struct comparison *comparison = item;

    return (g_str_hash(comparison->setup) * 1000003 + g_str_hash(comparison->phase)) *
               METRIC_COUNT +
           comparison->metric;
}

static gboolean comparisons_match(const void *a, const void *b)
{
    const struct comparison *left = a;
    const struct comparison *right = b;

    return left->metric == right->metric && text_equal(left->setup, right->setup) &&
           text_equal(left->phase, right->phase);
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
    result->setup_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    result->comparison_set = g_hash_table_new(comparison_hash, comparisons_match);
    result->comparisons_by_phase =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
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
    g_hash_table_unref(result->setup_by_name);
    g_hash_table_unref(result->comparison_set);
    g_hash_table_unref(result->comparisons_by_phase);
    g_free(result);
}

static void index_first(GHashTable *index, void *key, void *item)
{
    if (!g_hash_table_contains(index, key))
        g_hash_table_insert(index, key, item);
}

struct setup *result_add_setup(struct result *result, const char *name)
{
    struct setup *setup = g_new0(struct setup, 1);

    setup->name = result_unused_name(result, name);
    setup->varied = json_object();
    setup->facts = json_object();
    setup->phases = LIST_OF(phase_free);
    setup->phase_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_ptr_array_add(result->setups, setup);
    g_hash_table_insert(result->setup_by_name, setup->name, setup);
    return setup;
}

struct setup *result_find_setup(const struct result *result, const char *name)
{
    return name ? g_hash_table_lookup(result->setup_by_name, name) : NULL;
}

char *result_unused_name(const struct result *result, const char *wanted)
{
    g_autofree char *valid = g_utf8_make_valid(wanted, -1);
    char *name = g_strdup(valid);

    for (guint number = result->setups->len + 1; result_find_setup(result, name); number++) {
        g_free(name);
        name = g_strdup_printf("%s #%u", valid, number);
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
    setup_put_phase(setup, phase);
    return phase;
}

struct phase *setup_take_phase(struct setup *setup, guint index)
{
    struct phase *phase = g_ptr_array_steal_index(setup->phases, index);

    if (setup_find_phase(setup, phase->name) == phase)
        g_hash_table_remove(setup->phase_by_name, phase->name);
    return phase;
}

void setup_put_phase(struct setup *setup, struct phase *phase)
{
    g_ptr_array_add(setup->phases, phase);
    index_first(setup->phase_by_name, phase->name, phase);
}

void setup_remove_phase(struct setup *setup, guint index)
{
    phase_free(setup_take_phase(setup, index));
}

struct phase *setup_find_phase(const struct setup *setup, const char *name)
{
    return name ? g_hash_table_lookup(setup->phase_by_name, name) : NULL;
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

bool phases_differ_in_size(const struct phase *a, const struct phase *b)
{
    return fabs(facts_number(a->params, "bs") - facts_number(b->params, "bs")) > 0;
}

/*
 * Other tools give no figure for the whole, so each of their parts answers for itself. In
 * "read (/mnt/a)" the slash is a set-up's.
 */
bool phase_is_part(const struct phase *phase)
{
    const char *slash = strchr(phase->name, '/');

    return slash && !g_strstr_len(phase->name, slash - phase->name, " (") &&
           !phase_is_pasted(phase);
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
    index_first(result->comparison_set, comparison, comparison);
    if (!g_hash_table_contains(result->comparisons_by_phase, phase))
        g_hash_table_insert(result->comparisons_by_phase, comparison->phase, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(result->comparisons_by_phase, phase), comparison);
    return comparison;
}

const struct comparison *result_find_comparison(const struct result *result, const char *setup,
                                                const char *phase, enum metric metric)
{
    const struct comparison wanted = {(char *)phase, metric, .setup = (char *)setup};

    return g_hash_table_lookup(result->comparison_set, &wanted);
}

const GPtrArray *result_comparisons_of(const struct result *result, const char *phase)
{
    static const GPtrArray none;
    const GPtrArray *found = g_hash_table_lookup(result->comparisons_by_phase, phase);

    return found ? found : &none;
}

void result_clear_comparisons(struct result *result)
{
    g_hash_table_remove_all(result->comparison_set);
    g_hash_table_remove_all(result->comparisons_by_phase);
    g_ptr_array_set_size(result->comparisons, 0);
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
