#include "base/list.h"
#include "base/text.h"
#include "runner/choices.h"
#include "runner/schedule.h"

#define MOST_THREADS 4096

struct chooser {
    struct plan *plan;
    const struct stage *stage;
    const struct survey *surveys;
    GPtrArray *remarks;
};

G_GNUC_PRINTF(2, 3) static void remark(const struct chooser *chooser, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_add_once(chooser->remarks, text);
}

static struct phase_plan *phase_at(const struct plan *plan, unsigned setup, unsigned phase)
{
    return ((struct setup_plan *)plan->setups->pdata[setup])->phases->pdata[phase];
}

static unsigned phase_count(const struct plan *plan)
{
    return ((struct setup_plan *)plan->setups->pdata[0])->phases->len;
}

/* From all set-ups, if it is unwanted in any. */
static void drop_phases(struct plan *plan, bool (*unwanted)(const struct phase_plan *))
{
    for (unsigned index = phase_count(plan); index-- > 0;) {
        bool drop = false;

        for (unsigned setup = 0; setup < plan->setups->len; setup++)
            drop |= unwanted(phase_at(plan, setup, index));
        FOR_EACH (struct setup_plan, setup, plan->setups)
            if (drop)
                g_ptr_array_remove_index(setup->phases, index);
    }
}

static void keep_to_reading(const struct chooser *chooser)
{
    FOR_EACH (const struct setup_plan, setup, chooser->plan->setups) {
        guint before = phase_count(chooser->plan);

        if (!chooser->surveys[setup_index].may_write)
            drop_phases(chooser->plan, phase_writes);
        if (phase_count(chooser->plan) < before)
            remark(chooser, "%s holds data, so only reads were measured.", setup->target);
    }
}

static const struct setup_plan *refuses_direct(const struct chooser *chooser)
{
    FOR_EACH (const struct setup_plan, setup, chooser->plan->setups)
        if (!chooser->surveys[setup_index].direct_alignment)
            return setup;
    return NULL;
}

static bool maps(const struct phase_plan *phase)
{
    return phase->load.engine && engine_find(phase->load.engine, NULL)->maps;
}

static void choose_cache(const struct chooser *chooser, unsigned index)
{
    const struct plan *plan = chooser->plan;
    const struct setup_plan *refuser = refuses_direct(chooser);
    bool any_maps = false;

    for (unsigned setup = 0; setup < plan->setups->len; setup++)
        any_maps |= maps(phase_at(plan, setup, index));
    for (unsigned setup = 0; setup < plan->setups->len; setup++) {
        struct phase_plan *phase = phase_at(plan, setup, index);
        bool cannot = refuser && phase_touches_target(phase);

        if (phase->load.cache != CACHE_BEST || !(workload_of(phase)->uses & USES_CACHE))
            continue;
        phase->load.cache = cannot || any_maps ? CACHE_BUFFERED : CACHE_DIRECT;
        if (any_maps)
            remark(chooser, "mmap works through the page cache, so all I/O was buffered.");
        else if (cannot)
            remark(chooser,
                   "%s refuses direct I/O, so all I/O was buffered, with a cold cache and timed "
                   "flushes.",
                   refuser->target);
    }
}

static bool works_everywhere(const struct chooser *chooser, const struct engine_type *engine,
                             GError **error)
{
    for (unsigned i = 0; i < chooser->stage->count; i++) {
        struct executor *executor = chooser->stage->executors[i];

        if (!executor->ops->engine_works(executor, engine, error))
            return false;
    }
    return true;
}

/* At depth 1 plain calls are quickest, unless large blocks of data are to be made meanwhile. */
static bool gains_from_queue(const struct phase_plan *phase)
{
    const struct load *load = &phase->load;

    return load->depth > 1 ||
           (workload_of(phase)->shape.kind == OP_WRITE && load->block_bytes >= LOOK_AHEAD_BYTES &&
            load->cache == CACHE_DIRECT);
}

static const struct engine_type *best_engine(const struct chooser *chooser, unsigned index)
{
    g_autoptr(GError) problem = NULL;
    bool wants_queue = false;
    bool all_direct = true;
    bool deep = false;

    for (unsigned setup = 0; setup < chooser->plan->setups->len; setup++) {
        const struct phase_plan *phase = phase_at(chooser->plan, setup, index);

        if (workload_of(phase)->shape.kind == OP_TRIM)
            return &engine_psync;
        deep |= phase->load.depth > 1;
        /* In memory there is no device to overlap with, and io_uring would hand off to a thread. */
        wants_queue |= deep || (gains_from_queue(phase) && !chooser->surveys[setup].in_memory);
        all_direct &= phase->load.cache == CACHE_DIRECT;
    }
    if (!wants_queue)
        return &engine_psync;
    if (works_everywhere(chooser, &engine_io_uring, &problem))
        return &engine_io_uring;

    bool aio = all_direct && works_everywhere(chooser, &engine_libaio, NULL);

    if (aio || deep)
        remark(chooser, "%s. Queued requests went through %s instead.", problem->message,
               aio ? "libaio" : "psync, with a thread for each");
    return aio ? &engine_libaio : &engine_psync;
}

