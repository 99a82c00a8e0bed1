#include "import/fio/stream.h"

#include "base/list.h"
#include "base/random.h"
#include "base/text.h"
#include "import/fio/special.h"

#include <string.h>

#define USUAL_SEED 0x89

static bool changes_data(const struct fio_settings *settings)
{
    return settings->rw->direction != FIO_READ && !settings->verify_only;
}

static bool is_trim(const struct fio_settings *settings)
{
    return settings->rw->direction == FIO_TRIM;
}

static const char *ring_option_in(const struct fio_settings *settings)
{
    return settings->hipri           ? "hipri"
           : settings->sqthread_poll ? "sqthread_poll"
           : settings->fixedbufs     ? "fixedbufs"
           : settings->registerfiles ? "registerfiles"
           : settings->force_async   ? "force_async"
                                     : NULL;
}

static bool check_engine(const struct fio_settings *settings, GError **error)
{
    const struct fio_engine *engine = settings->ioengine;
    enum fio_advice misleading = settings->rw->random ? FIO_ADVISE_SEQUENTIAL : FIO_ADVISE_RANDOM;

    if (ring_option_in(settings) && !text_equal(engine->name, "io_uring"))
        return refuse(error, "%s needs ioengine=io_uring, not %s", ring_option_in(settings),
                      engine->name);
    if (settings->hipri && !settings->direct)
        return refuse(error, "hipri needs direct=1");
    if (settings->hipri && changes_data(settings) && (settings->fsync || settings->fdatasync))
        return refuse(error, "with hipri, io_uring takes no fsync or fdatasync; use sync=1");
    if (engine->alike_only_at_depth_one && settings->iodepth > 1)
        return refuse(error, "ioengine=%s is supported only at iodepth=1; use io_uring or libaio",
                      engine->name);
    return settings->fadvise_hint != misleading ||
           refuse(error, "a fadvise_hint that contradicts rw=%s is not supported",
                  settings->rw->name);
}

static bool check_limits(const struct fio_settings *settings, GError **error)
{
    if (settings->io_size.share > 0 && !settings->size.bytes)
        return refuse(error, "io_size as a percentage needs size in bytes");
    if (settings->fsync && settings->fdatasync % settings->fsync)
        return refuse(error, "fsync and fdatasync at different paces are not supported");
    for (int i = 0; i < FIO_DIRECTIONS; i++)
        if (settings->rate[i] && settings->rate_iops[i])
            return refuse(error, "rate and rate_iops exclude each other");
    return true;
}

static bool check_data(const struct fio_settings *settings, bool readonly, GError **error)
{
    if (readonly && (changes_data(settings) || settings->unlink))
        return refuse(error, "--readonly forbids %s%s", changes_data(settings) ? "rw=" : "unlink=1",
                      changes_data(settings) ? settings->rw->name : "");
    if (settings->verify_only && !settings->verify)
        return refuse(error, "verify_only needs verify");
    if (settings->verify && is_trim(settings))
        return refuse(error, "verify is not supported with rw=%s", settings->rw->name);
    if (settings->verify && settings->compress_percentage && settings->compress_percentage <= 100)
        return refuse(error, "buffer_compress_percentage is not supported with verify");
    return true;
}

static void give_notices(struct fio_script *script, const struct fio_job *job)
{
    const struct fio_settings *settings = &job->settings;
    const struct fio_engine *engine = settings->ioengine;

    if (!text_equal(engine->name, engine->ours))
        fio_notice(script, "ioengine=%s runs as %s, which sends the same requests", engine->name,
                   engine->ours);
    if (is_trim(settings) && engine->queues && !text_equal(engine->name, "null"))
        fio_notice(script, "trims are sent one at a time, whatever the engine");
    if (settings->time_based && !settings->runtime)
        fio_notice(script, "%s: time_based is ignored, as there is no runtime", job->place);
    if (settings->files && !text_equal(settings->files->directory, settings->directory))
        fio_notice(script, "%s: as in fio, directory does not apply to a filename given before it",
                   job->place);
}

