/* Ratios, intervals and verdicts: each set-up against the first. */
#include "analysis/analysis.h"
#include "base/list.h"
#include "base/text.h"
#include "model/pairing.h"

#define MOST_USEFUL_RUNS 100000
/*
 * Saved runs are not the independent, normal draws that Student assumed: machines drift and step,
 * and one run may be an outlier. Alpha is divided by this, which keeps simulated false alarms
 * under 5% for such noise.
 */
#define CAUTION_FOR_RUNS 8

struct pair {
    const struct phase *baseline;
    const struct phase *other;
    struct comparison *comparison;
    bool repeats_another; /* the same ratio in another unit, and so no further chance to be wrong */
};

static bool is_per_byte(enum metric metric)
{
    return metric == METRIC_BYTES_PER_S || metric == METRIC_CPU_NS_PER_BYTE;
}

/* Operations of different sizes cannot be set against each other; their bytes can. */
static bool is_comparable(const struct phase *baseline, const struct phase *other,
                          enum metric metric)
{
    return (metric_types[metric].judgement != NOT_JUDGED || metric == baseline->primary) &&
           is_known(phase_value(baseline, metric) + phase_value(other, metric)) &&
           text_equal(facts_text(baseline->params, "unit"), facts_text(other->params, "unit")) &&
           (metric == baseline->primary || is_per_byte(metric) ||
            !phases_differ_in_size(baseline, other));
}

static bool repeats_another(const struct phase *baseline, const struct phase *other,
                            enum metric metric)
{
    enum metric twin = metric == METRIC_OPS_PER_S         ? METRIC_BYTES_PER_S
                       : metric == METRIC_BYTES_PER_S     ? METRIC_OPS_PER_S
                       : metric == METRIC_CPU_NS_PER_BYTE ? METRIC_CPU_NS_PER_OP
                                                          : metric;

    return twin != metric && metric != baseline->primary && is_comparable(baseline, other, twin) &&
           is_known(facts_number(baseline->params, "bs")) &&
           (twin == baseline->primary || is_per_byte(metric));
}

static void list_pairs(struct result *result, const struct setup *setup, GArray *pairs)
{
    const struct setup *baseline = result->setups->pdata[0];

    FOR_EACH (const struct phase, phase, baseline->phases) {
        const struct phase *other = setup_counterpart(setup, baseline, phase);

        /* The primary metric first, so that a script can take a phase's first comparison. */
        for (int step = -1; other && step < METRIC_COUNT; step++) {
            enum metric metric = step < 0 ? phase->primary : (enum metric)step;

            if (step == (int)phase->primary || !is_comparable(phase, other, metric))
                continue;

            struct pair pair = {
                phase, other,
                result_add_comparison(result, phase->name, metric, baseline->name, setup->name),
                repeats_another(phase, other, metric)};

            pair.comparison->primary = step < 0 && !phase_is_part(phase);
            g_array_append_val(pairs, pair);
        }
    }
}

/* How far the ratio lies from the nearest edge of the tolerance: what an interval must fit into. */
static double margin_of(double ratio, double tolerance)
{
    return fmin(fabs(log(ratio / (1 + tolerance))), fabs(log(ratio / (1 - tolerance))));
}

/* Supposing that ratio and spread stay as they are. The summaries are relative, or of logs. */
static double runs_needed(const struct summary *a, const struct summary *b, double margin,
                          double alpha)
{
    double spread = hypot(is_known(a->stddev) ? a->stddev : b->stddev,
                          is_known(b->stddev) ? b->stddev : a->stddev);
    size_t have = MIN(a->count, b->count);

    if (!is_known(spread))
        return 2;
    for (size_t count = have + 1; count - have <= MOST_USEFUL_RUNS; count += 1 + count / 50)
        if (student_half_width(spread, count, alpha) < margin)
            return (double)(count - have);
    return NAN;
}

static struct summary relative(struct summary summary)
{
    summary.stddev /= fabs(summary.mean);
    return summary;
}

static struct summary summary_of_logs(const struct figure *figure)
{
    g_autoptr(GArray) logs = g_array_copy(figure->samples);

    for (guint i = 0; i < logs->len; i++)
        g_array_index(logs, double, i) = log(g_array_index(logs, double, i));
    return summarise(&g_array_index(logs, double, 0), logs->len);
}

/* Where a ratio means nothing (a baseline at or below zero), the difference is judged instead. */
static struct interval change_against_baseline(const struct mean_test *test, double baseline)
{
    const struct interval *difference = &test->difference;
    double scale = fmax(fabs(baseline), 1e-300);

    return (struct interval){1 + difference->estimate / scale, 1 + difference->low / scale,
                             1 + difference->high / scale};
}