/* The last is plain PIO, which every disk has. */
static const struct engine_type *best_protocol(const struct chooser *chooser, unsigned setup)
{
    struct executor *executor = chooser->stage->executors[setup];
    const struct engine_type *const *engine = engine_ata_choices;

    while (engine[1] && !executor->ops->engine_works(executor, *engine, NULL))
        engine++;
    return *engine;
}

static bool choose_engine(const struct chooser *chooser, unsigned index, GError **error)
{
    const struct engine_type *best = NULL;
    const struct engine_type *tried = NULL;

    for (unsigned setup = 0; setup < chooser->plan->setups->len; setup++) {
        struct phase_plan *phase = phase_at(chooser->plan, setup, index);
        struct load *load = &phase->load;

        if (!(workload_of(phase)->uses & USES_ENGINE))
            continue;
        if (load->engine) {
            const struct engine_type *engine = engine_find(load->engine, NULL);

            if (engine != tried && !works_everywhere(chooser, engine, error))
                return false;
            tried = engine;
            continue;
        }
        if (setup_has_own_driver(chooser->plan->setups->pdata[setup])) {
            load->engine = best_protocol(chooser, setup)->name;
            continue;
        }
        best = best ? best : best_engine(chooser, index);
        load->engine = best->name;
        if (!best->queues) {
            load->jobs *= load->depth;
            load->depth = 1;
        }
    }
    return true;
}

static bool is_pointless(const struct phase_plan *phase)
{
    return workload_of(phase)->needs_direct && phase->load.cache != CACHE_DIRECT;
}

static bool check_direct(const struct setup_plan *setup, const struct phase_plan *phase,
                         const struct survey *survey, GError **error)
{
    if (is_pointless(phase))
        return refuse(error, "%s needs direct I/O, or it would time the page cache",
                      phase->workload);
    if (phase->load.cache != CACHE_DIRECT || !phase_touches_target(phase))
        return true;
    if (maps(phase))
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
    uint64_t all = stream->filing.offset.bytes | stream->placing.gap_bytes;

    for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++)
        for (unsigned i = 0;
             stream_uses(stream, direction) && i < stream->flows[direction].size_count; i++)
            all |= stream->flows[direction].sizes[i].least_bytes |
                   stream->flows[direction].align_bytes;
    if (stream->trims && !engine->trims)
        return refuse(error, "the %s engine cannot trim; use psync", engine->name);
    if (engine->maps && stream->load.cache == CACHE_DIRECT)
        return refuse(error, "the mmap engine cannot do direct I/O");
    if (stream->payload.checking && (engine->touches_nothing || stream->trims))
        return refuse(error, "it leaves no data to verify");
    if (stream->payload.checking && all % DATA_SECTOR_BYTES)
        return refuse(error, "to verify, its sizes and offsets must be multiples of %d",
                      DATA_SECTOR_BYTES);
    return true;
}

static bool check_streams(const struct phase_plan *phase, struct executor *executor,
                          const struct survey *survey, GError **error)
{
    const struct engine_type *tried = NULL;
    uint64_t bytes = 0;

    FOR_EACH (const struct stream_plan, stream, phase->streams) {
        const struct engine_type *engine = engine_find(stream->load.engine, NULL);

        if ((engine != tried && !executor->ops->engine_works(executor, engine, error)) ||
            !check_stream(stream, engine, error)) {
            g_prefix_error(error, "job '%s': ", stream->name);
            return false;
        }
        tried = engine;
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

bool choose_methods(struct plan *plan, const struct stage *stage, const struct survey *surveys,
                    GPtrArray *remarks, GError **error)
{
    const struct chooser chooser = {plan, stage, surveys, remarks};

    if (plan->default_suite)
        keep_to_reading(&chooser);
    if (plan_has_own_driver(plan))
        remark(&chooser, "Our own driver has run only on emulated controllers.");
    for (unsigned index = 0; index < phase_count(plan); index++) {
        choose_cache(&chooser, index);
        if (!choose_engine(&chooser, index, error))
            return false;
    }
    if (plan->default_suite)
        drop_phases(plan, is_pointless);
    FOR_EACH (const struct setup_plan, setup, plan->setups) {
        if (!check_setup(plan, setup, &surveys[setup_index], error))
            return false;
        FOR_EACH (const struct phase_plan, phase, setup->phases)
            if (!check_streams(phase, stage->executors[setup_index], &surveys[setup_index], error))
                return false;
    }
    return true;
}