bool fio_check_job(struct fio_script *script, const struct fio_job *job, GError **error)
{
    const struct fio_settings *settings = &job->settings;

    if (check_engine(settings, error) && check_limits(settings, error) &&
        check_data(settings, fio_flag(script, FIO_FLAG_READONLY), error)) {
        give_notices(script, job);
        return true;
    }
    g_prefix_error(error, "%s: ", job->place);
    return false;
}

uint64_t fio_file_count(const struct fio_job *job)
{
    uint64_t count = 0;

    for (const struct fio_file *file = job->settings.files; file; file = file->earlier)
        count++;
    return count ? count : job->settings.nrfiles;
}

char *fio_format_name(const char *format, const char *job_name, unsigned nth, uint64_t file)
{
    GString *name = g_string_new(NULL);

    while (*format) {
        if (g_str_has_prefix(format, "$jobname")) {
            g_string_append(name, job_name);
            format += strlen("$jobname");
        } else if (g_str_has_prefix(format, "$jobnum")) {
            g_string_append_printf(name, "%u", nth);
            format += strlen("$jobnum");
        } else if (g_str_has_prefix(format, "$filenum")) {
            g_string_append_printf(name, "%" G_GUINT64_FORMAT, file);
            format += strlen("$filenum");
        } else {
            g_string_append_c(name, *format++);
        }
    }
    return g_string_free(name, false);
}

static double length_of(const char *text)
{
    return text ? (double)strlen(text) : 0;
}

double fio_name_bytes(const struct fio_job *job)
{
    const struct fio_settings *settings = &job->settings;
    g_autofree char *name = fio_format_name(settings->filename_format, job->section,
                                            (unsigned)settings->numjobs, settings->nrfiles);
    double bytes = 0;

    if (!settings->files)
        return (double)settings->nrfiles * (length_of(name) + length_of(settings->directory));
    for (const struct fio_file *file = settings->files; file; file = file->earlier)
        bytes += length_of(file->path) + length_of(file->directory);
    return bytes;
}

/* Clones take the directories in turn. */
static char *path_in(const char *directories, unsigned nth, const char *name)
{
    g_autoptr(GPtrArray) list = fio_split_paths(directories ? directories : "");

    return list->len ? g_build_filename(list->pdata[nth % list->len], name, NULL) : g_strdup(name);
}

/* fio takes such a job to mean that device. */
static bool is_named_like_device(const struct fio_job *job, const struct fio_world *world)
{
    return world->is_device(job->section) || (g_str_has_prefix(job->section, "/dev/") &&
                                              !g_str_has_prefix(job->section, "/dev/shm/"));
}

static void add_paths(const struct fio_job *job, const struct fio_world *world, unsigned nth,
                      GPtrArray *paths)
{
    const struct fio_settings *settings = &job->settings;
    guint count = (guint)fio_file_count(job);

    if (settings->files) {
        g_ptr_array_set_size(paths, (int)count);
        for (const struct fio_file *file = settings->files; file; file = file->earlier)
            paths->pdata[--count] = path_in(file->directory, 0, file->path);
    } else if (count == 1 && is_named_like_device(job, world)) {
        g_ptr_array_add(paths, path_in(settings->directory, nth, job->section));
    } else {
        for (guint i = 0; i < count; i++) {
            g_autofree char *name =
                fio_format_name(settings->filename_format, job->section, nth, i);

            g_ptr_array_add(paths, path_in(settings->directory, nth, name));
        }
    }
}

static void set_filing(const struct fio_settings *settings, unsigned nth, struct filing *filing)
{
    uint64_t shift;

    if (!g_uint64_checked_mul(&shift, settings->offset_increment.bytes, nth) || shift > INT64_MAX)
        shift = INT64_MAX;
    filing->size = settings->size;
    filing->least_file_bytes = settings->filesize.least;
    filing->most_file_bytes = settings->filesize.most;
    filing->offset =
        (struct amount){settings->offset.bytes + shift,
                        settings->offset.share + nth * settings->offset_increment.share};
    filing->reserve = settings->fallocate;
    filing->order = settings->file_order;
    filing->requests_per_turn = (unsigned)settings->requests_per_turn;
    filing->fill = settings->overwrite;
    filing->must_exist = !settings->allow_file_create;
    filing->unlink = settings->unlink;
    filing->lay_out_only = settings->create_only;
}

