/*
 * Discards blocks in sequence. Discarding what holds nothing costs nothing, so every block is
 * also written, off the clock.
 */
#include "os/platform.h"
#include "workload/stream.h"

#define UNTIL_DONE_NS (3600 * SECOND)
#define FIRST_BLOCKS 4
#define GROWTH 4

/* The two streams go over the same blocks in step. */
struct trim {
    struct meter *meter;
    struct stream *trimmer;
    struct stream *writer;
    double blocks; /* as many as can be written in a slice */
};

static void release(void *state)
{
    struct trim *trim = state;

    g_clear_pointer(&trim->trimmer, stream_free);
    g_clear_pointer(&trim->writer, stream_free);
    g_free(trim);
}

static void *prepare(const struct site *site, const struct workload_type *type, GError **error)
{
    const struct load *load = &site->phase->load;
    uint64_t size_bytes = site->setup->size_bytes;

    if (site->dataset && !platform_require_linux("trim", error))
        return NULL;
    if (site->dataset && !file_can_trim(site->dataset->files[0].fd)) {
        error_set(error, STATUS_REFUSED, "%s cannot discard blocks", site->target->name);
        return NULL;
    }

    struct trim *trim = g_new0(struct trim, 1);

    trim->meter = site->workshop->meter;
    trim->blocks = FIRST_BLOCKS;
    if ((trim->trimmer = stream_new(site, load, type->shape, size_bytes, NULL, error)) &&
        (trim->writer = stream_new(site, load, (struct shape){OP_WRITE}, size_bytes, NULL, error)))
        return trim;
    release(trim);
    return NULL;
}

static bool write_untimed(struct trim *trim, struct slice_limit exactly, GError **error)
{
    g_auto(outcome_t) ignored;

    outcome_init(&ignored);
    return stream_run(trim->writer, exactly, outcome_whole(&ignored), error) &&
           stream_settle(trim->writer, &outcome_whole(&ignored)->counters, error);
}

static bool run(void *state, struct slice_limit limit, struct outcome *outcome, GError **error)
{
    struct trim *trim = state;
    const struct course *course = stream_course(trim->trimmer);
    double block_bytes = (double)course->load.block_bytes;
    double most = fmin((double)(course->blocks_per_file * course->file_count),
                       (double)limit.bytes_written / block_bytes);
    double blocks = fmax(floor(fmin(trim->blocks, most)), 1);
    struct slice_limit exactly = {UNTIL_DONE_NS, (uint64_t)(blocks * block_bytes)};
    /* Scratch files start full, and other phases need them so. */
    bool writes_after = !course->dataset || dataset_is_scratch(course->dataset);
    struct reading *reading = outcome_whole(outcome);
    uint64_t start_ns = clock_now_ns();

    if (!writes_after && !write_untimed(trim, exactly, error))
        return false;
    /* What was seen during the writes is not the trim's. */
    json_decref(meter_take_sightings(trim->meter));
    if (!stream_run(trim->trimmer, exactly, reading, error))
        return false;
    reading->seen = meter_take_sightings(trim->meter);
    if (!stream_settle(trim->trimmer, &reading->counters, error) ||
        (writes_after && !write_untimed(trim, exactly, error)))
        return false;
    trim->blocks =
        blocks * fmin((double)limit.ns / (double)(clock_now_ns() - start_ns), GROWTH) + 1;
    return true;
}

const struct workload_type workload_trim = {
    .name = "trim",
    .summary = "discard blocks; in a file, punch holes",
    .uses = USES_BS | USES_ENGINE | USES_CACHE | USES_SIZE,
    .writes = true,
    .works_off_the_clock = true,
    .block_bytes = MIB,
    .primary = METRIC_BYTES_PER_S,
    .shape = {OP_TRIM},
    .prepare = prepare,
    .run = run,
    .release = release,
};
