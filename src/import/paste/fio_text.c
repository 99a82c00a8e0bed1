/* fio's normal output, from version 1 to 3. Its progress lines are passed over. */
#include "import/paste/dates.h"
#include "import/paste/fio.h"

#include <string.h>

#define MOST_HEADERS 64
#define LONGEST_COMMAND 1000
#define NEARBY_BYTES 200
#define PERCENTILES_BYTES 700
#define LONGEST_JOB_BYTES 3000

struct fio_state {
    struct fio_job headers[MOST_HEADERS]; /* what fio said of each job at the start */
    unsigned header_count;
    bool has_reported; /* since those */
    double direct;
    const char *direct_at;
    struct fio_job typed; /* what the latest command line said, if `command` has a start */
    struct fio_job job;   /* the one being read, if its `where` has a start */
    struct fio_flow *flow;
    const char *last_job_end;
};

static struct fio_state *state_of(struct paste *paste)
{
    return paste_state(paste, &format_fio, sizeof(struct fio_state));
}

static void close_job(struct paste *paste)
{
    struct fio_state *state = state_of(paste);

    if (state->job.where.start) {
        fio_hold(paste, &state->job);
        state->last_job_end = state->job.where.end;
    }
    state->job.where.start = NULL;
    state->flow = NULL;
}

/* The job that a line at `at` belongs to, or NULL. */
static struct fio_job *job_at(struct paste *paste, const char *at)
{
    struct fio_job *job = &state_of(paste)->job;

    return job->where.start && at - job->where.end < LONGEST_JOB_BYTES ? job : NULL;
}

/* The name stands before the colon; one of several words is taken whole only from a line's start.
 */
static struct fio_job job_named(const char *at)
{
    struct span name = word_before(at);
    struct span whole = {line_at(name.start).start, name.end};

    name = span_count_words(whole) <= 4 && !span_has(whole, '=') && !span_has(whole, ']') &&
                   !span_has((struct span){whole.start, MAX(whole.start, name.start)}, ':')
               ? whole
               : name;

    struct fio_job job = fio_job_new(name.start);

    if (span_length(name) > 1)
        g_snprintf(job.name, sizeof job.name, "%.*s", span_length(name) - (name.end[-1] == ':'),
                   name.start);
    return job;
}

static const char *read_header(struct paste *paste, const char *at)
{
    struct fio_state *state = state_of(paste);
    const char *start = at;
    struct span pattern;
    struct span engine;
    double group;

    if (!scan(&at, "(g=%u): rw=%a, bs=", &group, &pattern))
        return NULL;

    struct fio_job job = job_named(start);

    job.group = group;
    close_job(paste);
    if (state->has_reported) {
        fio_end_run(paste);
        state->header_count = 0;
        state->has_reported = false;
    }
    g_snprintf(job.pattern, sizeof job.pattern, "%.*s", SPAN(pattern));
    if (strstr(job.pattern, "write") && !strstr(job.pattern, "read"))
        (void)(scan(&at, "(R) %T, (W) ") || scan(&at, "%N%A-%N%A/"));
    scan(&at, "(R) ");
    job.block_bytes = fio_block_bytes(at);
    if (scan_find(&at, ahead(at, NEARBY_BYTES), "ioengine=%t, iodepth=%u", &engine, &job.depth))
        g_snprintf(job.engine, sizeof job.engine, "%.*s", SPAN(engine));
    if (state->header_count < MOST_HEADERS)
        state->headers[state->header_count++] = job;
    return at;
}

static void take_options(const struct fio_state *state, struct fio_job *job)
{
    const struct fio_job *told = state->typed.command.start ? &state->typed : NULL;

    for (unsigned i = 0; i < state->header_count; i++)
        if (!strcmp(state->headers[i].name, job->name) && state->headers[i].group == job->group)
            told = &state->headers[i];
    if (told) {
        memcpy(job->pattern, told->pattern, sizeof job->pattern);
        memcpy(job->engine, told->engine, sizeof job->engine);
        job->block_bytes = told->block_bytes;
        job->depth = told->depth;
    }
    job->command = state->typed.command;
    job->direct = state->direct_at ? state->direct : NAN;
}

