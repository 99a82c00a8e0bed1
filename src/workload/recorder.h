/* Writes a stream's trace while it runs. */
#pragma once

#include "model/stream_plan.h"
#include "model/trace.h"
#include "workload/desk.h"
#include "workload/tally.h"

struct recorder {
    struct trace *trace;
    struct tracing tracing;
    size_t most_requests;
    bool splits;                       /* each latency, into submission and completion */
    uint64_t submit_ns[OP_KIND_COUNT]; /* since the last mark */
    uint64_t origin_ns;                /* by the fast clock, as are the next two */
    uint64_t marked_ns;
    uint64_t due_ns;      /* of the next mark */
    struct tally at_mark; /* without its histograms */
};

/* Makes the trace. The tally has its histograms, and starts from nothing at the same moment. */
void recorder_start(struct recorder *recorder, const struct tally *tally, uint64_t now_ns);
void recorder_mark(struct recorder *recorder, const struct tally *tally, uint64_t now_ns);
/* Shares out the time from a batch's start to `submitted_ns` among its requests. */
void recorder_note_submission(const struct batch *batch, uint64_t submitted_ns);
void recorder_add_request(struct recorder *recorder, const struct slot *slot, uint64_t now_ns,
                          uint64_t latency_ns);
