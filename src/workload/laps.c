#include "workload/laps.h"

bool laps_drop_cache(const struct stream_plan *plan)
{
    return !plan->keeps_cache && plan->load.cache != CACHE_DIRECT &&
           !engine_find(plan->load.engine, NULL)->touches_nothing;
}

bool laps_sync(const struct stream_files *files)
{
    const struct stream_plan *plan = files->plan;

    return plan->syncing.at_end &&
           (!plan->timing.by_time || (files->count > 1 && !stream_is_random(plan)));
}

static uint64_t pass_bytes(const struct stream_files *files)
{
    uint64_t size = files->plan->filing.size.bytes;
    uint64_t bytes = 0;

    for (unsigned i = 0; i < files->holdings->len; i++)
        bytes += stream_files_holding(files, i)->bytes;
    return size ? MIN(bytes, size) : bytes;
}

static bool mixes_in_order(const struct stream_plan *plan)
{
    return stream_reads(plan) && stream_writes(plan) && !stream_is_random(plan);
}

/*
 * Covering the files ends a lap sooner. fio counts only queued requests against this length; we
 * also count those that are to be read back, whose list must end.
 */
static uint64_t longest_lap_bytes(const struct stream_plan *plan, uint64_t pass)
{
    bool overwrites = stream_is_random(plan) && stream_writes(plan) && !plan->trims &&
                      plan->placing.spread != SPREAD_ONCE;

    if (!engine_find(plan->load.engine, NULL)->queues && !stream_reads_back(plan))
        return UINT64_MAX;
    return overwrites || (mixes_in_order(plan) && !plan->payload.checking)
               ? MAX(pass, plan->timing.lap_bytes)
               : pass;
}

static uint64_t all_in(const uint64_t *of_kind)
{
    return of_kind[OP_READ] + of_kind[OP_WRITE] + of_kind[OP_TRIM];
}

/* The limits of all laps are pooled, so an early lap may use up those of later ones. */
static uint64_t left_of(uint64_t each, const struct timing *timing, uint64_t used)
{
    uint64_t all;

    if (!each || timing->by_time || !g_uint64_checked_mul(&all, each, timing->laps))
        return UINT64_MAX;
    return all - MIN(all, used);
}

struct lap lap_after(const struct stream_files *files, const struct tally *done)
{
    const struct stream_plan *plan = files->plan;
    const struct timing *timing = &plan->timing;

    if (timing->by_time && !stream_reads_back(plan))
        return (struct lap){UINT64_MAX, UINT64_MAX, !laps_drop_cache(plan) && !laps_sync(files)};

    uint64_t pass = pass_bytes(files);
    uint64_t read_back = stream_reads_back(plan) ? done->bytes[OP_WRITE] : 0;
    uint64_t left = left_of(timing->lap_bytes ? timing->lap_bytes : pass, timing,
                            all_in(done->bytes) - read_back);

    return (struct lap){MIN(left, longest_lap_bytes(plan, pass)),
                        left_of(timing->lap_ops, timing, all_in(done->ops)),
                        mixes_in_order(plan) && timing->lap_bytes > pass};
}

struct lap lap_first(const struct stream_files *files)
{
    return lap_after(files, &(struct tally){0});
}

bool laps_are_over(const struct stream_files *files, const struct tally *done, uint64_t laps_done)
{
    const struct timing *timing = &files->plan->timing;
    struct lap next = lap_after(files, done);

    if (timing->by_time)
        return false;
    return !next.bytes || !next.ops ||
           (laps_done >= timing->laps &&
            all_in(done->bytes) + stream_most_bytes(files->plan) > timing->lap_bytes);
}