static const char *read_job(struct paste *paste, const char *at)
{
    struct fio_state *state = state_of(paste);
    struct fio_job job = job_named(at);

    if (!scan(&at, "(groupid=%u, jobs=%u): err= %u", &job.group, &job.threads, &job.error))
        return NULL;
    close_job(paste);
    if (scan_find(&at, ahead(at, NEARBY_BYTES), "pid=%u", &job.pid) && *at == ':')
        job.reported_s =
            time_of_day_s((struct span){at, ahead(at, sizeof ": Wed Sep 30 23:59:59")});
    take_options(state, &job);
    job.where.end = at;
    state->job = job;
    state->has_reported = true;
    return at;
}

/* Until version 2.17, "KB" was 1024 bytes too. Since then "kB" and "MB" are decimal. */
static bool scan_bytes(const char **at, bool is_new, double *bytes)
{
    struct span unit;

    if (!scan(at, " %g\t%a", bytes, &unit))
        return false;
    if (*unit.start != 'B')
        *bytes *= prefix_factor(*unit.start, is_new && unit.start[1] != 'i' ? 1000 : KIB);
    *bytes /= scan_within(unit, "%A") && unit.end[-1] == 't' ? 8 : 1;
    return true;
}

static bool scan_count(const char **at, double *count)
{
    if (!scan(at, " %g", count))
        return false;
    if (**at == 'k' || **at == 'K' || **at == 'M')
        *count *= prefix_factor(*(*at)++, 1000);
    return true;
}

static bool scan_flow(const char **at, struct fio_flow *flow)
{
    double ms = NAN;

    if (scan(at, "IOPS=")) {
        if (!scan_count(at, &flow->ops_per_s) || !scan(at, ", BW=") ||
            !scan_bytes(at, true, &flow->bytes_per_s))
            return false;
        if (scan(at, "/s (%T) (") && scan_bytes(at, true, &flow->bytes))
            scan(at, "/%gmsec)", &ms);
    } else {
        if (!scan(at, "io=") || !scan_bytes(at, false, &flow->bytes) || !scan(at, " , bw=") ||
            !scan_bytes(at, false, &flow->bytes_per_s))
            return false;
        if (scan(at, "/s , iops="))
            scan_count(at, &flow->ops_per_s);
        scan_find(at, ahead(*at, sizeof "/s , runt"), "runt= %g msec", &ms);
    }
    flow->seconds = ms / 1e3;
    /* The rate is cut off to a whole number. */
    flow->ops_per_s = flow->ops_per_s > 0 ? flow->ops_per_s : NAN;
    flow->ops = round(flow->ops_per_s * flow->seconds);
    return true;
}

static int direction_of(struct span word)
{
    int direction = 0;

    while (direction < FIO_DIRECTIONS && !span_is(word, fio_direction_names[direction]))
        direction++;
    return direction;
}

/* A line that was pasted without its job stands for a run of its own. */
static void start_nameless(struct paste *paste, const char *at, int direction)
{
    struct fio_state *state = state_of(paste);
    struct fio_job *job = job_at(paste, at);

    if (job && !is_known(job->flows[direction].bytes_per_s) &&
        (is_known(job->pid) || line_before(at).start <= job->where.end))
        return;
    close_job(paste);
    fio_end_run(paste);
    state->job = fio_job_new(at);
    take_options(state, &state->job);
    state->has_reported = true;
}

static const char *read_flow(struct paste *paste, const char *at)
{
    struct fio_state *state = state_of(paste);
    struct fio_flow flow = fio_job_new(at).flows[0];
    struct span word = word_before(back_over(at, ": "));
    int direction = direction_of(word);

    if (direction == FIO_DIRECTIONS || !g_ascii_islower(*word.start) || !scan_flow(&at, &flow))
        return NULL;
    start_nameless(paste, word.start, direction);
    state->flow = &state->job.flows[direction];
    *state->flow = flow;
    return state->job.where.end = at;
}

static double unit_ns(struct span unit)
{
    return span_is(unit, "nsec")   ? 1
           : span_is(unit, "usec") ? 1e3
           : span_is(unit, "msec") ? 1e6
                                   : NAN;
}

