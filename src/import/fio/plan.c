#include "import/fio/plan.h"

#include "base/list.h"
#include "base/text.h"
#include "import/fio/stream.h"

#define MOST_CLONES 4096
#define MOST_FILES 1000000
#define MOST_NAME_BYTES (256 * MIB)
#define LONGEST_NAME 200
#define SAMPLE_NS (500 * MILLISECOND)

struct planner {
    struct fio_script *script;
    const struct fio_world *world;
    struct setup_plan *setup;
    GPtrArray *clones;
    GHashTable *phase_names;
    unsigned group;
};

static bool check_jobs(struct fio_script *script, GError **error)
{
    double clones = 0;
    double files = 0;
    double name_bytes = 0;

    FOR_EACH (const struct fio_job, job, script->jobs) {
        clones += (double)job->settings.numjobs;
        files += (double)job->settings.numjobs * (double)fio_file_count(job);
        if (clones > MOST_CLONES)
            return refuse(error, "%s: with numjobs that makes %.0f jobs, and the limit is %d",
                          job->place, clones, MOST_CLONES);
        if (files > MOST_FILES)
            return refuse(error,
                          "%s: with numjobs and nrfiles that makes %.0f files, and the "
                          "limit is %d",
                          job->place, files, MOST_FILES);
        name_bytes += (double)job->settings.numjobs * fio_name_bytes(job);
        if (name_bytes > MOST_NAME_BYTES)
            return refuse(error, "%s: the names of the files take more than the limit of %s",
                          job->place, format_size(MOST_NAME_BYTES).text);
        if (!fio_check_job(script, job, error))
            return false;
    }
    return true;
}

/* `taken` maps each name to how often it was wanted. A slash would mark a part of a phase. */
static char *unused_name(GHashTable *taken, const char *wanted)
{
    g_autofree char *cut = g_strndup(wanted, LONGEST_NAME);
    g_autofree char *base = g_strdelimit(text_printable(cut, false), "/", '_');
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(taken, base));
    char *name = g_strdup(base);

    for (count = MAX(count, 1); g_hash_table_contains(taken, name);) {
        g_free(name);
        name = g_strdup_printf("%s-%u", base, ++count);
    }
    g_hash_table_insert(taken, g_strdup(name), GUINT_TO_POINTER(1));
    g_hash_table_insert(taken, g_strdup(base), GUINT_TO_POINTER(count));
    return name;
}

static GHashTable *name_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static struct tracing tracing_of(const struct fio_settings *settings)
{
    bool logs = fio_keeps_logs(settings);

    if (logs && settings->log_avg_msec)
        return (struct tracing){settings->log_avg_msec * MILLISECOND};
    return (struct tracing){SAMPLE_NS, logs};
}

/* What the notes need to know, and the streams no longer show. */
static void describe(const struct fio_job *job, const struct stream_plan *stream, json_t *config)
{
    const struct payload *payload = &stream->payload;
    const char *buffers = payload->content == CONTENT_ZEROS    ? "zeros"
                          : payload->content == CONTENT_REUSED ? "reused"
                          : payload->zero_percent              ? "compressible"
                                                               : NULL;
    const char *rw = facts_text(config, "rw");

    facts_set_text(config, "rw",
                   !rw || text_equal(rw, job->settings.rw->name) ? job->settings.rw->name
                                                                 : "several");
    if (job->settings.iodepth > stream->load.depth)
        facts_set_number(config, "depth_asked",
                         fmax((double)job->settings.iodepth, facts_number(config, "depth_asked")));
    if (stream_writes(stream) && !stream->trims)
        facts_set_text(config, "buffers", buffers);
}

static void add_clones(struct planner *planner, const struct fio_job *job, bool has_company,
                       struct phase_plan *phase, GHashTable *part_names)
{
    const struct fio_settings *settings = &job->settings;
    bool as_fio = planner->setup->files_as_named;
    g_autofree char *part =
        has_company && !as_fio ? unused_name(part_names, fio_job_name(job)) : NULL;

