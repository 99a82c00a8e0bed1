#include "base/list.h"
#include "base/text.h"
#include "report/sections.h"

#include <string.h>

char *list_briefly(const GPtrArray *names, guint most)
{
    if (names->len <= most)
        return text_join(names, "and");

    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    g_autofree char *rest = g_strdup_printf("%u more", names->len - (most - 1));

    while (shown->len < most - 1)
        g_ptr_array_add(shown, names->pdata[shown->len]);
    g_ptr_array_add(shown, rest);
    return text_join(shown, "and");
}

/* NAN unless every set-up has the same. */
static double shared_number(const struct result *result, const struct phase *phase, const char *key)
{
    double number = facts_number(phase->params, key);

    FOR_EACH (const struct setup, setup, result->setups) {
        const struct phase *other = setup_counterpart(setup, result->setups->pdata[0], phase);

        if (other && facts_number(other->params, key) != number)
            return NAN;
    }
    return number;
}

char *phase_title(const struct result *result, const struct phase *phase)
{
    double block_bytes = shared_number(result, phase, "bs");
    double depth = shared_number(result, phase, "depth");
    double jobs = shared_number(result, phase, "jobs");
    GString *title = g_string_new(phase->name);
    g_autofree char *suffixed = phase->workload ? g_strconcat(phase->workload, "-", NULL) : NULL;

    if (phase_is_part(phase))
        return g_string_free(title, false);
    /* The suffix only spells out a parameter, and those follow. */
    if (suffixed && g_str_has_prefix(phase->name, suffixed) && depth > 1 &&
        !strchr(phase->name, ' '))
        g_string_assign(title, phase->workload);
    if (block_bytes > 0)
        g_string_append_printf(title, " %s", format_value(block_bytes, UNIT_BYTES).text);
    if (depth > 1)
        g_string_append_printf(title, " q%.0f", depth);
    if (jobs > 1)
        g_string_append_printf(title, " x%.0f", jobs);
    return g_string_free(title, false);
}

enum metric phase_rate(const struct phase *phase)
{
    bool by_bytes =
        phase->primary == METRIC_BYTES_PER_S || !is_known(phase_value(phase, METRIC_OPS_PER_S));

    return by_bytes ? METRIC_BYTES_PER_S : METRIC_OPS_PER_S;
}

enum metric phase_cpu_cost(const struct phase *phase)
{
    return phase_rate(phase) == METRIC_BYTES_PER_S ? METRIC_CPU_NS_PER_BYTE : METRIC_CPU_NS_PER_OP;
}

struct short_text format_figure(const struct phase *phase, enum metric metric)
{
    struct short_text out = format_value(phase_value(phase, metric), metric_types[metric].unit);

    if (metric == METRIC_OPS_PER_S && facts_text(phase->params, "engine") &&
        g_str_has_suffix(out.text, "/s"))
        g_strlcpy(out.text + strlen(out.text) - 2, " IOPS", sizeof " IOPS");
    return out;
}

/* A change that rounds to nothing has no direction. */
static double without_minus_zero(double value, int decimals)
{
    return fabs(value) * pow(10, decimals) <= 0.5 ? 0 : value;
}

struct short_text format_change(struct interval ratio)
{
    struct short_text out = {"-"};
    /* An interval of three orders of magnitude says no more than none. */
    bool bounded = isfinite(ratio.low) && isfinite(ratio.high) &&
                   (ratio.low <= 0 || ratio.high < 1000 * ratio.low);
    bool as_factor = ratio.estimate >= 2 || (bounded && ratio.high >= 10);
    double scale = as_factor ? 1 : 100;
    double shift = as_factor ? 0 : 1;
    double width = bounded ? (ratio.high - ratio.low) * scale : INFINITY;
    int decimals = as_factor ? (ratio.estimate < 10) + (width < 0.3 && ratio.estimate < 10)
                             : (width < 4 || ratio.estimate < 0.02) + (width < 0.3);

    if (!isfinite(ratio.estimate))
        return out;

    int length =
        g_snprintf(out.text, sizeof out.text / 2, as_factor ? "x%.*f" : "%+.*f%%", decimals,
                   without_minus_zero((ratio.estimate - shift) * scale, decimals));

    if (bounded && length < (int)sizeof out.text / 2)
        g_snprintf(out.text + length, sizeof out.text - (size_t)length,
                   as_factor ? " [%.*f, %.*f]" : " [%+.*f, %+.*f]", decimals,
                   without_minus_zero((ratio.low - shift) * scale, decimals), decimals,
                   without_minus_zero((ratio.high - shift) * scale, decimals));
    return out;
}

enum tone verdict_tone(enum verdict verdict)
{
    static const enum tone tones[VERDICT_COUNT] = {
        [VERDICT_UNDECIDED] = TONE_QUIET, [VERDICT_BETTER] = TONE_GOOD, [VERDICT_WORSE] = TONE_BAD};

    return tones[verdict];
}

void table_add_verdict(struct block *table, const struct comparison *comparison)
{
    table_add_cell(table, TONE_PLAIN, comparison ? format_change(comparison->ratio).text : "");
    table_add_cell(table, comparison ? verdict_tone(comparison->verdict) : TONE_PLAIN,
                   comparison ? verdict_names[comparison->verdict] : "");
}

guint report_compared_count(const struct report *report)
{
    const GPtrArray *setups = report->result->setups;
    const struct setup *last = setups->pdata[setups->len - 1];

    if (setups->len <= 2 || !result_has_pastes(report->result))
        return setups->len;
    FOR_EACH (const struct comparison, comparison, report->result->comparisons)
        if (text_equal(comparison->setup, last->name))
            return setups->len;
    return setups->len - 1;
}

bool has_whole_samples(const struct result *result, const struct phase *phase)
{
    return result->design == DESIGN_RUNS || result->design == DESIGN_NUMBERS ||
           phase->primary == METRIC_REAL_S;
}