static const char *read_percentiles(struct fio_flow *flow, const char *at)
{
    static const char *const patterns[] = {"50.00th=[ %g]", "99.00th=[ %g]", "99.90th=[ %g]"};
    const char *limit = ahead(at, PERCENTILES_BYTES);
    struct span unit;

    if (!scan(&at, "%A percentiles (%a):", &unit))
        return NULL;

    const char *end = at;

    while (end < limit &&
           (scan(&end, " | %Nth=[ %G]") || scan(&end, ", %Nth=[ %G]") || scan(&end, ",")))
        ;
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (scan_find(&at, end, patterns[i], &flow->percentiles_ns[i]))
            flow->percentiles_ns[i] *= unit_ns(unit);
    return end;
}

/* The total latency, or else that of completion. */
static const char *read_latency(struct paste *paste, const char *at)
{
    struct fio_state *state = state_of(paste);
    struct fio_job *job = job_at(paste, at);
    struct span unit;
    double max;
    double mean;

    if (!job || !state->flow)
        return NULL;

    const char *end = read_percentiles(state->flow, at);

    if (end)
        return job->where.end = end;
    if (!scan(&at, "%A (%a): min=%T, max=", &unit) || !scan_count(&at, &max) ||
        !scan(&at, " , avg=") || !scan_count(&at, &mean))
        return NULL;
    state->flow->mean_ns = mean * unit_ns(unit);
    state->flow->max_ns = max * unit_ns(unit);
    return job->where.end = at;
}

static const char *read_cpu(struct paste *paste, const char *at)
{
    struct fio_job *job = job_at(paste, at);

    if (!job || !scan(&at, "usr=%n%%, sys=%n%%, ctx=%u", &job->user_percent, &job->system_percent,
                      &job->switches))
        return NULL;
    return job->where.end = at;
}

static const char *read_depths(struct paste *paste, const char *at)
{
    struct fio_job *job = job_at(paste, at);

    if (!job || !scan(&at, "IO depths :"))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(job->depth_percents); i++)
        scan(&at, " %T=%n%%", &job->depth_percents[i]);
    return job->where.end = at;
}

static const char *read_issued(struct paste *paste, const char *at)
{
    struct fio_job *job = job_at(paste, at);

    if (!job || !scan(&at, "issued%T: total="))
        return NULL;
    for (int i = 0; i < FIO_DIRECTIONS; i++) {
        double count;

        scan(&at, "%A=");
        /* A ramp is counted here by some versions, and not in the rates. */
        if (scan(&at, "%u", &count) && job->flows[i].seconds > 0 &&
            !(fabs(count - job->flows[i].ops) > 0.02 * count + job->flows[i].seconds))
            job->flows[i].ops = count;
        at += *at == ',' || *at == '/';
    }
    scan_find(&at, ahead(at, NEARBY_BYTES), "%%, depth=%u", &job->depth);
    return job->where.end = at;
}

/* The sum of a group repeats its jobs, so it counts only where it stands alone. */
static const char *read_group(struct paste *paste, const char *at)
{
    struct fio_state *state = state_of(paste);
    struct fio_flow flow = fio_job_new(at).flows[0];
    struct span word;
    double ms = NAN;

    if (!scan(&at, "%a: ", &word))
        return NULL;
    if (scan(&at, "bw=") && scan_bytes(&at, true, &flow.bytes_per_s)) {
        if (scan_find(&at, ahead(at, NEARBY_BYTES), "io=") && scan_bytes(&at, true, &flow.bytes))
            scan(&at, " (%T), run=%U-%umsec", &ms);
    } else if (scan(&at, "io=") && scan_bytes(&at, false, &flow.bytes) && scan(&at, ", aggrb=") &&
               scan_bytes(&at, false, &flow.bytes_per_s)) {
        scan_find(&at, ahead(at, NEARBY_BYTES), "maxt= %gmsec", &ms);
    } else {
        return NULL;
    }
    flow.seconds = ms / 1e3;
    for (guint i = 0; i <= fio_held(paste)->len; i++) {
        const struct fio_job *job =
            i ? &g_array_index(fio_held(paste), struct fio_job, i - 1) : job_at(paste, word.start);
        const struct fio_flow *own = job ? &job->flows[direction_of(word)] : NULL;

        if (own && !job->is_a_sum && fabs(own->seconds - flow.seconds) < 1e-4)
            return at;
    }
    if (state->last_job_end && word.start - state->last_job_end < NEARBY_BYTES &&
        fio_latest(paste) && !fio_latest(paste)->is_a_sum)
        return at;
    start_nameless(paste, word.start, direction_of(word));
    state->job.flows[direction_of(word)] = flow;
    state->job.is_a_sum = true;
    return state->job.where.end = at;
}

