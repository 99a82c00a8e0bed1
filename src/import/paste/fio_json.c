/* fio's JSON. Before version 3, amounts are in KiB and latencies in microseconds. */
#include "import/paste/fio.h"

#include <string.h>

static const char *option_of(const json_t *root, const json_t *job, const char *name,
                             const char *alias)
{
    const json_t *places[] = {json_object_get(job, "job options"),
                              json_object_get(root, "global options")};

    for (size_t i = 0; i < 2 * G_N_ELEMENTS(places); i++)
        if (facts_text(places[i / 2], i % 2 ? alias : name))
            return facts_text(places[i / 2], i % 2 ? alias : name);
    return "";
}

static double number_of(const char *option, double otherwise)
{
    double number;

    return !*option ? otherwise : field_number(span_of(option), '.', &number) ? number : NAN;
}

/* fio writes 0 for a latency that it did not measure. */
static double latency_ns(const json_t *object, const char *key, double unit_ns)
{
    return facts_number(object, key) > 0 ? facts_number(object, key) * unit_ns : NAN;
}

static struct fio_flow flow_of(const json_t *object)
{
    static const char *const percentiles[] = {"50.000000", "99.000000", "99.900000"};
    bool in_ns = json_object_get(object, "lat_ns");
    double unit_ns = in_ns ? 1 : 1e3;
    const json_t *total = json_object_get(object, in_ns ? "lat_ns" : "lat");
    const json_t *completion = json_object_get(object, in_ns ? "clat_ns" : "clat");
    const json_t *ranked = json_object_get(completion, "percentile") ? completion : total;
    struct fio_flow flow = {
        .ops_per_s = facts_number(object, "iops"),
        .bytes_per_s = facts_number(object, "bw_bytes"),
        .ops = facts_number(object, "total_ios"),
        .bytes = facts_number(object, "io_bytes") *
                 (json_object_get(object, "io_kbytes") ? 1 : (double)KIB),
        .seconds = facts_number(object, "runtime") / 1e3,
        .mean_ns = latency_ns(total, "mean", unit_ns),
        .max_ns = latency_ns(total, "max", unit_ns),
    };

    if (!is_known(flow.bytes_per_s))
        flow.bytes_per_s = facts_number(object, "bw") * KIB;
    if (!(fabs(flow.ops / (flow.ops_per_s * flow.seconds) - 1) < 0.02))
        flow.ops = round(flow.ops_per_s * flow.seconds);
    for (size_t i = 0; i < G_N_ELEMENTS(percentiles); i++)
        flow.percentiles_ns[i] =
            latency_ns(json_object_get(ranked, "percentile"), percentiles[i], unit_ns);
    return flow;
}

static void take_options(const json_t *root, const json_t *object, struct fio_job *job)
{
    const char *block = option_of(root, object, "bs", "blocksize");
    bool are_given = json_object_get(object, "job options");
    /* The tail of a pattern such as "write:4k" is a stride. */
    const char *pattern = option_of(root, object, "rw", "readwrite");

    g_snprintf(job->pattern, sizeof job->pattern, "%.*s", (int)strcspn(pattern, ":"), pattern);
    g_strlcpy(job->engine, option_of(root, object, "ioengine", "ioengine"), sizeof job->engine);
    job->files = g_str_hash(option_of(root, object, "filename", "directory"));
    job->block_bytes = strchr(block, ',') ? NAN : fio_block_bytes(block);
    job->depth = number_of(option_of(root, object, "iodepth", "iodepth"),
                           facts_number(object, "latency_depth"));
    job->direct = number_of(
        option_of(root, object, "direct", "direct"),
        1 - number_of(option_of(root, object, "buffered", "buffered"), are_given ? 1 : NAN));
    job->threads = number_of(option_of(root, object, "numjobs", "numjobs"), are_given ? 1 : NAN);
}

static struct fio_job job_of(const json_t *root, const json_t *object, struct span where)
{
    static const char *const levels[] = {"1", "2", "4", "8", "16", "32", ">=64"};
    const json_t *disks = json_object_get(root, "disk_util");
    struct fio_job job = fio_job_new(where.start);

    job.where = where;
    if (facts_text(object, "jobname"))
        g_strlcpy(job.name, facts_text(object, "jobname"), sizeof job.name);
    take_options(root, object, &job);
    job.error = or_zero(facts_number(object, "error"));
    job.group = or_zero(facts_number(object, "groupid"));
    job.reported_s = facts_number(root, "timestamp_ms") / 1e3;
    for (int i = 0; i < FIO_DIRECTIONS; i++)
        job.flows[i] = flow_of(json_object_get(object, fio_direction_names[i]));
    job.user_percent = facts_number(object, "usr_cpu");
    job.system_percent = facts_number(object, "sys_cpu");
    job.thread_seconds = facts_number(object, "job_runtime") / 1e3;
    job.switches = facts_number(object, "ctx");
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++)
        job.depth_percents[i] =
            or_zero(facts_number(json_object_get(object, "iodepth_level"), levels[i]));
    for (size_t i = 0; i < json_array_size(disks); i++) {
        job.disk_ops[0] = fmax(job.disk_ops[0], facts_number(json_array_get(disks, i), "read_ios"));
        job.disk_ops[1] =
            fmax(job.disk_ops[1], facts_number(json_array_get(disks, i), "write_ios"));
    }
    return job;
}

static bool are_clones(const json_t *a, const json_t *b)
{
    return json_equal(json_object_get(a, "jobname"), json_object_get(b, "jobname")) &&
           json_equal(json_object_get(a, "groupid"), json_object_get(b, "groupid"));
}

static const char *read_json(struct paste *paste, const char *at)
{
    struct span where;
    g_autoptr(json_t) root = paste_json(paste, &at, &where);
    const json_t *jobs =
        json_object_get(root, json_object_get(root, "jobs") ? "jobs" : "client_stats");

    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *object = json_array_get(jobs, i);
        struct fio_job job = job_of(root, object, where);

        /* Without group_reporting, each clone is listed. */
        if (are_clones(object, json_array_get(jobs, i + 1)) ||
            (i && are_clones(object, json_array_get(jobs, i - 1))))
            job.threads = 1;
        if (!g_str_equal(job.name, "All clients"))
            fio_hold(paste, &job);
    }
    fio_end_report(paste);
    return at;
}

static const struct cue cues[] = {{"\"fio version\"", read_json}, {NULL}};

const struct format format_fio_json = {"fio JSON", cues, fio_finish};