/* Returns the interval to judge. Samples are independent here: saved runs, or plain numbers. */
static struct interval compare_samples(const struct result *result, const struct pair *pair,
                                       double alpha)
{
    struct comparison *comparison = pair->comparison;
    const struct figure *baseline = &pair->baseline->figures[comparison->metric];
    const struct figure *other = &pair->other->figures[comparison->metric];
    struct summary a = figure_summary(baseline);
    struct summary b = figure_summary(other);

    /* These two are for the reader, each at 95% on its own as other tools give them. */
    comparison->welch = welch_test(&a, &b, REPORT_ALPHA);
    comparison->pooled = pooled_test(&a, &b, REPORT_ALPHA);

    struct mean_test test = unpaired_test(&a, &b, alpha);

    comparison->ratio = ratio_of_means(&a, &b, alpha);
    /* Noise in a speed grows with the speed, so runs are compared by their logs. */
    if (result->design == DESIGN_RUNS && a.min > 0 && b.min > 0 && baseline->samples &&
        other->samples) {
        a = summary_of_logs(baseline);
        b = summary_of_logs(other);
        test = unpaired_test(&a, &b, alpha);

        double of_logs = exp(test.difference.estimate);
        double margin = fmin(margin_of(comparison->ratio.estimate, result->tolerance),
                             margin_of(of_logs, result->tolerance));

        comparison->ratio = ratio_interval(comparison->ratio.estimate, of_logs,
                                           test.difference.high - test.difference.estimate);
        comparison->more_runs = runs_needed(&a, &b, margin, alpha);
        return comparison->ratio;
    }

    struct summary relative_a = relative(a);
    struct summary relative_b = relative(b);
    struct interval change = change_against_baseline(&test, a.mean);

    comparison->more_runs =
        runs_needed(&relative_a, &relative_b, margin_of(change.estimate, result->tolerance), alpha);
    return is_known(comparison->ratio.low) ? comparison->ratio : change;
}

/*
 * A drift or step between the sides makes a gap far more often than it hides one. So pasted
 * repeats, which cannot be added to, are the same at the nominal level, and differ only at the
 * stricter one.
 */
static struct interval compare_runs(const struct result *result, const struct pair *pair,
                                    double alpha)
{
    if (phase_is_pasted(pair->baseline) && phase_is_pasted(pair->other)) {
        struct interval nominal = compare_samples(result, pair, alpha);

        /* ministat's table stands for a plain column. */
        if (pair->comparison->metric == METRIC_VALUE ||
            verdict_of(nominal, result->tolerance, true) == VERDICT_SAME)
            return nominal;
    }
    return compare_samples(result, pair, alpha / CAUTION_FOR_RUNS);
}

static struct interval compare_rounds(const struct result *result, const struct pair *pair,
                                      double alpha)
{
    struct comparison *comparison = pair->comparison;
    struct interval ratio = paired_ratio(pair->baseline, pair->other, comparison->metric, alpha);
    double repeats = pair->baseline->totals.of[COUNTER_REPEATS];
    double too_wide =
        log(ratio.high / ratio.low) / 2 / margin_of(ratio.estimate, result->tolerance);
    double more = ceil(repeats * (too_wide * too_wide - 1));

    comparison->more_runs = more <= MOST_USEFUL_RUNS ? fmax(more, 1) : NAN;
    comparison->ratio = ratio;
    return ratio;
}

static void judge(const struct result *result, const struct pair *pair, double alpha)
{
    struct comparison *comparison = pair->comparison;
    enum metric metric = comparison->metric;
    struct interval judged = {NAN, NAN, NAN};

    if (result->design == DESIGN_INTERLEAVED)
        judged = compare_rounds(result, pair, alpha);
    else if (result->design == DESIGN_RUNS)
        judged = compare_runs(result, pair, alpha);
    else if (result->design != DESIGN_IN_TURN)
        judged = compare_samples(result, pair, alpha);
    else
        comparison->ratio.estimate =
            phase_value(pair->other, metric) / phase_value(pair->baseline, metric);
    comparison->verdict =
        verdict_of(judged, result->tolerance, result_higher_is_better(result, metric));
    if (comparison->verdict != VERDICT_UNDECIDED)
        comparison->more_runs = NAN;
}

static bool counts_as_primary(const struct pair *pair)
{
    enum metric metric = pair->comparison->metric;
    enum metric primary = pair->baseline->primary;
    bool both_rates = (metric == METRIC_OPS_PER_S || metric == METRIC_BYTES_PER_S) &&
                      (primary == METRIC_OPS_PER_S || primary == METRIC_BYTES_PER_S);

    return pair->comparison->primary ||
           (pair->repeats_another && both_rates && !phase_is_part(pair->baseline));
}

void add_comparisons(struct result *result)
{
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(struct pair));
    unsigned counts[2] = {0, 0}; /* others, primaries */

    result_clear_comparisons(result);
    for (guint i = 1; i < result->setups->len; i++)
        list_pairs(result, result->setups->pdata[i], pairs);
    for (guint i = 0; i < pairs->len; i++) {
        const struct pair *pair = &g_array_index(pairs, struct pair, i);

        counts[pair->comparison->primary] += !pair->repeats_another;
    }
    for (guint i = 0; i < pairs->len; i++) {
        const struct pair *pair = &g_array_index(pairs, struct pair, i);
        bool has_all_alpha = result->design != DESIGN_INTERLEAVED && (!counts[0] || !counts[1]);

        judge(result, pair,
              shared_alpha(counts[counts_as_primary(pair)]) * (has_all_alpha ? 2 : 1));
    }
}
