#include "base/list.h"
#include "base/text.h"
#include "runner/choices.h"

#define LEAST_SIZE (4 * MIB)
#define FILL_TIME_NS (4 * SECOND)
/* Where every switch takes the files away, they are filled many times. */
#define REFILL_TIME_NS SECOND
/* Where every repeat goes over the whole size several times. */
#define TRIAL_TIME_NS (2 * SECOND)
/* What a phase may write by default: enough for a verdict, and kind to a flash drive. */
#define LARGE_BLOCK_WRITE_LIMIT (4 * GIB)
#define SMALL_BLOCK_WRITE_LIMIT GIB
#define LONGEST_STRIDE_UNIT (256 * GIB)

/* What all set-ups' phases ask of the data. */
struct demand {
    uint64_t largest_block;
    uint64_t least_bytes; /* a block for each job */
    bool warm;
    bool touches;
};

bool setup_needs_dataset(const struct setup_plan *setup)
{
    FOR_EACH (const struct phase_plan, phase, setup->phases)
        if (phase_needs_dataset(phase))
            return true;
    return false;
}

bool setup_needs_trial(const struct setup_plan *setup)
{
    FOR_EACH (const struct phase_plan, phase, setup->phases)
        if (workload_of(phase)->footing == ON_DIRECTORY && workload_of(phase)->uses & USES_SIZE)
            return true;
    return false;
}

uint64_t bytes_of_repeats(const struct plan *plan, const struct phase_plan *phase,
                          uint64_t repeat_bytes)
{
    uint64_t bytes;

    if (!plan->runs || !g_uint64_checked_mul(&bytes, repeat_bytes, plan->runs + phase->warmups))
        return UINT64_MAX;
    return bytes;
}

uint64_t setup_room_bytes(const struct setup_plan *setup)
{
    uint64_t own_files = 0;
    bool has_streams = false;

    FOR_EACH (const struct phase_plan, phase, setup->phases) {
        const struct workload_type *type = workload_of(phase);

        /* Streams share their files, so the first phase that has any answers for all. */
        if (type->room_bytes && !(has_streams && phase->streams->len)) {
            uint64_t bytes = type->room_bytes(setup, phase);

            own_files = MAX(own_files, bytes);
        }
        has_streams |= phase->streams->len > 0;
    }
    return own_files + (setup_needs_dataset(setup) ? setup->size_bytes : 0);
}

static struct demand gather_demand(const struct plan *plan, struct data_plan *data)
{
    struct demand demand = {.largest_block = 1};

    FOR_EACH (const struct setup_plan, setup, plan->setups) {
        FOR_EACH (const struct phase_plan, phase, setup->phases) {
            const struct load *load = &phase->load;

            demand.touches |=
                phase->streams->len && !setup->files_as_named && phase_touches_target(phase);
            if (!(workload_of(phase)->uses & USES_SIZE))
                continue;
            demand.largest_block = MAX(demand.largest_block, load->block_bytes);
            demand.least_bytes = MAX(demand.least_bytes, load->block_bytes * load->jobs);
            demand.warm |= load->cache == CACHE_WARM && phase_needs_dataset(phase);
            demand.touches |= phase_touches_target(phase);
            data->syncs |= phase_writes(phase) && (load->cache == CACHE_BUFFERED ||
                                                   workload_of(phase)->shape.kind == OP_SYNC);
        }
    }
    return demand;
}

static uint64_t power_of_two_within(uint64_t bytes)
{
    return bytes ? UINT64_C(1) << (g_bit_storage(bytes) - 1) : 0;
}

/* Directories get a size that leaves room for all; an existing file or device can be used whole. */
static uint64_t default_size(const struct plan *plan, const struct survey *surveys,
                             const struct demand *demand, uint64_t least_bytes)
{
    uint64_t size = demand->touches ? UINT64_MAX : MAX(USUAL_SIZE, least_bytes);
    uint64_t places = 0;

    for (unsigned i = 0; i < plan->setups->len; i++)
        places += i == 0 || surveys[i].place != surveys[i - 1].place;
    for (unsigned i = 0; demand->touches && i < plan->setups->len; i++) {
        const struct survey *survey = &surveys[i];
        uint64_t room = USUAL_SIZE;

        if (survey->kind == TARGET_DIRECTORY)
            room = MIN(room, survey->free_bytes / 2 / places);
        if (demand->warm)
            room = MIN(room, survey->memory_bytes / 4 / places);
        if (survey->kind == TARGET_DIRECTORY || demand->warm)
            size = MIN(size, MAX(power_of_two_within(room), least_bytes));
        if (survey->kind != TARGET_DIRECTORY)
            size = MIN(size, survey->size_bytes);
    }
    return size;
}

static bool check_fit(const struct setup_plan *setup, const struct survey *survey,
                      const struct demand *demand, GError **error)
{
    bool is_all_of_it = survey->kind != TARGET_DIRECTORY && setup->size_bytes == survey->size_bytes;

    if (demand->touches && survey->kind != TARGET_DIRECTORY &&
        setup->size_bytes > survey->size_bytes)
        return refuse(error, "--size %s is more than the %s that %s holds",
                      format_size(setup->size_bytes).text, format_size(survey->size_bytes).text,
                      setup->target);
    if (setup->size_bytes < demand->least_bytes && is_all_of_it &&
        g_str_has_suffix(setup->target, ".fio"))
        return refuse(error, "%s is too small to measure; to run it as a job, put --fio before it",
                      setup->target);
    if (setup->size_bytes < demand->least_bytes)
        return refuse(error,
                      "%s is only %s, and one block for each job takes %s; give a smaller --bs",
                      is_all_of_it ? setup->target : "the size",
                      format_size(setup->size_bytes).text, format_size(demand->least_bytes).text);
    if (demand->warm && setup->size_bytes > survey->memory_bytes / 4 * 3)
        return refuse(error, "--cache warm cannot hold %s in the %s of memory available",
                      format_size(setup->size_bytes).text, format_size(survey->memory_bytes).text);
    return true;
}

