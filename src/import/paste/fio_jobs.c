#include "import/paste/fio.h"

#include "base/text.h"

#include <string.h>

#define MOST_HELD 4096
/* fio's times of day are whole seconds. */
#define SAME_MOMENT_S 1
#define PATTERNS "read write trim randread randwrite rw randrw"

const char *const fio_direction_names[FIO_DIRECTIONS] = {"read", "write", "trim"};

struct jobs {
    GArray *held;
    guint latest;
    guint reported; /* so many are of a report that is over */
};

/* Each output format has jobs of its own, under a key that is no format's. */
static struct jobs *jobs_of(struct paste *paste)
{
    struct jobs *jobs = paste_state(paste, paste->format->cues, sizeof *jobs);

    if (!jobs->held)
        jobs->held = g_array_new(false, false, sizeof(struct fio_job));
    return jobs;
}

GArray *fio_held(struct paste *paste)
{
    return jobs_of(paste)->held;
}

static struct fio_job *job_at(const struct jobs *jobs, guint index)
{
    return &g_array_index(jobs->held, struct fio_job, index);
}

struct fio_job *fio_latest(struct paste *paste)
{
    struct jobs *jobs = jobs_of(paste);

    return jobs->held->len ? job_at(jobs, jobs->latest) : NULL;
}

struct fio_job fio_job_new(const char *at)
{
    const struct fio_flow flow = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, {NAN, NAN, NAN}};

    return (struct fio_job){
        .where = {at, at},
        .name = "fio",
        .block_bytes = NAN,
        .depth = NAN,
        .direct = NAN,
        .threads = NAN,
        .pid = NAN,
        .reported_s = NAN,
        .flows = {flow, flow, flow},
        .user_percent = NAN,
        .system_percent = NAN,
        .thread_seconds = NAN,
        .switches = NAN,
        .disk_ops = {NAN, NAN},
    };
}

double fio_block_bytes(const char *at)
{
    double sizes[2] = {NAN, NAN};

    for (int i = 0; i < 2 && scan(&at, "%n", &sizes[i]); i++) {
        struct span unit = {"B"};

        scan(&at, "%a", &unit);
        sizes[i] *= g_ascii_tolower(*unit.start) == 'b' ? 1 : prefix_factor(*unit.start, KIB);
        if (!scan(&at, "-"))
            break;
    }
    return sizes[0] < sizes[1] ? NAN : sizes[0];
}

static bool flows(const struct fio_flow *flow)
{
    return flow->bytes_per_s > 0 || flow->ops_per_s > 0;
}

double fio_seconds(const struct fio_job *job)
{
    return fmax(job->flows[0].seconds, fmax(job->flows[1].seconds, job->flows[2].seconds));
}

/* For what ran at the same time. Percentiles cannot be added. */
static void add_flow(struct fio_flow *sum, const struct fio_flow *flow)
{
    if (!flows(flow))
        return;
    if (!flows(sum)) {
        *sum = *flow;
        return;
    }
    *sum = (struct fio_flow){
        sum->ops_per_s + flow->ops_per_s,
        sum->bytes_per_s + flow->bytes_per_s,
        sum->ops + flow->ops,
        sum->bytes + flow->bytes,
        fmax(sum->seconds, flow->seconds),
        (sum->mean_ns * sum->ops + flow->mean_ns * flow->ops) / (sum->ops + flow->ops),
        fmax(sum->max_ns, flow->max_ns),
        {NAN, NAN, NAN},
    };
}

static double thread_seconds_of(const struct fio_job *job)
{
    return is_known(job->thread_seconds) ? job->thread_seconds : job->threads * fio_seconds(job);
}

static void add_clone(struct fio_job *sum, const struct fio_job *clone)
{
    double ours = thread_seconds_of(sum);
    double theirs = thread_seconds_of(clone);

    sum->thread_seconds = ours + theirs;
    sum->user_percent = (sum->user_percent * ours + clone->user_percent * theirs) / (ours + theirs);
    sum->system_percent =
        (sum->system_percent * ours + clone->system_percent * theirs) / (ours + theirs);
    sum->threads += clone->threads;
    sum->switches += clone->switches;
    sum->error = fmax(sum->error, clone->error);
    sum->where.end = MAX(sum->where.end, clone->where.end);
    for (int i = 0; i < FIO_DIRECTIONS; i++)
        add_flow(&sum->flows[i], &clone->flows[i]);
}

