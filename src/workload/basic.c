/* The workloads that are a single stream and nothing more. */
#include "workload/stream.h"

#define USES_STREAM (USES_BS | USES_JOBS | USES_RATE | USES_ENGINE | USES_CACHE | USES_SIZE)
#define USES_QUEUE (USES_STREAM | USES_DEPTH | USES_VERIFY)

static void *prepare(const struct site *site, const struct workload_type *type, GError **error)
{
    return stream_new(site, &site->phase->load, type->shape, site->setup->size_bytes, NULL, error);
}

static bool run(void *stream, struct slice_limit limit, struct outcome *outcome, GError **error)
{
    return stream_run(stream, limit, outcome_whole(outcome), error);
}

static bool settle(void *stream, struct counters *counters, GError **error)
{
    return stream_settle(stream, counters, error);
}

static void release(void *stream)
{
    stream_free(stream);
}

#define STREAM .prepare = prepare, .run = run, .settle = settle, .release = release
#define LARGE_BLOCKS .block_bytes = MIB, .primary = METRIC_BYTES_PER_S
#define SMALL_BLOCKS .block_bytes = 4 * KIB, .primary = METRIC_OPS_PER_S

const struct workload_type workload_read = {
    .name = "read",
    .summary = "sequential reads",
    .uses = USES_QUEUE,
    .shape = {OP_READ},
    LARGE_BLOCKS,
    STREAM,
};

const struct workload_type workload_write = {
    .name = "write",
    .summary = "sequential writes",
    .uses = USES_QUEUE,
    .writes = true,
    .shape = {OP_WRITE},
    LARGE_BLOCKS,
    STREAM,
};

const struct workload_type workload_rewrite = {
    .name = "rewrite",
    .summary = "read each block, then write it anew",
    .uses = USES_QUEUE,
    .writes = true,
    .shape = {OP_REWRITE},
    LARGE_BLOCKS,
    STREAM,
};

const struct workload_type workload_rw = {
    .name = "rw",
    .summary = "sequential reads and writes, mixed",
    .uses = USES_QUEUE | USES_MIX,
    .writes = true,
    .shape = {OP_READ, .mixed = true},
    LARGE_BLOCKS,
    STREAM,
};

const struct workload_type workload_randread = {
    .name = "randread",
    .summary = "random reads",
    .uses = USES_QUEUE,
    .shape = {OP_READ, .random = true},
    SMALL_BLOCKS,
    STREAM,
};

const struct workload_type workload_randwrite = {
    .name = "randwrite",
    .summary = "random writes",
    .uses = USES_QUEUE,
    .writes = true,
    .shape = {OP_WRITE, .random = true},
    SMALL_BLOCKS,
    STREAM,
};

const struct workload_type workload_randrw = {
    .name = "randrw",
    .summary = "random reads and writes, mixed",
    .uses = USES_QUEUE | USES_MIX,
    .writes = true,
    .shape = {OP_READ, .mixed = true, .random = true},
    SMALL_BLOCKS,
    STREAM,
};

const struct workload_type workload_fsync = {
    .name = "fsync",
    .summary = "write a block and fsync, as a database log does",
    .uses = USES_STREAM | USES_VERIFY,
    .writes = true,
    .shape = {OP_SYNC},
    SMALL_BLOCKS,
    STREAM,
};
