/* Small reads at set distances from each other: to the next track, and a quarter, half and full
 * stroke. */
#include "base/random.h"
#include "workload/steered.h"

#include <string.h>

/* Each end of a stroke is anywhere in a band this share of the whole, so no cache holds it. */
#define BAND_SHARE 64
/* A step of one to two of these leaves a track, and what the drive read ahead on it. */
#define TRACK_BYTES MIB

static const struct {
    const char *part;
    double share;
} strokes[] = {{"track", 0}, {"quarter", 0.25}, {"half", 0.5}, {"full", 1}};

/* Each stroke is made out and back. */
enum {
    STROKE_COUNT = G_N_ELEMENTS(strokes),
    MOVE_COUNT = 2 * STROKE_COUNT
};

struct seek {
    struct steered steered;
    int move;
    bool is_home; /* false for a first read, which only brings the head to the start */
    uint64_t block;
    double latency_ns[STROKE_COUNT];
    struct histogram latencies[STROKE_COUNT];
};

static void place(void *context, uint64_t *offset, uint32_t *length)
{
    struct seek *seek = context;
    uint64_t *random = &seek->steered.random;
    uint64_t blocks = seek->steered.size_bytes / seek->steered.block_bytes;
    uint64_t band = MAX(blocks / BAND_SHARE, 1);
    uint64_t track =
        CLAMP(blocks / BAND_SHARE / BAND_SHARE, 1, TRACK_BYTES / seek->steered.block_bytes);
    double share = strokes[seek->move / 2].share;

    if (seek->is_home && share == 0)
        seek->block = (seek->block + track + random_below(random, track)) % blocks;
    else if (seek->is_home && seek->move % 2 == 0)
        seek->block =
            MIN((uint64_t)(share * (double)blocks), blocks - band) + random_below(random, band);
    else
        seek->block = random_below(random, band);
    *offset = seek->block * seek->steered.block_bytes;
    *length = (uint32_t)seek->steered.block_bytes;
}

static void done(void *context, uint64_t latency_ns)
{
    struct seek *seek = context;

    if (seek->is_home) {
        histogram_add(&seek->latencies[seek->move / 2], latency_ns);
        seek->latency_ns[seek->move / 2] += (double)latency_ns;
        seek->move = (seek->move + 1) % MOVE_COUNT;
    }
    seek->is_home = true;
}

static void *prepare(const struct site *site, const struct workload_type *type, GError **error)
{
    (void)type;
    return steered_new(site, sizeof(struct seek), (struct steering){place, done}, error);
}

static void add_part(const struct seek *seek, unsigned stroke, struct outcome *outcome)
{
    struct reading *part = outcome_part(outcome, strokes[stroke].part);

    histogram_merge(latencies_for(&part->latencies, OP_READ), &seek->latencies[stroke]);
    part->counters.of[COUNTER_OPS] = (double)histogram_count(&seek->latencies[stroke]);
    part->counters.of[COUNTER_LATENCY_NS] = seek->latency_ns[stroke];
    part->counters.of[COUNTER_SECONDS] = seek->latency_ns[stroke] / 1e9;
}

static bool run(void *state, struct slice_limit limit, struct outcome *outcome, GError **error)
{
    struct seek *seek = state;

    /* Since the last slice, the head may have been anywhere. */
    seek->is_home = false;
    seek->move -= seek->move % 2;
    memset(seek->latencies, 0, sizeof seek->latencies);
    memset(seek->latency_ns, 0, sizeof seek->latency_ns);
    if (!stream_run(seek->steered.stream, limit, outcome_whole(outcome), error))
        return false;
    for (unsigned i = 0; i < STROKE_COUNT; i++)
        add_part(seek, i, outcome);
    return true;
}

const struct workload_type workload_seek = {
    .name = "seek",
    .summary = "track to track, and a quarter, half and full stroke",
    .uses = USES_STEERING,
    .needs_direct = true,
    .block_bytes = 4 * KIB,
    .primary = METRIC_LATENCY_MEAN_NS,
    .shape = {OP_READ, .random = true},
    .prepare = prepare,
    .run = run,
    .release = steered_free,
};
