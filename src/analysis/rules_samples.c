#include "analysis/rule.h"
#include "base/list.h"
#include "base/text.h"

#define NOISY_SHARE 0.2
#define FEWEST_FOR_NOISE 5
#define DRIFT_SHARE 0.15
#define FEWEST_FOR_DRIFT 12
/* Neighbouring slices are correlated, so a plain test needs a wide margin. */
#define DRIFT_P 0.001

static const struct figure *primary_figure(const struct phase *phase)
{
    return &phase->figures[phase->primary];
}

static guint sample_count(const struct phase *phase)
{
    return (guint)figure_count(primary_figure(phase));
}

static const double *samples_of(const struct phase *phase)
{
    return &g_array_index(primary_figure(phase)->samples, double, 0);
}

/* Its slices differ for a reason that the report gives. */
static bool varies_by_nature(const struct phase *phase)
{
    return json_object_get(phase->details, "cliff") || text_equal(phase->workload, "zones") ||
           phase_is_part(phase);
}

static bool cliff(const struct subject *subject, struct finding *finding)
{
    const json_t *cliff = json_object_get(subject->phase->details, "cliff");
    enum metric metric =
        subject->phase->primary == METRIC_BYTES_PER_S ? METRIC_BYTES_PER_S : METRIC_OPS_PER_S;
    const struct metric_type *type = &metric_types[metric];

    if (!cliff)
        return false;
    finding_set_text(
        finding,
        "It fell off a cliff after %s and %s: %s before, %s in the end, as when a cache or burst "
        "credit is spent. The rate given is the last; the percentiles cover both.",
        format_value(facts_number(cliff, "at_s"), UNIT_SECONDS).text,
        format_value(facts_number(cliff, "at_bytes"), UNIT_BYTES).text,
        format_value(facts_number(json_object_get(cliff, "before"), type->name), type->unit).text,
        format_value(facts_number(json_object_get(cliff, "after"), type->name), type->unit).text);
    return true;
}

static bool noisy(const struct subject *subject, struct finding *finding)
{
    const struct phase *phase = subject->phase;
    const struct figure *figure = primary_figure(phase);
    double share = figure->stddev / figure->value;

    if (!phase->slices->len || sample_count(phase) < FEWEST_FOR_NOISE || !(share > NOISY_SHARE) ||
        varies_by_nature(phase))
        return false;
    finding_set_text(
        finding, "The figure swung by %.0f%% from one %s to the next, so another run may differ.",
        100 * share, is_known(phase->totals.of[COUNTER_REPEATS]) ? "repeat" : "slice");
    return true;
}

static bool drift(const struct subject *subject, struct finding *finding)
{
    const struct phase *phase = subject->phase;
    guint count = sample_count(phase);

    if (!phase->slices->len || !primary_figure(phase)->samples || count < FEWEST_FOR_DRIFT ||
        varies_by_nature(phase))
        return false;

    struct summary early = summarise(samples_of(phase), count / 3);
    struct summary late = summarise(samples_of(phase) + count - count / 3, count / 3);
    double first = median_of(samples_of(phase), count / 3);
    double last = median_of(samples_of(phase) + count - count / 3, count / 3);
    enum unit unit = metric_types[phase->primary].unit;

    if (!(fabs(last / first - 1) > DRIFT_SHARE) || welch_test(&early, &late, DRIFT_P).p > DRIFT_P)
        return false;
    finding_set_text(finding,
                     "It went from %s in the first third to %s in the last, so it has not settled.",
                     format_value(first, unit).text, format_value(last, unit).text);
    return true;
}

static bool clock_floor(const struct subject *subject, struct finding *finding)
{
    if (subject->phase->slices->len || sample_count(subject->phase) < 2 ||
        primary_figure(subject->phase)->stddev != 0)
        return false;
    finding_set_text(finding,
                     "All %u values are %s, as from a coarse clock or rounding. If so, the "
                     "interval is too narrow.",
                     sample_count(subject->phase),
                     format_value(primary_figure(subject->phase)->value,
                                  metric_types[subject->phase->primary].unit)
                         .text);
    return true;
}

static bool not_interleaved(const struct subject *subject, struct finding *finding)
{
    const struct result *result = subject->result;

    if (result->design == DESIGN_INTERLEAVED || result->setups->len < 2)
        return false;
    finding_set_text(finding, "The sides were not measured in alternation, as far as is known, so "
                              "whatever else changed between them counts as a difference.");
    return true;
}

static const char *tool_of(const struct phase *phase)
{
    const char *format = facts_text(phase->details, PASTED_FROM);

    return !format ? "ioverdict" : g_str_has_prefix(format, "fio") ? "fio" : format;
}