/* fio counts depths in powers of two, so this takes the most that each class allows. */
static double depth_reached(const struct fio_job *job)
{
    double sum = 0;
    double all = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(job->depth_percents); i++) {
        bool is_last = i + 1 == G_N_ELEMENTS(job->depth_percents);

        sum += job->depth_percents[i] * fmin(job->depth, is_last ? INFINITY : (2 << i) - 1.0);
        all += job->depth_percents[i];
    }
    return is_known(job->depth) && all > 0 ? job->threads * sum / all : NAN;
}

static struct sample sample_of(const char *part, const struct fio_flow *flow,
                               const struct fio_job *job)
{
    bool by_ops = g_str_has_prefix(job->pattern, "rand") ||
                  (!*job->pattern && flow->bytes_per_s / flow->ops_per_s < 64 * KIB);
    struct sample sample =
        sample_new(part, by_ops && flow->ops_per_s > 0 ? METRIC_OPS_PER_S : METRIC_BYTES_PER_S);

    sample.counters.of[COUNTER_OPS] = flow->ops;
    sample.counters.of[COUNTER_BYTES] = flow->bytes;
    sample.counters.of[COUNTER_SECONDS] = flow->seconds;
    sample.counters.of[COUNTER_LATENCY_NS] = flow->mean_ns * flow->ops;
    sample.printed[METRIC_OPS_PER_S] = flow->ops_per_s;
    sample.printed[METRIC_BYTES_PER_S] = flow->bytes_per_s;
    sample.printed[METRIC_LATENCY_MEAN_NS] = flow->mean_ns;
    sample.printed[METRIC_LATENCY_P50_NS] = flow->percentiles_ns[0];
    sample.printed[METRIC_LATENCY_P99_NS] = flow->percentiles_ns[1];
    sample.printed[METRIC_LATENCY_P999_NS] = flow->percentiles_ns[2];
    return sample;
}

static void keep_longest(struct phase *phase, const struct fio_flow *flow)
{
    if (phase)
        facts_set_number(phase->details, "latency_max_ns",
                         fmax(flow->max_ns, facts_number(phase->details, "latency_max_ns")));
}

static void add_whole(struct trial *trial, const struct fio_job *job, const struct fio_flow *all)
{
    struct sample sample = sample_of(NULL, all, job);
    double *of = sample.counters.of;

    sample_set_cpu(&sample, job->user_percent / 100 * thread_seconds_of(job),
                   job->system_percent / 100 * thread_seconds_of(job));
    of[COUNTER_BYTES_READ] = job->flows[FIO_READ].bytes;
    of[COUNTER_BYTES_WRITTEN] = job->flows[FIO_WRITE].bytes;
    of[COUNTER_CONTEXT_SWITCHES] = job->switches;
    if (is_known(depth_reached(job))) {
        of[COUNTER_DEPTH_SAMPLES] = all->ops;
        of[COUNTER_DEPTH_SUM] = all->ops * depth_reached(job);
    }

    struct phase *phase = trial_add(trial, &sample);

    keep_longest(phase, all);
    if (phase && is_known(job->disk_ops[0])) {
        facts_add(phase->details, "disk_reads", job->disk_ops[0]);
        facts_add(phase->details, "disk_writes", job->disk_ops[1]);
    }
}

static void describe(struct trial *trial, const struct fio_job *job)
{
    if (span_among(span_of(job->pattern), PATTERNS))
        trial->workload = g_intern_string(job->pattern);
    facts_set_span(trial->details, "command", job->command);
    facts_set_number(trial->params, "bs", job->block_bytes);
    facts_set_number(trial->params, "depth", job->depth);
    facts_set_number(trial->params, "jobs", job->threads);
    facts_set_text(trial->params, "engine", job->engine);
    facts_set_text(trial->params, "pattern", job->pattern);
    if (is_known(job->direct))
        facts_set_text(trial->params, "cache", job->direct > 0 ? "direct" : "buffered");

    g_autofree char *depth = g_strdup_printf("q%.0f", job->depth);
    g_autofree char *threads = g_strdup_printf("x%.0f", job->threads);

    trial_qualify(trial, span_of(job->pattern));
    trial_qualify_size(trial, job->block_bytes);
    trial_qualify(trial, span_of(is_known(job->depth) ? depth : ""));
    trial_qualify(trial, span_of(is_known(job->threads) ? threads : ""));
    trial_qualify(trial, span_of(job->engine));
}

