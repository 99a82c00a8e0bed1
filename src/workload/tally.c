#include "workload/tally.h"

void tally_add_to(const struct tally *tally, struct reading *reading)
{
    struct counters *counters = &reading->counters;
    const uint64_t *bytes = tally->bytes;

    for (int kind = 0; kind < OP_KIND_COUNT; kind++) {
        /* A sync that stands alone is part of the cost of the writes before it. */
        if (kind != OP_SYNC || bytes[kind])
            counters_add(counters, COUNTER_OPS, (double)tally->ops[kind]);
        counters_add(counters, COUNTER_BYTES, (double)bytes[kind]);
        counters_add(counters, COUNTER_LATENCY_NS, (double)tally->latency_ns[kind]);
    }
    counters_add(counters, COUNTER_BYTES_READ, (double)(bytes[OP_READ] + bytes[OP_REWRITE]));
    counters_add(counters, COUNTER_BYTES_WRITTEN,
                 (double)(bytes[OP_WRITE] + bytes[OP_REWRITE] + bytes[OP_SYNC]));
    if (bytes[OP_TRIM])
        counters_add(counters, COUNTER_BYTES_TRIMMED, (double)bytes[OP_TRIM]);
    latencies_merge(&reading->latencies, &tally->latencies);
}

void tally_clear(struct tally *tally)
{
    latencies_clear(&tally->latencies);
    *tally = (struct tally){0};
}

void tally_collect(struct tally *tally, struct reading *reading)
{
    tally_add_to(tally, reading);
    tally_clear(tally);
}
