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
    uint64_t origin_ns; /* by the fast clock, as are the next two */
    uint64_t marked_ns;
    uint64_t due_ns;      /* of the next mark */
    struct tally at_mark; /* without its histograms */
};

/* The tally that it is shown must start from nothing at the same moment. */
void recorder_start(struct recorder *recorder, uint64_t now_ns);
void recorder_mark(struct recorder *recorder, const struct tally *tally, uint64_t now_ns);
void recorder_add_request(struct recorder *recorder, const struct request *request, uint64_t now_ns,
                          uint64_t latency_ns);