static void add_job(struct paste *paste, const struct fio_job *job)
{
    struct fio_flow all = fio_job_new(NULL).flows[0];
    struct {
        double block_bytes, depth, threads, direct, group, files, directions;
    } key = {or_zero(job->block_bytes), or_zero(job->depth), or_zero(job->threads),
             or_zero(job->direct + 1),  job->group,          job->files};
    int count = 0;
    bool is_new;

    for (int i = 0; i < FIO_DIRECTIONS; i++) {
        add_flow(&all, &job->flows[i]);
        count += flows(&job->flows[i]);
        key.directions += flows(&job->flows[i]) << i;
    }
    /* Where the block size is not told, it still shows. */
    if (!is_known(job->block_bytes))
        key.block_bytes = or_zero(round(log2(all.bytes_per_s / all.ops_per_s)));
    if (job->error > 0)
        paste_problem(paste, job->where.start,
                      "fio's job %s failed with error %.0f, and is left out", job->name,
                      job->error);
    else if (job->flaw || count == 0)
        paste_problem(paste, job->where.start, "fio's job %s is left out, as %s", job->name,
                      job->flaw ? job->flaw : "no rate of reads, writes or trims is given");
    /* These figures are the same in the text and in the JSON of one run. */
    if (job->error > 0 || job->flaw || count == 0 ||
        !paste_claim(paste, job->where,
                     (double[]){round(1e3 * all.seconds), g_str_hash(job->name), job->group,
                                is_known(job->switches) ? job->switches : all.bytes_per_s,
                                is_known(job->switches) ? all.ops : all.ops_per_s},
                     5, all.seconds >= 1 || job->switches > 10 ? NEVER_RECURS : MAY_RECUR))
        return;

    struct trial *trial = paste_trial(
        paste, job->name,
        KEY(KEY_SPAN(job->command), span_of(job->pattern), span_of(job->engine), KEY_NUMBER(key)),
        &is_new);

    if (is_new)
        describe(trial, job);
    add_whole(trial, job, &all);
    for (int i = 0; count > 1 && i < FIO_DIRECTIONS; i++) {
        struct sample sample = sample_of(fio_direction_names[i], &job->flows[i], job);

        if (flows(&job->flows[i]))
            keep_longest(trial_add(trial, &sample), &job->flows[i]);
    }
}

void fio_end_run(struct paste *paste)
{
    struct jobs *jobs = jobs_of(paste);

    for (guint i = 0; i < jobs->held->len;) {
        struct fio_job sum = *job_at(jobs, i);

        while (++i < jobs->held->len && text_equal(job_at(jobs, i)->name, sum.name) &&
               job_at(jobs, i)->group == sum.group)
            add_clone(&sum, job_at(jobs, i));
        add_job(paste, &sum);
    }
    g_array_set_size(jobs->held, 0);
    jobs->reported = 0;
}

void fio_end_report(struct paste *paste)
{
    jobs_of(paste)->reported = jobs_of(paste)->held->len;
}

static bool is_later_report(const struct fio_job *job, const struct fio_job *earlier)
{
    if (!text_equal(job->name, earlier->name))
        return false;
    if (is_known(job->pid))
        return job->pid == earlier->pid && job->reported_s >= earlier->reported_s &&
               (fio_seconds(job) > fio_seconds(earlier) || job->switches == earlier->switches);
    /* A new run would have taken all its time since the earlier report. */
    return fio_seconds(job) > fio_seconds(earlier) && fio_seconds(earlier) > FIO_LEAST_PROGRESS_S &&
           job->reported_s >= earlier->reported_s &&
           job->reported_s - earlier->reported_s <
               fio_seconds(job) - fio_seconds(earlier) + FIO_LEAST_PROGRESS_S;
}

/* Without a time of day, the clones of one run are known by their process numbers. */
static bool is_of_same_report(const struct fio_job *job, const struct fio_job *last)
{
    if (job->pid == last->pid && text_equal(job->name, last->name))
        return false;
    if (is_known(job->reported_s))
        return fabs(job->reported_s - last->reported_s) <= SAME_MOMENT_S;
    return !is_known(job->pid) || fabs(job->pid - last->pid) <= 2 || job->group > last->group;
}

void fio_hold(struct paste *paste, const struct fio_job *job)
{
    struct jobs *jobs = jobs_of(paste);
    guint count = jobs->held->len;
    guint next = count ? (jobs->latest + 1) % count : 0;

    if (jobs->reported && is_later_report(job, job_at(jobs, next))) {
        *job_at(jobs, jobs->latest = next) = *job;
        return;
    }
    if (count &&
        (jobs->reported || count == MOST_HELD || !is_of_same_report(job, fio_latest(paste))))
        fio_end_run(paste);
    jobs->latest = jobs->held->len;
    g_array_append_val(jobs->held, *job);
}

void fio_finish(struct paste *paste)
{
    fio_end_run(paste);
    g_array_unref(jobs_of(paste)->held);
}
