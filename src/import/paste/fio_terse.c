/* fio's terse lines, versions 3 to 5. They give no options, and so no CPU cost or depth. */
#include "import/paste/fio.h"

#include "base/text.h"

#include <string.h>

#define MOST_JOBS 1000
/* What is read of a line lies well within this. */
#define LONGEST_ROW 8192
#define FEWEST_FIELDS 40
/* Two clones cannot both have so much of their group's bandwidth. */
#define WHOLE_SHARE_PERCENT 75

struct terse_state {
    char name[FIO_NAME_BYTES]; /* of the line before */
    bool was_whole;
    bool is_at_intervals;
};

/* fio writes 0 for what it did not measure, and for what it cut off to that. */
static double measured(double value)
{
    return value > 0 ? value : NAN;
}

static bool scan_flow(const char **at, double version, struct fio_flow *flow, double *share_percent)
{
    static const double wanted[] = {50, 99, 99.9};
    double percent;
    double us;

    if (!scan(at, "%u;%u;%u;%u;%N;%N;%N;%N;%N;%N;%N;%N;", &flow->bytes, &flow->bytes_per_s,
              &flow->ops_per_s, &flow->seconds))
        return false;
    while (scan(at, "%n%%=%u;", &percent, &us))
        for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
            if (percent == wanted[i])
                flow->percentiles_ns[i] = 1e3 * measured(us);
    if (!scan(at, "%N;%n;%n;%N;%N;%N;%n%%;%N;%N;", &flow->max_ns, &flow->mean_ns, &percent) ||
        (version == 5 && !scan(at, "%N;%N;%N;%N;%N;%N;")))
        return false;
    *share_percent = fmax(*share_percent, percent);
    flow->bytes *= KIB;
    flow->seconds /= 1e3;
    flow->bytes_per_s = KIB * measured(flow->bytes_per_s);
    flow->ops_per_s = measured(flow->ops_per_s);
    flow->ops = round(flow->ops_per_s * flow->seconds);
    flow->max_ns = 1e3 * measured(flow->max_ns);
    flow->mean_ns = 1e3 * measured(flow->mean_ns);
    return true;
}

static double bytes_of(const struct fio_job *job)
{
    return job->flows[FIO_READ].bytes + job->flows[FIO_WRITE].bytes +
           or_zero(job->flows[FIO_TRIM].bytes);
}

/* A repeat has the size or the time of the run before it; a later report has more of both. */
static bool goes_on_from(const struct fio_job *job, const struct fio_job *earlier, double least_s)
{
    return bytes_of(job) >= bytes_of(earlier) + (least_s > 0) &&
           fio_seconds(job) >= fio_seconds(earlier) + least_s;
}

static struct fio_job *find_held(struct paste *paste, const struct fio_job *job)
{
    for (guint i = 0; i < fio_held(paste)->len; i++) {
        struct fio_job *held = &g_array_index(fio_held(paste), struct fio_job, i);

        if (held->group == job->group && text_equal(held->name, job->name))
            return held;
    }
    return NULL;
}

/* With no process number or time of day, only the figures tell how two lines of a job belong. */
static void hold(struct paste *paste, const struct fio_job *job, bool is_whole)
{
    struct terse_state *state = paste_state(paste, &format_fio_terse, sizeof *state);
    struct fio_job *earlier = find_held(paste, job);

    if (earlier && text_equal(state->name, job->name) && !(is_whole && state->was_whole)) {
        earlier->flaw = "its terse lines may be clones or repeats, which fio's JSON would tell";
    } else if (earlier && !earlier->flaw &&
               goes_on_from(job, earlier, state->is_at_intervals ? 0 : FIO_LEAST_PROGRESS_S)) {
        if (!state->is_at_intervals)
            paste_problem(paste, job->where.start,
                          "this job has got further than in an earlier "
                          "line, as with --status-interval, so only its last line counts");
        *earlier = *job;
        state->is_at_intervals = true;
    } else {
        if (earlier || fio_held(paste)->len == MOST_JOBS) {
            fio_end_run(paste);
            state->is_at_intervals = false;
        }
        g_array_append_val(fio_held(paste), *job);
    }
    memcpy(state->name, job->name, sizeof state->name);
    state->was_whole = is_whole;
}

/* Reads the fields from `at` on, and returns their end. `where` may leave its end open. */
static const char *read_fields(struct paste *paste, const char *at, struct span where)
{
    struct fio_job job = fio_job_new(where.start);
    struct span name;
    double version;
    double share_percent = 0;
    int count = 0;

    if (!scan(&at, "%u;fio-%T;%t;%u;%u;", &version, &name, &job.group, &job.error) || version < 3 ||
        version > 5)
        return NULL;
    g_snprintf(job.name, sizeof job.name, "%.*s", SPAN(name));
    while (count < (version == 3 ? FIO_TRIM : FIO_DIRECTIONS) &&
           scan_flow(&at, version, &job.flows[count], &share_percent))
        count++;
    job.where.end = where.end ? where.end : at;
    if (count > FIO_WRITE && scan_find(&at, rest_of_line(at).end, "%%;%N%%;%u;", &job.switches))
        hold(paste, &job, share_percent >= WHOLE_SHARE_PERCENT);
    else
        paste_problem(paste, where.start,
                      "this terse line of fio's is cut off or changed, or has reads and writes as "
                      "one");
    return at;
}

static const char *read_line(struct paste *paste, const char *at)
{
    at = back_over(at, G_CSET_DIGITS);
    return read_fields(paste, at, (struct span){at, NULL});
}

/* As a spreadsheet saves it: with quotes, or with whatever follows the version for a separator. */
static const char *read_row(struct paste *paste, const char *at)
{
    const char *version = back_over(at, "\" ,;.0") - 1;

    if (version + 1 == at || !g_ascii_isdigit(*version) ||
        !strchr("\n", back_over(version, "\" ")[-1]))
        return NULL;

    struct span row = {version, version + strcspn(version, "\n")};
    g_autofree char *line = g_strndup(row.start, (size_t)MIN(span_length(row), LONGEST_ROW));
    g_auto(GStrv) unquoted = g_strsplit(line, "\"", -1);
    g_autofree char *plain = g_strjoinv("", unquoted);
    g_autofree char *separator = g_strndup(plain + 1, strcspn(plain + 1, "f"));
    g_auto(GStrv) fields = *separator ? g_strsplit(plain, separator, -1) : NULL;

    if (!fields || g_strv_length(fields) < FEWEST_FIELDS)
        return NULL;

    g_autofree char *clean = g_strjoinv(";", fields);

    if (!read_fields(paste, clean, row))
        paste_problem(paste, row.start,
                      "the fields of this terse line of fio's cannot be told apart");
    return row.end;
}

/* Its fields would pass for columns of numbers. */
static const char *read_version_2(struct paste *paste, const char *at)
{
    if (!span_begins(line_at(at), "2;"))
        return NULL;
    paste_problem(paste, at, "version 2 of fio's terse output is not read; 3, 4 and 5 are");
    return rest_of_line(at).end;
}

static const struct cue cues[] = {
    {";fio-", read_line}, {"fio-#", read_row}, {";1.000000%=", read_version_2}, {NULL}};

const struct format format_fio_terse = {"fio terse", cues, fio_finish};
