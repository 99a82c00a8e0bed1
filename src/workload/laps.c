#include "workload/laps.h"

bool laps_drop_cache(const struct stream_plan *plan)
{
    return !plan->keeps_cache && plan->load.cache != CACHE_DIRECT &&
           !engine_find(plan->load.engine, NULL)->touches_nothing;
}

static uint64_t pass_bytes(const struct stream_files *files)
{
    uint64_t size = files->plan->filing.size.bytes;
    uint64_t bytes = 0;

    for (unsigned i = 0; i < files->holdings->len; i++)
        bytes += stream_files_holding(files, i)->bytes;
    return size ? MIN(bytes, size) : bytes;
}

bool laps_carry_on(const struct stream_files *files)
{
    const struct timing *timing = &files->plan->timing;
    uint64_t pass = pass_bytes(files);

    return timing->laps > 1 &&
           ((timing->lap_bytes && timing->lap_bytes < pass) ||
            (timing->lap_ops && timing->lap_ops < pass / stream_most_bytes(files->plan)));
}

/* With several laps of more than the files hold, each is one pass and the limit is for
 * all of them together. */
static bool laps_are_passes(const struct stream_files *files)
{
    return files->plan->timing.laps > 1 && files->plan->timing.lap_bytes > pass_bytes(files);
}

uint64_t lap_count(const struct stream_files *files)
{
    const struct timing *timing = &files->plan->timing;
    uint64_t unit = stream_least_bytes(files->plan);
    uint64_t covered = 0;

    if (!laps_are_passes(files))
        return timing->laps;
    for (unsigned i = 0; i < files->holdings->len; i++)
        covered += stream_files_holding(files, i)->bytes / unit * unit;
    return MAX(timing->laps, (timing->lap_bytes - unit) / MAX(covered, unit) + 1);
}

bool lap_has_passes(const struct stream_files *files)
{
    const struct stream_plan *plan = files->plan;

    return !plan->timing.by_time && plan->timing.laps <= 1 &&
           plan->timing.lap_bytes > pass_bytes(files) &&
           (laps_drop_cache(plan) || plan->syncing.at_end);
}

bool laps_sync(const struct stream_files *files)
{
    const struct stream_plan *plan = files->plan;

    return plan->syncing.at_end &&
           (!plan->timing.by_time || (files->count > 1 && !stream_is_random(plan)));
}

struct lap lap_whole(const struct stream_files *files)
{
    const struct stream_plan *plan = files->plan;
    const struct timing *timing = &plan->timing;
    bool has_limit = timing->lap_bytes && !laps_are_passes(files);

    if (timing->by_time && !(plan->payload.checking == CHECK_NOW && stream_writes(plan)))
        return (struct lap){UINT64_MAX, UINT64_MAX, !laps_drop_cache(plan) && !laps_sync(files)};
    return (struct lap){has_limit ? timing->lap_bytes : pass_bytes(files),
                        timing->lap_ops ? timing->lap_ops : UINT64_MAX,
                        (has_limit && !lap_has_passes(files)) || laps_carry_on(files)};
}