/* The name of the side whose reads were buffered, if the other's were direct. */
static const char *only_buffered_reader(const struct subject *subject)
{
    const char *ours = facts_text(subject->phase->params, "cache");
    const char *theirs = facts_text(subject->baseline_phase->params, "cache");

    if (!text_equal(subject->phase->workload, "read"))
        return NULL;
    if (text_equal(ours, "buffered") && text_equal(theirs, "direct"))
        return subject->setup->name;
    return text_equal(ours, "direct") && text_equal(theirs, "buffered") ? subject->baseline->name
                                                                        : NULL;
}

static bool not_like_for_like(const struct subject *subject, struct finding *finding)
{
    json_t *ours = subject->phase->params;
    json_t *theirs = subject->baseline_phase->params;

    /* In one run, parameters differ only where the user varied them. */
    if (subject->result->design != DESIGN_RUNS)
        return false;

    bool is_pasted = phase_is_pasted(subject->phase) || phase_is_pasted(subject->baseline_phase);
    g_autoptr(json_t) all = json_copy(theirs);
    const char *key;
    json_t *value;

    json_object_update(all, ours);
    json_object_del(all, "job_file");
    if (!text_equal(subject->phase->name, subject->baseline_phase->name))
        finding_add_evidence(finding, "%s against %s", subject->phase->name,
                             subject->baseline_phase->name);
    if (!text_equal(tool_of(subject->phase), tool_of(subject->baseline_phase)))
        finding_add_evidence(finding, "%s against %s", tool_of(subject->phase),
                             tool_of(subject->baseline_phase));
    json_object_foreach (all, key, value) {
        g_autofree char *our_value = facts_describe(ours, key);
        g_autofree char *their_value = facts_describe(theirs, key);

        /* What a paste does not tell may well be the same. */
        if (is_pasted && !(json_object_get(ours, key) && json_object_get(theirs, key)))
            continue;
        if (!text_equal(our_value, their_value))
            finding_add_evidence(finding, "%s %s against %s", key, our_value, their_value);
    }

    g_autofree char *list = text_join(finding->evidence, "and");

    const char *buffered = is_pasted ? only_buffered_reader(subject) : NULL;

    finding_set_text(finding, "The two sides did not run the same load: %s.%s%s%s", list,
                     buffered ? " Only " : "", buffered ? buffered : "",
                     buffered ? " reads through the page cache, whose read-ahead turns small "
                                "requests into large ones."
                              : "");
    return finding->evidence->len > 0;
}

/* Equal counts, extremes, medians, means and deviations do not happen by chance. */
static bool same_samples(const struct phase *a, const struct phase *b)
{
    const struct figure *ours = primary_figure(a);
    const struct figure *theirs = primary_figure(b);

    if (sample_count(a) != sample_count(b) ||
        fabs(ours->value - theirs->value) > 1e-12 * fabs(ours->value))
        return false;

    struct summary x = figure_summary(ours);
    struct summary y = figure_summary(theirs);

    return x.min == y.min && x.max == y.max && figure_median(ours) == figure_median(theirs) &&
           !(fabs(x.stddev - y.stddev) > 1e-9 * x.stddev);
}

/* A pasted table may be at odds with the runs that were pasted beside it. */
static void tell_mean_of_runs(const struct setup *setup, const struct phase *phase,
                              struct finding *finding)
{
    double mean = facts_number(phase->details, "mean_of_its_runs");
    g_autofree char *text = g_strdup(finding->text);

    if (is_known(mean))
        finding_set_text(finding, "%s The runs of %s give a mean of %s.", text, setup->name,
                         format_value(mean, UNIT_NONE).text);
}

static bool duplicate_sample(const struct subject *subject, struct finding *finding)
{
    /* One reading of a coarse clock may well equal another. */
    if (subject->phase->slices->len ||
        (json_object_get(subject->phase->details, "clock_s") && sample_count(subject->phase) < 2))
        return false;
    FOR_EACH (const struct setup, earlier, subject->result->setups) {
        const struct phase *twin = setup_counterpart(earlier, subject->setup, subject->phase);

        if (earlier == subject->setup)
            break;
        if (twin && same_samples(twin, subject->phase)) {
            finding_set_text(
                finding,
                "Its values are exactly those of %s; the same data may have been given twice.",
                earlier->name);
            tell_mean_of_runs(earlier, twin, finding);
            tell_mean_of_runs(subject->setup, subject->phase, finding);
            return true;
        }
    }
    return false;
}

const struct rule rule_noisy = {"noisy", FOR_EACH_PHASE, noisy};
const struct rule rule_cliff = {"drift", FOR_EACH_PHASE, cliff};
const struct rule rule_drift = {"drift", FOR_EACH_PHASE, drift};
const struct rule rule_clock_floor = {"clock-floor", FOR_EACH_PHASE, clock_floor};
const struct rule rule_not_interleaved = {"not-interleaved", FOR_THE_RESULT, not_interleaved};
const struct rule rule_not_like_for_like = {"not-like-for-like", FOR_EACH_PAIR, not_like_for_like};
const struct rule rule_duplicate_sample = {"duplicate-sample", FOR_EACH_PHASE, duplicate_sample};