static const char *read_status(struct paste *paste, const char *at)
{
    close_job(paste);
    fio_end_report(paste);
    return at + 1;
}

static const char *read_disk(struct paste *paste, const char *at)
{
    double ops[2];

    if (!scan(&at, "ios=%u/%u, ", &ops[0], &ops[1]))
        return NULL;
    for (guint i = 0; i < fio_held(paste)->len; i++) {
        struct fio_job *job = &g_array_index(fio_held(paste), struct fio_job, i);

        for (int side = 0; side < 2 && at - job->where.end < LONGEST_JOB_BYTES; side++)
            job->disk_ops[side] = fmax(job->disk_ops[side], ops[side]);
    }
    return at;
}

/* From a command line or a job file. Where they disagree, it is not known which job had which. */
static const char *read_direct(struct paste *paste, const char *at)
{
    struct fio_state *state = state_of(paste);
    double direct;

    if (!scan(&at, "direct=%u", &direct))
        return NULL;

    bool is_first = !state->direct_at || paste->done > state->direct_at;

    state->direct = is_first || direct == state->direct ? direct : NAN;
    return state->direct_at = at;
}

/* Its options, over continued or wrapped lines; or else the name of a job file. */
static struct span command_at(const char *at)
{
    struct span command = {at, rest_of_line(at).end};

    while (span_length(command) < LONGEST_COMMAND &&
           (command.end[-1] == '\\' || scan(&(const char *){command.end}, "\t\n\t--%A"))) {
        struct span next = line_after(command.end);

        if (!span_length(next))
            break;
        command.end = next.end;
    }
    return command;
}

static void read_options(struct span command, struct fio_job *job)
{
    const char *second = command.start;
    struct span word;

    /* With several jobs it is not plain which option is whose. */
    if (scan_find(&second, command.end, "-name=") &&
        scan_within((struct span){second, command.end}, "-name="))
        return;
    if (scan_within(command, "-rw=%a", &word) || scan_within(command, "-readwrite=%a", &word))
        g_snprintf(job->pattern, sizeof job->pattern, "%.*s", SPAN(word));
    if (scan_within(command, "-ioengine=%w", &word))
        g_snprintf(job->engine, sizeof job->engine, "%.*s", SPAN(word));
    if (scan_within(command, "-bs=%w", &word) || scan_within(command, "-blocksize=%w", &word))
        job->block_bytes = span_has(word, ',') ? NAN : fio_block_bytes(word.start);
    scan_within(command, "-iodepth=%u", &job->depth);
}

static const char *read_command(struct paste *paste, const char *at)
{
    struct fio_state *state = state_of(paste);
    struct span typed = after_prompt(line_at(at));

    if (!scan(&(const char *){at}, "fio\t-") && !(span_length(typed) && at - typed.start <= 5))
        return NULL;
    close_job(paste);
    if (state->has_reported) {
        fio_end_run(paste);
        state->direct_at = NULL;
        state->header_count = 0;
        state->has_reported = false;
    }
    state->typed = fio_job_new(at);
    state->typed.command = command_at(at);
    read_options(state->typed.command, &state->typed);
    return NULL;
}

static const char *read_failure(struct paste *paste, const char *at)
{
    const char *start = at;
    struct span reason = rest_of_line(at);

    if (!scan(&at, "fio: pid=%U, err=%U/"))
        return NULL;
    if (scan_find(&at, reason.end, ", error="))
        reason.start = at;

    g_autofree char *text = span_text(reason);

    paste_problem(paste, start, "fio's run failed: %s", text);
    return reason.end;
}

static void finish(struct paste *paste)
{
    close_job(paste);
    fio_finish(paste);
}

static const struct cue cues[] = {
    {"(g=", read_header},       {"(groupid=", read_job},    {"IOPS=", read_flow},
    {"io=", read_flow},         {"lat ", read_latency},     {"clat ", read_latency},
    {"usr=", read_cpu},         {"IO depths", read_depths}, {"issued", read_issued},
    {"READ:", read_group},      {"WRITE:", read_group},     {"TRIM:", read_group},
    {"ios=", read_disk},        {"direct=", read_direct},   {"Run status group", read_status},
    {"fio: pid", read_failure}, {"fio ", read_command},     {NULL},
};

const struct format format_fio = {"fio", cues, finish};