static void set_flow(const struct fio_settings *settings, enum fio_direction direction,
                     struct flow *flow)
{
    const struct fio_split *split = settings->bssplit[direction];
    struct fio_range range = settings->bsrange[direction];

    if (!range.least)
        range = (struct fio_range){settings->bs[direction], settings->bs[direction]};
    for (unsigned i = 0; split && i < split->count; i++)
        if (split->sizes[i].share > 0)
            flow->sizes[flow->size_count++] = split->sizes[i];
    if (!split)
        flow->sizes[flow->size_count++] =
            (struct request_size){range.least, range.most - range.most % range.least, 1};
    flow->align_bytes = settings->blockalign[direction];
    flow->random_percent =
        settings->rw->random ? (unsigned)settings->percentage_random[direction] : 0;
    flow->bytes_per_s = (double)settings->rate[direction];
    flow->ops_per_s = (double)settings->rate_iops[direction];
}

static bool realigns(const struct flow *flow)
{
    return flow->align_bytes && flow->align_bytes != flow_least_bytes(flow);
}

static void set_placing(const struct fio_settings *settings, struct stream_plan *stream)
{
    struct placing *placing = &stream->placing;
    bool unmapped = settings->norandommap || realigns(&stream->flows[DIRECTION_READ]) ||
                    realigns(&stream->flows[DIRECTION_WRITE]);

    if (!settings->rw->random) {
        placing->gap_bytes = settings->rw_modifier;
        return;
    }
    if (settings->distribution)
        *placing = *settings->distribution;
    else
        placing->spread = unmapped && !settings->lfsr ? SPREAD_UNIFORM : SPREAD_ONCE;
    placing->run_length = (unsigned)MIN(settings->rw_modifier, G_MAXUINT);
}

static void set_timing(const struct fio_settings *settings, unsigned number, struct timing *timing)
{
    const struct fio_range *delay = &settings->startdelay;
    uint64_t state = number;

    timing->delay_ns = delay->least + random_below(&state, delay->most - delay->least + 1);
    timing->ramp_ns = settings->ramp_time;
    timing->run_ns = settings->runtime;
    timing->by_time = settings->time_based && settings->runtime;
    timing->laps = (unsigned)MAX(settings->loops, 1);
    timing->lap_bytes = settings->io_size.bytes +
                        (uint64_t)(settings->io_size.share * (double)settings->size.bytes);
    timing->lap_ops = settings->number_ios;
    timing->think_ns = settings->thinktime;
    timing->think_ops = settings->thinktime ? (unsigned)settings->thinktime_blocks : 0;
    timing->poisson = settings->poisson;
    timing->ends_all = settings->exitall;
}

static struct payload payload_of(const struct fio_settings *settings)
{
    bool compresses = settings->compress_percentage != FIO_UNSET;

    if (settings->verify && changes_data(settings))
        return (struct payload){CONTENT_FRESH,
                                .checking = settings->do_verify ? CHECK_NOW : CHECK_LATER};
    if (settings->verify)
        return (struct payload){CONTENT_FRESH,
                                .checking = settings->do_verify ? CHECK_NOW : CHECK_NOTHING};
    if (settings->zero_buffers || settings->compress_percentage == 100)
        return (struct payload){CONTENT_ZEROS};
    if (compresses)
        return (struct payload){CONTENT_FRESH, (unsigned)settings->compress_percentage,
                                settings->compress_chunk};
    return (struct payload){settings->refill_buffers ? CONTENT_FRESH : CONTENT_REUSED};
}

static unsigned given_up_to(uint64_t value, unsigned most)
{
    return value == FIO_UNSET ? 0 : (unsigned)MIN(value, most);
}

