/* What one thread has done since it was last collected. */
#pragma once

#include "model/trace.h"

struct tally {
    uint64_t ops[OP_KIND_COUNT];
    uint64_t bytes[OP_KIND_COUNT];
    uint64_t latency_ns[OP_KIND_COUNT];
    uint64_t depths[TRACE_DEPTH_LEVELS];
    struct latencies latencies;
};

void tally_add_to(const struct tally *tally, struct reading *reading);
void tally_clear(struct tally *tally);
/* Both of those. */
void tally_collect(struct tally *tally, struct reading *reading);
