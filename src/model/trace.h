/* One stream's course through time, for logs. It is not saved in the result file. */
#pragma once

#include "model/outcome.h"

/* The operations of one kind that ended in an interval, or a single one. */
struct trace_entry {
    uint64_t end_ns;  /* since the stream began to count */
    uint64_t span_ns; /* of an interval */
    uint64_t offset;  /* of a single one */
    uint64_t bytes;
    uint64_t latency_ns; /* their sum */
    uint64_t submit_ns;  /* the part of that before they were in the kernel's queue */
    uint32_t ops;
    enum op_kind kind;
};

enum {
    TRACE_DEPTH_LEVELS = 7 /* 1, 2-3, 4-7, 8-15, 16-31, 32-63, 64 and more */
};

struct trace {
    GArray *intervals; /* of struct trace_entry, as is the next; the last, cut short, is left out */
    GArray *requests;
    struct latencies submission; /* empty unless requests are queued, as is the next */
    struct latencies completion;
    bool failed;
    double major_faults; /* of its thread; NAN if unknown, as is the next */
    double minor_faults;
    uint64_t read_back_ns;      /* spent on checking what it wrote, with the flush before that */
    uint64_t requests_left_out; /* for want of memory */
    uint64_t depths[TRACE_DEPTH_LEVELS]; /* requests, by how many were in flight once they were */
};

/* It is counted by reference. */
struct trace *trace_new(void);
void trace_unref(struct trace *trace);
