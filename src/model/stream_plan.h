/*
 * One of several streams that run together in a phase: a thread with its own files, pattern, pace
 * and figures. A fio job with numjobs=N is N of them. Zero is the plain choice for every member
 * that does not say otherwise.
 */
#pragma once

#include "model/plan.h"

enum {
    STREAM_MOST_SIZES = 64,
    STREAM_MOST_ZONES = 64,
};

/* Some bytes, plus a share of the size of a file or device that exists. */
struct amount {
    uint64_t bytes;
    double share;
};

/* Requests from `least_bytes` to `most_bytes`, in multiples of the first. */
struct request_size {
    uint64_t least_bytes;
    uint64_t most_bytes;
    double share; /* of the requests; a flow's add up to 1 */
};

enum direction {
    DIRECTION_READ,
    DIRECTION_WRITE, /* or trim */
    DIRECTION_COUNT,
};

/* The requests that go one way. Both flows of a stream have at least one size. */
struct flow {
    struct request_size sizes[STREAM_MOST_SIZES];
    unsigned size_count;
    uint64_t align_bytes;    /* of random offsets; 0 is the least size */
    unsigned random_percent; /* the others follow on from the request before */
    double bytes_per_s;
    double ops_per_s;
};

enum spread {
    SPREAD_ONCE,    /* each block once in a pass */
    SPREAD_UNIFORM, /* drawn afresh each time, as are the rest */
    SPREAD_ZIPF,
    SPREAD_PARETO,
    SPREAD_NORMAL,
    SPREAD_ZONED,
};

struct zone {
    double share; /* of the requests */
    struct amount size;
};

/* Where requests land in a file. */
struct placing {
    enum spread spread;
    double skew; /* Zipf's theta, Pareto's h, or the normal's added deviation in percent */
    struct zone zones[STREAM_MOST_ZONES];
    unsigned zone_count;
    unsigned run_length; /* requests in a row for each random offset */
    uint64_t gap_bytes;  /* skipped after each sequential request */
};

enum reserve {
    RESERVE_BLOCKS,
    RESERVE_KEEP_SIZE,
    RESERVE_SIZE_ONLY, /* a sparse file */
    RESERVE_NOTHING,
};

enum file_order {
    FILES_IN_TURN,
    FILES_AT_RANDOM,
    FILES_ONE_BY_ONE,
};

/* Which files it uses, and how much of each. */
struct filing {
    GPtrArray *paths;          /* never empty; streams that name one path share that file */
    struct amount size;        /* over all files; 0 is all that they hold */
    uint64_t least_file_bytes; /* with the next, sizes each file by itself instead */
    uint64_t most_file_bytes;
    struct amount offset; /* in each file */
    enum reserve reserve;
    enum file_order order;
    unsigned requests_per_turn; /* before it moves to another file */
    bool fill;                  /* even though it only writes */
    bool must_exist;
    bool never_laid_out;
    bool unlink;
    bool lay_out_only;
};

/* When it runs. workload/laps.c turns the limits into laps. */
struct timing {
    uint64_t delay_ns;
    uint64_t ramp_ns; /* runs, but is not counted */
    uint64_t run_ns;  /* at most, after the ramp */
    bool by_time;     /* goes round until run_ns is up */
    unsigned laps;
    uint64_t lap_bytes; /* may be more than the files hold */
    uint64_t lap_ops;
    uint64_t think_ns; /* a pause with nothing in flight, after each `think_ops` requests */
    unsigned think_ops;
    bool poisson;  /* a flow's rate is kept on average, with random gaps */
    bool ends_all; /* the phase's other streams stop when this one does */
};

enum write_through {
    THROUGH_NOTHING,
    THROUGH_DATA, /* O_DSYNC */
    THROUGH_ALL,  /* O_SYNC */
};

struct syncing {
    unsigned every_writes;
    bool data_only; /* those are fdatasync */
    bool at_end;    /* timed, after each lap */
    enum write_through through;
};

enum content {
    CONTENT_REUSED, /* random buffers, with a few new bytes in each sector for each write */
    CONTENT_FRESH,
    CONTENT_ZEROS,
};

enum checking {
    CHECK_NOTHING,
    CHECK_LATER, /* writes data that a later stream can check */
    CHECK_NOW,   /* reads back each lap's writes; a stream that only reads checks what it reads */
};

struct payload {
    enum content content;
    unsigned zero_percent;     /* of each chunk of fresh data */
    uint64_t zero_chunk_bytes; /* 0 is the whole request */
    enum checking checking;    /* its data is always fresh, with no zeros */
};

/* How requests go to the engine and come back. */
struct batching {
    unsigned submit;     /* at once */
    unsigned reap_least; /* to wait for when the queue is full */
    unsigned reap_most;
    bool spin; /* asks for completions, and never waits */
};

/* What only io_uring has. */
struct ring_options {
    bool poll_device;
    bool submit_thread;
    bool pin_submit_thread;
    unsigned submit_cpu;
    unsigned async_every; /* each so many requests go straight to a kernel worker */
};

/* What is kept for logs. It stays on the machine that measured it, and out of the result file. */
struct tracing {
    uint64_t interval_ns;
    bool each_request;
};

struct stream_plan {
    char *name; /* for messages */
    /* Its figures are also saved as PHASE/PART, with those of other streams of that part; or NULL.
     */
    char *part;
    /* Only engine (never NULL), cache (direct or buffered), depth and read_percent are used. */
    struct load load;
    bool trims;           /* in place of writing */
    bool keeps_cache;     /* cached pages are not dropped before each pass */
    bool gives_no_advice; /* the kernel is not told whether access is random */
    uint64_t seed;        /* 0 takes one from the run */
    char *cpus;           /* a list such as "0,2-3"; or NULL */
    struct flow flows[DIRECTION_COUNT];
    struct placing placing;
    struct filing filing;
    struct timing timing;
    struct syncing syncing;
    struct payload payload;
    struct batching batching;
    struct ring_options ring;
    struct tracing tracing;
};

struct stream_plan *stream_plan_new(const char *name);
void stream_plan_free(struct stream_plan *stream);

static inline bool stream_reads(const struct stream_plan *stream)
{
    return stream->load.read_percent > 0;
}

/* Or trims. */
static inline bool stream_writes(const struct stream_plan *stream)
{
    return stream->load.read_percent < 100;
}

static inline bool stream_reads_back(const struct stream_plan *stream)
{
    return stream->payload.checking == CHECK_NOW && stream_writes(stream);
}

static inline bool stream_uses(const struct stream_plan *stream, enum direction direction)
{
    return direction == DIRECTION_READ ? stream_reads(stream) : stream_writes(stream);
}

bool flow_has_rate(const struct flow *flow);
uint64_t flow_least_bytes(const struct flow *flow);
uint64_t flow_most_bytes(const struct flow *flow);
/* These are over the flows that it uses. */
uint64_t stream_least_bytes(const struct stream_plan *stream);
uint64_t stream_most_bytes(const struct stream_plan *stream);
/* Whether all of its sizes, and the steps between its offsets, are multiples of a power of two. */
bool stream_is_aligned(const struct stream_plan *stream, uint64_t start, unsigned alignment);
bool stream_is_random(const struct stream_plan *stream);
bool stream_is_paced(const struct stream_plan *stream);
