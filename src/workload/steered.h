/* What the workloads that place their own reads have in common. */
#pragma once

#include "workload/stream.h"

#define USES_STEERING (USES_ENGINE | USES_CACHE | USES_SIZE)

/* The first member of such a workload's state, which is also its steering's context. */
struct steered {
    struct stream *stream;
    uint64_t size_bytes; /* a multiple of the block size, as is that of each file */
    uint64_t block_bytes;
    uint64_t random;
};

/* Allocates `state_bytes`, zeroed, and starts its stream. */
void *steered_new(const struct site *site, size_t state_bytes, struct steering steering,
                  GError **error);
void steered_free(void *state);
