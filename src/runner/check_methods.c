#include "runner/check_methods.h"

#include "base/list.h"
#include "base/text.h"
#include "runner/schedule.h"

#define MOST_THREADS 4096

bool phase_maps(const struct phase_plan *phase)
{
    return phase->load.engine && engine_find(phase->load.engine, NULL)->maps;
}

bool phase_is_pointless(const struct phase_plan *phase)
{
    return workload_of(phase)->needs_direct && phase->load.cache != CACHE_DIRECT;
}

static bool check_direct(const struct setup_plan *setup, const struct phase_plan *phase,
                         const struct survey *survey, GError **error)
{
    if (phase_is_pointless(phase))
        return refuse(error, "%s needs direct I/O, or it would time the page cache",
                      phase->workload);
    if (phase->load.cache != CACHE_DIRECT || !phase_touches_target(phase))
        return true;
    if (phase_maps(phase))
        return refuse(error, "the mmap engine cannot do direct I/O; use --cache buffered or warm");
    if (!survey->direct_alignment)
        return refuse(error, "%s refuses direct I/O; leave out --cache direct", setup->target);
    if (phase->load.block_bytes % survey->direct_alignment)
        return refuse(error,
                      "--bs %" G_GUINT64_FORMAT " is not aligned: direct I/O on %s needs a "
                      "multiple of %u bytes. Any size works with --cache buffered",
                      phase->load.block_bytes, setup->target, survey->direct_alignment);
    return true;
}

static bool check_resources(unsigned threads, uint64_t buffer_bytes, const struct survey *survey,
                            GError **error)
{
    if (threads > MOST_THREADS)
        return refuse(error, "this would take %u threads, and the limit is %d", threads,
                      MOST_THREADS);
    if (buffer_bytes > survey->memory_bytes / 2)
        return refuse(error,
                      "--bs, --depth and --jobs need %s of buffers, more than half of the "
                      "%s of memory available",
                      format_size(buffer_bytes).text, format_size(survey->memory_bytes).text);
    return true;
}

static bool check_engine(const struct phase_plan *phase, const struct survey *survey,
                         GError **error)
{
    const struct load *load = &phase->load;

    if (!load->engine)
        return true;

    const struct engine_type *engine = engine_find(load->engine, NULL);
    uint64_t bytes = desk_bytes(engine->queues ? load->depth : 1, load->block_bytes) * load->jobs;

    if (workload_of(phase)->shape.kind == OP_TRIM && !engine->trims)
        return refuse(error, "the %s engine cannot trim; use psync", engine->name);
    if (engine->attach && load->cache != CACHE_DIRECT)
        return refuse(error, "the %s engine goes past the page cache, so it needs --cache direct",
                      engine->name);
    return check_resources(load->jobs, bytes, survey, error);
}

static bool check_stream(const struct stream_plan *stream, const struct engine_type *engine,
                         GError **error)
{
    if (stream->trims && !engine->trims)
        return refuse(error, "the %s engine cannot trim; use psync", engine->name);
    if (engine->maps && stream->load.cache == CACHE_DIRECT)
        return refuse(error, "the mmap engine cannot do direct I/O");
    if (stream->payload.checking && (engine->touches_nothing || stream->trims))
        return refuse(error, "it leaves no data to verify");
    if (stream->payload.checking &&
        !stream_is_aligned(stream, stream->filing.offset.bytes, DATA_SECTOR_BYTES))
        return refuse(error, "to verify, its sizes and offsets must be multiples of %d",
                      DATA_SECTOR_BYTES);
    return true;
}

static bool check_streams(const struct phase_plan *phase, struct executor *executor,
                          const struct survey *survey, GError **error)
{
    const char *tried = NULL;
    uint64_t bytes = 0;

    FOR_EACH (const struct stream_plan, stream, phase->streams) {
        const struct engine_type *engine = engine_find(stream->load.engine, NULL);

        if ((!text_equal(stream->load.engine, tried) &&
             !executor->ops->engine_works(executor, engine, error)) ||
            !check_stream(stream, engine, error)) {
            g_prefix_error(error, "job '%s': ", stream->name);
            return false;
        }
        tried = stream->load.engine;
        bytes += desk_bytes(engine->queues ? stream->load.depth : 1, stream_most_bytes(stream));
    }
    return check_resources(phase->streams->len, bytes, survey, error);
}

static bool check_verify(const struct setup_plan *setup, const struct survey *survey,
                         GError **error)
{
    bool has_own_data = survey->kind == TARGET_DIRECTORY;

    FOR_EACH (const struct phase_plan, phase, setup->phases) {
        has_own_data |= phase_writes(phase);
        if (!phase_touches_target(phase))
            return refuse(error, "--verify has nothing to check with the null engine");
        if (workload_of(phase)->shape.kind == OP_TRIM)
            return refuse(error,
                          "--verify cannot be used with trim, which leaves blocks undefined");
        if (phase->load.block_bytes % DATA_SECTOR_BYTES)
            return refuse(error, "--verify needs a --bs that is a multiple of %d",
                          DATA_SECTOR_BYTES);
    }
    return has_own_data || refuse(error,
                                  "--verify checks only what this run wrote, and it "
                                  "writes nothing to %s",
                                  setup->target);
}

static bool check_setup(const struct plan *plan, const struct setup_plan *setup,
                        const struct survey *survey, GError **error)
{
    FOR_EACH (const struct phase_plan, phase, setup->phases) {
        if (phase->load.ops_per_s > 0 &&
            phase->load.ops_per_s * (double)schedule_phase_ns(plan) < 3 * SECOND)
            return refuse(error,
                          "at this --rate hardly a request falls due in %s; give a longer --time",
                          format_ns((double)schedule_phase_ns(plan)).text);
        if (workload_of(phase)->footing == ON_DIRECTORY && survey->kind != TARGET_DIRECTORY)
            return refuse(error, "%s makes files, so it needs a directory, which %s is not",
                          phase->workload, setup->target);
        if (!check_direct(setup, phase, survey, error) || !check_engine(phase, survey, error))
            return false;
    }
    return !plan->verify || check_verify(setup, survey, error);
}

bool check_methods(const struct plan *plan, const struct stage *stage, const struct survey *surveys,
                   GError **error)
{
    FOR_EACH (const struct setup_plan, setup, plan->setups) {
        if (!check_setup(plan, setup, &surveys[setup_index], error))
            return false;
        FOR_EACH (const struct phase_plan, phase, setup->phases)
            if (!check_streams(phase, stage->executors[setup_index], &surveys[setup_index], error))
                return false;
    }
    return true;
}
