/* What other tools' figures are worth. There are no counters here, only how the tool was run. */
#include "analysis/rule.h"
#include "base/text.h"

/* Few disks give this to one reader with no queue. */
#define CACHE_BYTES_PER_S 3e9
#define FEWEST_TICKS 20
#define NOISY_FACTOR 1.5
/* The kernel merges small requests, but not so many into one. */
#define MOST_MERGED 4096

static bool is(const json_t *facts, const char *key, const char *value)
{
    return text_equal(facts_text(facts, key), value);
}

static bool is_dd(const struct phase *phase)
{
    return is(phase->details, PASTED_FROM, "dd");
}

/* NAN unless fio printed the disk's statistics. */
static double ops_for_each_at_disk(const struct phase *phase, const char *key, enum counter bytes)
{
    const double *total = phase->totals.of;

    return total[bytes] == total[COUNTER_BYTES] && total[COUNTER_SECONDS] > 1
               ? total[COUNTER_OPS] / (facts_number(phase->details, key) + 1)
               : NAN;
}

static bool cached(const struct subject *subject, struct finding *finding)
{
    const struct phase *phase = subject->phase;
    double rate = phase_value(phase, METRIC_BYTES_PER_S);

    if (is(phase->details, "served_by", "memory"))
        finding_set_text(finding, "The command names no file or disk, so none was measured.");
    else if (is(phase->details, "served_by", "page cache"))
        finding_set_text(finding, "These reads came from the page cache: this is memory's speed.");
    else if (is(phase->details, "served_by", "drive cache"))
        finding_set_text(finding, "The same blocks were read again and again, from the drive's "
                                  "cache. This is the interface's rate, not the medium's.");
    else if (is_dd(phase) && text_equal(phase->workload, "read") &&
             phase_param_is(phase, "cache", "buffered") && rate > CACHE_BYTES_PER_S)
        finding_set_text(finding, "A buffered read at %s most likely came from the page cache.",
                         format_value(rate, UNIT_BYTES_PER_S).text);
    else if (ops_for_each_at_disk(phase, "disk_reads", COUNTER_BYTES_READ) > MOST_MERGED)
        finding_set_text(finding, "Of %s reads the disk saw %.0f, so they came from a cache.",
                         format_value(phase->totals.of[COUNTER_OPS], UNIT_COUNT).text,
                         facts_number(phase->details, "disk_reads"));
    return finding->text;
}

static bool unflushed(const struct subject *subject, struct finding *finding)
{
    const struct phase *phase = subject->phase;
    bool is_left_in_memory =
        phase_param_is(phase, "flush", "none") && phase_param_is(phase, "cache", "buffered");
    double own_s = phase->totals.of[COUNTER_SECONDS] / phase->totals.of[COUNTER_REPEATS];
    double real_s = phase_value(phase, METRIC_REAL_S);

    if (is_left_in_memory && real_s > own_s + 1 && real_s > CLEARLY_MORE * own_s)
        finding_set_text(
            finding,
            "dd's own clock left out the flush. The whole timed command took %s, which gives %s.",
            format_value(real_s, UNIT_SECONDS).text,
            format_value(facts_number(phase->params, "size") / real_s, UNIT_BYTES_PER_S).text);
    else if (is_left_in_memory)
        finding_set_text(finding,
                         "The writes were never flushed while dd's clock ran, so up to %s may "
                         "still have been in memory. GNU dd flushes with conv=fsync.",
                         format_value(facts_number(phase->params, "size"), UNIT_BYTES).text);
    else if (ops_for_each_at_disk(phase, "disk_writes", COUNTER_BYTES_WRITTEN) > MOST_MERGED)
        finding_set_text(finding, "Of %s writes the disk saw %.0f, so the data did not reach it.",
                         format_value(phase->totals.of[COUNTER_OPS], UNIT_COUNT).text,
                         facts_number(phase->details, "disk_writes"));
    return finding->text;
}

static bool clock_floor(const struct subject *subject, struct finding *finding)
{
    const struct phase *phase = subject->phase;
    double clock_s = facts_number(phase->details, "clock_s");
    double seconds = phase->totals.of[COUNTER_SECONDS] / phase->totals.of[COUNTER_REPEATS];
    struct short_text tick = format_value(clock_s, UNIT_SECONDS);

    if (seconds <= clock_s)
        finding_set_text(finding,
                         "It took no more than one tick of its clock, %s, so the figure is the "
                         "clock's and says nothing of the speed.",
                         tick.text);
    else if (seconds < FEWEST_TICKS * clock_s || is(phase->details, "timed_by", "date"))
        finding_set_text(
            finding, "It was timed %sas %s +/- %s, which leaves %.2g%% open either way.",
            is(phase->details, "timed_by", "date") ? "by date " : "",
            format_value(seconds, UNIT_SECONDS).text, tick.text, 100 * clock_s / seconds);
    return is_known(clock_s) && finding->text;
}

static bool lies_far_apart(const struct phase *phase, enum metric metric, struct finding *finding)
{
    struct summary runs = figure_summary(&phase->figures[metric]);
    enum unit unit = metric_types[metric].unit;

    finding_set_text(finding,
                     "Its runs range from %s to %s%s, so their mean says little. If they are of "
                     "different set-ups, put each in a file of its own and compare those.",
                     format_value(runs.min, unit).text, format_value(runs.max, unit).text,
                     metric == phase->primary ? "" : " of CPU per GiB");
    return runs.max > NOISY_FACTOR * runs.min && runs.stddev > 0.2 * runs.mean;
}

static bool noisy(const struct subject *subject, struct finding *finding)
{
    const struct phase *phase = subject->phase;

    if (!phase_is_pasted(phase) || phase->primary == METRIC_VALUE)
        return false;

    return lies_far_apart(phase, phase->primary, finding) ||
           lies_far_apart(phase, METRIC_CPU_NS_PER_BYTE, finding);
}

const struct rule rule_pasted_cached = {"cached", FOR_EACH_PHASE, cached};
const struct rule rule_pasted_unflushed = {"unflushed", FOR_EACH_PHASE, unflushed};
const struct rule rule_pasted_clock_floor = {"clock-floor", FOR_EACH_PHASE, clock_floor};
const struct rule rule_pasted_noisy = {"noisy", FOR_EACH_PHASE, noisy};