static struct batching batching_of(const struct fio_settings *settings, unsigned depth)
{
    struct batching batching = {
        settings->batch_submit ? given_up_to(settings->batch_submit, depth) : depth,
        given_up_to(settings->batch_complete_min, depth),
        given_up_to(settings->batch_complete_max, depth),
        settings->batch_complete_min == 0,
    };

    if (batching.reap_least)
        batching.reap_most = MAX(batching.reap_most, batching.reap_least);
    if (settings->iodepth_low < depth)
        batching.reap_least = MAX(batching.reap_least, depth - (unsigned)settings->iodepth_low);
    if (batching.reap_most)
        batching.reap_most = MAX(batching.reap_most, batching.reap_least);
    return depth > 1 ? batching : (struct batching){.spin = batching.spin};
}

static void set_engine(const struct fio_settings *settings, struct stream_plan *stream)
{
    const struct fio_engine *engine = settings->ioengine;

    if (is_trim(settings) && !text_equal(engine->name, "null"))
        engine = &fio_engines[0];
    stream->load.engine = engine->ours;
    stream->load.cache = settings->direct ? CACHE_DIRECT : CACHE_BUFFERED;
    stream->load.depth = engine->queues ? (unsigned)settings->iodepth : 1;
    if (engine->queues)
        stream->batching = batching_of(settings, stream->load.depth);
    if (text_equal(engine->name, "io_uring"))
        stream->ring = (struct ring_options){
            .poll_device = settings->hipri,
            .submit_thread = settings->sqthread_poll,
            .pin_submit_thread =
                settings->sqthread_poll && settings->sqthread_poll_cpu != FIO_UNSET,
            .submit_cpu = given_up_to(settings->sqthread_poll_cpu, G_MAXUINT),
            .async_every = (unsigned)settings->force_async,
        };
}

static char *cpus_for(const struct fio_settings *settings, unsigned number)
{
    if (!settings->cpus_allowed || !settings->splits_cpus)
        return g_strdup(settings->cpus_allowed);

    g_autoptr(GArray) cpus = fio_cpus_in(settings->cpus_allowed);

    return g_strdup_printf("%u", g_array_index(cpus, unsigned, (number - 1) % cpus->len));
}

static uint64_t seed_for(const struct fio_settings *settings, unsigned number)
{
    bool given = settings->randseed != FIO_UNSET;

    if (!given && !settings->randrepeat)
        return 0;
    return random_mix(random_mix(given ? settings->randseed : USUAL_SEED) + number) | 1;
}

struct stream_plan *fio_stream_for(const struct fio_job *job, const struct fio_world *world,
                                   unsigned number, unsigned nth)
{
    const struct fio_settings *settings = &job->settings;
    struct stream_plan *stream = stream_plan_new(fio_job_name(job));
    enum fio_direction changing = is_trim(settings) ? FIO_TRIM : FIO_WRITE;

    stream->load.read_percent = !changes_data(settings) ? 100
                                : settings->rw->mixed   ? (unsigned)settings->rwmixread
                                                        : 0;
    stream->trims = is_trim(settings);
    stream->keeps_cache = !settings->invalidate;
    stream->gives_no_advice = settings->fadvise_hint == FIO_ADVISE_NOTHING;
    stream->seed = seed_for(settings, number);
    stream->cpus = cpus_for(settings, number);
    stream->syncing = (struct syncing){
        (unsigned)(settings->fsync ? settings->fsync : settings->fdatasync), !settings->fsync,
        settings->end_fsync || settings->fsync_on_close, settings->sync};
    stream->payload = payload_of(settings);
    set_engine(settings, stream);
    set_flow(settings, settings->verify_only ? settings->rw->direction : FIO_READ,
             &stream->flows[DIRECTION_READ]);
    set_flow(settings, changing, &stream->flows[DIRECTION_WRITE]);
    set_placing(settings, stream);
    set_timing(settings, number, &stream->timing);
    set_filing(settings, nth, &stream->filing);
    add_paths(job, world, nth, stream->filing.paths);
    return stream;
}
