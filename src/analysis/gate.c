#include "analysis/gate.h"

#include "base/list.h"
#include "base/text.h"

#include <string.h>

/* A figure may be copied from the report, where rates are decimal. */
static bool parse_rate(double *bound, const char *suffix)
{
    if (prefix_factor(*suffix, 1000) > 1)
        *bound *= prefix_factor(*suffix++, 1000);
    return !*suffix || !g_ascii_strcasecmp(suffix, "B/s") || !g_ascii_strcasecmp(suffix, "/s");
}

static bool parse_bound(const char *text, enum unit unit, double *bound, GError **error)
{
    const char *suffix;
    uint64_t whole;

    if (!parse_leading_number(text, bound, &suffix))
        return refuse(error, "'%s' is not a number", text);
    if (!*suffix)
        return true;
    if (unit == UNIT_NS || unit == UNIT_SECONDS) {
        bool parsed = parse_duration(text, &whole, error);

        *bound = parsed ? (double)whole / (unit == UNIT_NS ? 1 : 1e9) : NAN;
        return parsed;
    }

    g_autofree char *size =
        g_strndup(text, strlen(text) - (g_str_has_suffix(text, "iB/s") ? 2 : 0));

    if ((unit == UNIT_BYTES || unit == UNIT_BYTES_PER_S) && parse_size(size, &whole, NULL)) {
        *bound = (double)whole;
        return true;
    }
    return parse_rate(bound, suffix) || refuse(error, "'%s' has a unit that is not known", text);
}

struct expectation *expectation_parse(const char *text, GError **error)
{
    size_t name_length = strcspn(text, "<>");
    const char *relation = text + name_length;
    g_autofree char *name = g_strstrip(g_strndup(text, name_length));
    char *dot = strrchr(name, '.');
    struct expectation parsed = {.at_least = *relation == '>'};

    if (!*relation) {
        error_set(error, STATUS_REFUSED,
                  "'%s' is not like 'randread.ops_per_s>=50000'; keep the "
                  "quotes, or the shell takes > and < for itself",
                  text);
        return NULL;
    }
    parsed.or_equal = relation[1] == '=';
    if (!metric_find(dot ? dot + 1 : name, &parsed.metric, error) ||
        !parse_bound(relation + 1 + parsed.or_equal, metric_types[parsed.metric].unit,
                     &parsed.bound, error))
        return NULL;
    parsed.text = g_strdup(text);
    parsed.phase = dot ? g_strndup(name, (size_t)(dot - name)) : NULL;
    return g_memdup2(&parsed, sizeof parsed);
}

void expectation_free(struct expectation *expectation)
{
    g_free(expectation->text);
    g_free(expectation->phase);
    g_free(expectation);
}

static bool is_met(const struct expectation *expectation, double value)
{
    if (value == expectation->bound)
        return expectation->or_equal;
    return (value > expectation->bound) == expectation->at_least;
}

enum exit_status gate_expectation(const struct result *result,
                                  const struct expectation *expectation, GPtrArray *reasons)
{
    enum exit_status status = STATUS_DONE;

    FOR_EACH (const struct setup, setup, result->setups) {
        bool found = false;

        FOR_EACH (const struct phase, phase, setup->phases) {
            double value = phase_value(phase, expectation->metric);

            if (!is_known(value) ||
                (expectation->phase && !text_equal(expectation->phase, phase->name)))
                continue;
            found = true;
            if (is_met(expectation, value))
                continue;
            status = STATUS_MISSED;
            g_ptr_array_add(
                reasons,
                g_strdup_printf("expected %s, but %s has %s on %s", expectation->text, phase->name,
                                format_value(value, metric_types[expectation->metric].unit).text,
                                setup->name));
        }
        if (!found) {
            g_ptr_array_add(reasons, g_strdup_printf("cannot check %s: %s has no such figure",
                                                     expectation->text, setup->name));
            return STATUS_REFUSED;
        }
    }
    return status;
}

/* Undecided between "same" and "better" is no regression either way. */
static bool may_be_worse(const struct result *result, const struct comparison *comparison)
{
    if (comparison->verdict != VERDICT_UNDECIDED)
        return false;
    if (result_higher_is_better(result, comparison->metric))
        return !(comparison->ratio.low >= 1 - result->tolerance);
    return !(comparison->ratio.high <= 1 + result->tolerance);
}

/* A phase that one side lacks cannot be cleared. */
static void add_uncompared(const struct result *result, GPtrArray *doubts)
{
    const struct setup *baseline = result->setups->pdata[0];

    FOR_EACH (const struct setup, setup, result->setups)
        FOR_EACH (const struct phase, phase, baseline->phases)
            if (setup != baseline &&
                !result_find_comparison(result, setup->name, phase->name, phase->primary))
                g_ptr_array_add(
                    doubts, g_strdup_printf("cannot rule out a regression: %s has no %s to compare",
                                            setup->name, phase->name));
}

enum exit_status gate_regression(const struct result *result, GPtrArray *reasons)
{
    g_autoptr(GPtrArray) doubts = LIST_OF(g_free);
    bool worse = false;

    FOR_EACH (const struct comparison, comparison, result->comparisons) {
        const char *metric = metric_types[comparison->metric].name;

        if (comparison->verdict == VERDICT_WORSE)
            g_ptr_array_add(reasons, g_strdup_printf("regression: %s.%s is worse on %s",
                                                     comparison->phase, metric, comparison->setup));
        else if (comparison->primary && may_be_worse(result, comparison))
            g_ptr_array_add(doubts, g_strdup_printf("cannot rule out a regression of %s.%s on %s",
                                                    comparison->phase, metric, comparison->setup));
        worse |= comparison->verdict == VERDICT_WORSE;
    }
    if (worse)
        return STATUS_MISSED;
    add_uncompared(result, doubts);
    FOR_EACH (const char, doubt, doubts)
        g_ptr_array_add(reasons, g_strdup(doubt));
    return doubts->len ? STATUS_UNDECIDED : STATUS_DONE;
}