static bool check_holes(const struct setup_plan *setup, const struct survey *survey, GError **error)
{
    uint64_t bytes = MIN(survey->hole_bytes, setup->size_bytes);

    FOR_EACH (const struct phase_plan, phase, setup->phases) {
        if (phase_writes(phase) && !setup->files_as_named && bytes > survey->free_bytes)
            return refuse(
                error, "%s has %s of holes to fill, and its file system has %s of free space",
                setup->target, format_size(bytes).text, format_size(survey->free_bytes).text);
        if (!phase_writes(phase) && bytes && survey->in_memory &&
            text_equal(phase->load.engine, engine_mmap.name))
            return refuse(error,
                          "reading %s through a mapping would fill its holes; use another engine",
                          setup->target);
    }
    return true;
}

/* Set-ups on one file system add up, but those in one directory share their files. */
static bool check_room(const struct plan *plan, const struct survey *surveys, unsigned index,
                       GError **error)
{
    const struct setup_plan *ours = plan->setups->pdata[index];
    uint64_t bytes = setup_room_bytes(ours);

    for (unsigned i = 0; i < plan->setups->len && !setup_has_hooks(ours); i++)
        if (surveys[i].filesystem == surveys[index].filesystem &&
            surveys[i].kind == TARGET_DIRECTORY && surveys[i].place != surveys[index].place &&
            (i == 0 || surveys[i].place != surveys[i - 1].place))
            bytes += MIN(setup_room_bytes(plan->setups->pdata[i]), UINT64_MAX - bytes);
    return surveys[index].kind != TARGET_DIRECTORY || bytes <= surveys[index].free_bytes ||
           refuse(error, "%s has %s of free space, and this run needs %s", ours->target,
                  format_size(surveys[index].free_bytes).text, format_size(bytes).text);
}

/* Several files even out the luck of where each lands, as long as blocks still divide them well. */
static bool splits_well(uint64_t size_bytes, const struct demand *demand)
{
    return size_bytes % (DATASET_MOST_FILES * demand->largest_block) == 0 ||
           size_bytes >= 256 * demand->least_bytes;
}

static void limit_writes(const struct plan *plan, struct setup_plan *setup)
{
    FOR_EACH (struct phase_plan, phase, setup->phases)
        if (workload_of(phase)->repeat_bytes)
            phase->write_limit_bytes =
                bytes_of_repeats(plan, phase, workload_of(phase)->repeat_bytes(setup, phase));
    if (plan->full_time || plan->sustained || (plan->time_ns && !plan->default_suite))
        return;
    FOR_EACH (struct phase_plan, phase, setup->phases)
        if (phase_writes(phase) && !phase->whole && phase->streams->len == 0)
            phase->write_limit_bytes = phase->load.block_bytes >= LOOK_AHEAD_BYTES
                                           ? LARGE_BLOCK_WRITE_LIMIT
                                           : SMALL_BLOCK_WRITE_LIMIT;
}

/* Each rank's stretch of a shared file starts on a block of every size in use. */
static bool choose_stride(const struct plan *plan, struct data_plan *data, GError **error)
{
    uint64_t unit = MIB;
    uint64_t largest = 0;

    FOR_EACH (const struct setup_plan, setup, plan->setups) {
        largest = MAX(largest, setup->size_bytes);
        FOR_EACH (const struct phase_plan, phase, setup->phases)
            for (uint64_t step = unit; phase_needs_dataset(phase) && unit % phase->load.block_bytes;
                 unit += step)
                if (unit > LONGEST_STRIDE_UNIT)
                    return refuse(error, "a shared file cannot be divided among ranks in blocks "
                                         "of this --bs; give a rounder one");
    }
    data->stride_bytes = (largest + unit - 1) / unit * unit;
    return true;
}

bool choose_sizes(struct plan *plan, const struct survey *surveys, struct data_plan *data,
                  GError **error)
{
    *data = (struct data_plan){
        .file_count = DATASET_MOST_FILES, .least_bytes = LEAST_SIZE, .verify = plan->verify};

    struct demand demand = gather_demand(plan, data);

    while (data->least_bytes < DATASET_MOST_FILES * demand.least_bytes)
        data->least_bytes *= 2;

    uint64_t size = default_size(plan, surveys, &demand, data->least_bytes);

    FOR_EACH (struct setup_plan, setup, plan->setups) {
        const struct survey *survey = &surveys[setup_index];

        if (!setup->size_bytes && survey->kind == TARGET_DIRECTORY && size > data->least_bytes &&
            !setup_has_streams(setup))
            data->fill_limit_ns = setup_has_hooks(setup)     ? REFILL_TIME_NS
                                  : setup_needs_trial(setup) ? TRIAL_TIME_NS
                                                             : FILL_TIME_NS;
        setup->size_bytes = setup->size_bytes ? setup->size_bytes : size;
        if (setup->ranks || !splits_well(setup->size_bytes, &demand))
            data->file_count = 1;
        limit_writes(plan, setup);
    }
    FOR_EACH (const struct setup_plan, setup, plan->setups)
        if (!check_fit(setup, &surveys[setup_index], &demand, error) ||
            !check_holes(setup, &surveys[setup_index], error) ||
            !check_room(plan, surveys, setup_index, error))
            return false;
    return !plan->shared_file || choose_stride(plan, data, error);
}