    planner->group += planner->clones->len && (settings->stonewall || settings->new_group);
    for (unsigned i = 0; i < settings->numjobs; i++) {
        /* fio lists a job's further clones from the last one down. */
        unsigned nth = i ? (unsigned)settings->numjobs - i : 0;
        struct fio_clone *clone = g_new(struct fio_clone, 1);
        unsigned number = planner->clones->len + 1;
        struct stream_plan *stream = fio_stream_for(job, planner->world, number, nth);

        stream->part = as_fio ? unused_name(part_names, fio_job_name(job)) : g_strdup(part);
        stream->tracing = as_fio ? tracing_of(settings) : (struct tracing){0};
        stream->filing.never_laid_out = fio_flag(planner->script, FIO_FLAG_READONLY) != NULL;
        *clone = (struct fio_clone){job, phase, stream, number, nth, planner->group};
        g_ptr_array_add(phase->streams, stream);
        g_ptr_array_add(planner->clones, clone);
        describe(job, stream, phase->config);
    }
}

static bool has_rate(const struct stream_plan *stream)
{
    for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++)
        if (stream_uses(stream, direction) && !flow_has_rate(&stream->flows[direction]))
            return false;
    return true;
}

/* At a fixed rate the throughput is a given, and the question is the wait. */
static enum metric primary_of(const struct phase_plan *phase)
{
    bool all_paced = true;
    bool all_random = true;

    FOR_EACH (const struct stream_plan, stream, phase->streams) {
        all_paced &= has_rate(stream);
        all_random &= stream_is_random(stream);
    }
    return all_paced ? METRIC_LATENCY_MEAN_NS : all_random ? METRIC_OPS_PER_S : METRIC_BYTES_PER_S;
}

/* Jobs that only go round until the time is up can be cut into slices; others must run whole. */
static void choose_timing(struct phase_plan *phase, bool as_fio)
{
    uint64_t longest_ns = 0;

    phase->whole = as_fio;
    FOR_EACH (const struct stream_plan, stream, phase->streams) {
        phase->whole |= !stream->timing.by_time || stream->timing.delay_ns ||
                        stream->payload.checking != CHECK_NOTHING || stream->filing.lay_out_only;
        longest_ns = MAX(longest_ns, stream->timing.run_ns);
    }
    phase->time_ns = phase->whole ? 0 : longest_ns;
}

/* The scheduler takes a slice's length from the cache mode, and compares unlike sizes by bytes. */
static void sum_up_load(struct phase_plan *phase)
{
    FOR_EACH (const struct stream_plan, stream, phase->streams) {
        phase->load.cache = MAX(phase->load.cache, stream->load.cache);
        phase->load.block_bytes = MAX(phase->load.block_bytes, stream_most_bytes(stream));
    }
}

static void add_phase(struct planner *planner, guint first, guint end)
{
    const GPtrArray *jobs = planner->script->jobs;
    g_autofree char *numbered = g_strdup_printf("group%u", g_hash_table_size(planner->phase_names));
    g_autofree char *name = unused_name(
        planner->phase_names, end - first > 1 ? numbered : fio_job_name(jobs->pdata[first]));
    struct phase_plan *phase = plan_add_phase(planner->setup, name, "fio");
    g_autoptr(GHashTable) part_names = name_set_new();

    for (guint i = first; i < end; i++)
        add_clones(planner, jobs->pdata[i], end - first > 1, phase, part_names);
    if (planner->script->sources->len)
        facts_set_text(phase->config, "job_file", planner->script->sources->pdata[0]);
    phase->primary = primary_of(phase);
    sum_up_load(phase);
    choose_timing(phase, planner->setup->files_as_named);
}

GPtrArray *fio_plan(struct fio_script *script, const struct fio_world *world,
                    struct setup_plan *setup, GError **error)
{
    if (!check_jobs(script, error))
        return NULL;

    g_autoptr(GHashTable) phase_names = name_set_new();
    struct planner planner = {script, world, setup, LIST_OF(g_free), phase_names};
    guint first = 0;

    FOR_EACH (const struct phase_plan, phase, setup->phases)
        g_free(unused_name(phase_names, phase->name));
    FOR_EACH (const struct fio_job, job, script->jobs) {
        if (job->settings.stonewall && job_index > first) {
            add_phase(&planner, first, job_index);
            first = job_index;
        }
    }
    add_phase(&planner, first, script->jobs->len);
    return planner.clones;
}
