#include "base/list.h"
#include "base/text.h"
#include "runner/check_methods.h"
#include "runner/choices.h"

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

static void choose_cache(const struct chooser *chooser, unsigned index)
{
    const struct plan *plan = chooser->plan;
    const struct setup_plan *refuser = refuses_direct(chooser);
    bool any_maps = false;

    for (unsigned setup = 0; setup < plan->setups->len; setup++)
        any_maps |= phase_maps(phase_at(plan, setup, index));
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
        drop_phases(plan, phase_is_pointless);
    return check_methods(plan, stage, surveys, error);
}
