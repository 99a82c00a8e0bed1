/* PostMark's report. Its clock counts whole seconds, and takes none for one. */
#include "import/paste/reader.h"

#include <string.h>

#define NEARBY_BYTES 200

struct rate {
    double amount;
    double per_second;
};

struct report {
    double seconds;
    struct rate transactions; /* its amount is their seconds */
    struct rate created_alone;
    struct rate deleted_alone;
    struct rate data[2]; /* read, written */
    struct counters counters;
};

static double unit_bytes(struct span unit)
{
    return span_is(unit, "bytes") ? 1 : prefix_factor(*unit.start, KIB);
}

/* `pattern` has a number, and perhaps a second. Each line is looked for after the one before. */
static void find_line(const char **at, const char *pattern, double *amount, double *per_second)
{
    *amount = NAN;
    if (per_second)
        *per_second = NAN;
    scan_find(at, ahead(*at, NEARBY_BYTES), pattern, amount, per_second);
}

static struct rate find_data(const char **at, const char *pattern)
{
    struct rate rate;
    struct span units[2];

    if (!scan_find(at, ahead(*at, NEARBY_BYTES), pattern, &rate.amount, &units[0], &rate.per_second,
                   &units[1]))
        return (struct rate){NAN, NAN};
    return (struct rate){round(rate.amount * unit_bytes(units[0])),
                         rate.per_second * unit_bytes(units[1])};
}

static void read_rest(const char **at, struct report *report)
{
    double *of = report->counters.of;

    find_line(at, "%u seconds of transactions (%n per second)", &report->transactions.amount,
              &report->transactions.per_second);
    find_line(at, "%u created (", &of[COUNTER_FILES_CREATED], NULL);
    find_line(at, "Creation alone: %u files (%n per second)", &report->created_alone.amount,
              &report->created_alone.per_second);
    find_line(at, "%u read (", &of[COUNTER_FILES_READ], NULL);
    find_line(at, "%u appended (", &of[COUNTER_FILES_APPENDED], NULL);
    find_line(at, "%u deleted (", &of[COUNTER_FILES_DELETED], NULL);
    find_line(at, "Deletion alone: %u files (%n per second)", &report->deleted_alone.amount,
              &report->deleted_alone.per_second);
    report->data[0] = find_data(at, "%n %a read (%n %a per second)");
    report->data[1] = find_data(at, "%n %a written (%n %a per second)");
    of[COUNTER_BYTES_READ] = report->data[0].amount;
    of[COUNTER_BYTES_WRITTEN] = report->data[1].amount;
}

static void add_part(struct trial *trial, const char *part, enum metric metric, struct rate rate,
                     double seconds)
{
    struct sample sample = sample_new(part, metric);

    sample.printed[metric] = rate.per_second;
    sample.counters.of[metric_types[metric].numerator] = rate.amount;
    sample.counters.of[COUNTER_SECONDS] = seconds;
    /* The rates of files are cut off to whole numbers, so 0 only means less than 1. */
    if (rate.per_second > 0)
        trial_add(trial, &sample);
}

static void add(struct paste *paste, const struct report *report)
{
    const double *of = report->counters.of;
    double work[] = {or_zero(of[COUNTER_FILES_CREATED]), or_zero(of[COUNTER_BYTES_WRITTEN])};
    struct rate transactions = {of[COUNTER_FILES_READ] + of[COUNTER_FILES_APPENDED],
                                report->transactions.per_second};
    struct sample whole = sample_new(NULL, METRIC_REAL_S);
    bool is_new;
    struct trial *trial =
        paste_trial(paste, "postmark", KEY(KEY_NUMBER(work[0]), KEY_NUMBER(work[1])), &is_new);

    if (is_new) {
        trial->workload = "postmark";
        facts_set_number(trial->params, "number", report->created_alone.amount);
        facts_set_number(trial->params, "files_created", of[COUNTER_FILES_CREATED]);
        facts_set_number(trial->details, "clock_s", 1);
    }
    counters_merge(&whole.counters, &report->counters);
    whole.counters.of[COUNTER_SECONDS] = report->seconds;
    trial_add(trial, &whole)->totals_per_repeat = true;
    add_part(trial, "create", METRIC_OPS_PER_S, report->created_alone,
             report->created_alone.amount / report->created_alone.per_second);
    add_part(trial, "transactions", METRIC_OPS_PER_S, transactions, report->transactions.amount);
    add_part(trial, "delete", METRIC_OPS_PER_S, report->deleted_alone,
             report->deleted_alone.amount / report->deleted_alone.per_second);
    add_part(trial, "read", METRIC_BYTES_PER_S, report->data[0], report->seconds);
    add_part(trial, "write", METRIC_BYTES_PER_S, report->data[1], report->seconds);
}

static const char *read_report(struct paste *paste, const char *at)
{
    struct report report = {.counters = counters_unknown()};
    const char *start = at = word_before(at).start;

    if (!scan(&at, "%u seconds total", &report.seconds))
        return NULL;
    read_rest(&at, &report);
    if (!is_known(report.transactions.amount))
        return NULL;
    if (paste_claim(paste, (struct span){start, at},
                    (double[]){report.seconds, report.transactions.amount,
                               report.transactions.per_second, report.created_alone.per_second},
                    4, MAY_RECUR))
        add(paste, &report);
    return at;
}

/* The line that is most often quoted alone. */
static const char *read_transactions(struct paste *paste, const char *at)
{
    const char *start = at = word_before(at).start;
    struct span label = label_before(start);
    double figures[2];
    bool is_new;

    if (!scan(&at, "%u seconds of transactions (%n per second)", &figures[0], &figures[1]))
        return NULL;
    if (!paste_claim(paste, (struct span){start, at}, figures, 2, MAY_RECUR))
        return at;

    struct trial *trial = paste_trial(paste, "postmark", KEY(KEY_SPAN(label)), &is_new);

    if (is_new) {
        trial->workload = "postmark";
        facts_set_number(trial->details, "clock_s", 1);
        trial_qualify(trial, label);
    }
    add_part(trial, "transactions", METRIC_OPS_PER_S, (struct rate){NAN, figures[1]}, figures[0]);
    return at;
}

static const struct cue cues[] = {
    {"seconds of", read_transactions}, {"seconds total", read_report}, {NULL}};

const struct format format_postmark = {"PostMark", cues};
