/* The sequential rate at evenly spaced places, from the outer edge of a disk to the inner. */
#include "workload/steered.h"

#define VISIT_BLOCKS 16
#define VISIT_NS (60 * MILLISECOND)

/* Far apart first, so that even a short run spans the disk. */
static const unsigned visiting_order[] = {0, 15, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7};

enum {
    ZONE_COUNT = G_N_ELEMENTS(visiting_order)
};

struct band {
    uint64_t blocks_read;
    double timed_blocks; /* in this slice, as is the next */
    double timed_ns;
};

struct zones {
    struct steered steered;
    struct band zones[ZONE_COUNT];
    unsigned visit;
    unsigned blocks_in_visit;
    uint64_t visit_ns;
};

static uint64_t first_block(const struct zones *zones, unsigned zone)
{
    return zones->steered.size_bytes / zones->steered.block_bytes * zone / ZONE_COUNT;
}

static void place(void *context, uint64_t *offset, uint32_t *length)
{
    struct zones *zones = context;
    unsigned zone = visiting_order[zones->visit];
    uint64_t blocks = first_block(zones, zone + 1) - first_block(zones, zone);

    *offset = (first_block(zones, zone) + zones->zones[zone].blocks_read++ % MAX(blocks, 1)) *
              zones->steered.block_bytes;
    *length = (uint32_t)zones->steered.block_bytes;
}

static void done(void *context, uint64_t latency_ns)
{
    struct zones *zones = context;
    struct band *zone = &zones->zones[visiting_order[zones->visit]];

    /* The first block pays for the seek. */
    if (zones->blocks_in_visit++ == 0)
        return;
    zone->timed_blocks++;
    zone->timed_ns += (double)latency_ns;
    zones->visit_ns += latency_ns;
    if (zones->blocks_in_visit > VISIT_BLOCKS || zones->visit_ns >= VISIT_NS) {
        zones->visit = (zones->visit + 1) % ZONE_COUNT;
        zones->blocks_in_visit = 0;
        zones->visit_ns = 0;
    }
}

static void *prepare(const struct site *site, const struct workload_type *type, GError **error)
{
    (void)type;
    return steered_new(site, sizeof(struct zones), (struct steering){place, done}, error);
}

static bool run(void *state, struct slice_limit limit, struct outcome *outcome, GError **error)
{
    struct zones *zones = state;
    double block_bytes = (double)zones->steered.block_bytes;

    zones->blocks_in_visit = 0;
    if (!stream_run(zones->steered.stream, limit, outcome_whole(outcome), error))
        return false;
    for (unsigned i = 0; i < ZONE_COUNT; i++) {
        struct band *zone = &zones->zones[i];

        reading_add_point(outcome_whole(outcome), (double)first_block(zones, i) * block_bytes,
                          1e9 * zone->timed_blocks * block_bytes / zone->timed_ns);
        zone->timed_blocks = zone->timed_ns = 0;
    }
    return true;
}

const struct workload_type workload_zones = {
    .name = "zones",
    .summary = "the sequential rate from the outer edge to the inner",
    .uses = USES_STEERING | USES_BS,
    .needs_direct = true,
    .block_bytes = MIB,
    .primary = METRIC_BYTES_PER_S,
    .shape = {OP_READ},
    .prepare = prepare,
    .run = run,
    .release = steered_free,
};
