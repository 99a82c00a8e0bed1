/* The timed loop: one job's requests, from the start of a window to its end. */
#pragma once

#include "os/clock.h"
#include "workload/dataset.h"
#include "workload/desk.h"
#include "workload/pattern.h"

#include <stdatomic.h>

/* From this size on, making a block's data takes long enough to be worth a second system call. */
#define LOOK_AHEAD_BYTES (64 * KIB)

/* What one operation is. */
struct shape {
    /* OP_REWRITE reads a block and writes it anew; OP_SYNC writes one and syncs the file. */
    enum op_kind kind;
    bool mixed; /* reads and writes, by the load's read_percent */
    bool random;
};

/* For a workload that places each read itself, and wants each one's time. One job only. */
struct steering {
    /* `offset` counts through all files; the request must not cross from one into the next. */
    void (*place)(void *context, uint64_t *offset, uint32_t *length);
    void (*done)(void *context, uint64_t latency_ns);
    void *context;
};

/* What all jobs of a stream share. */
struct course {
    struct shape shape;
    struct load load;
    struct steering steering;
    const struct engine_type *engine;
    struct dataset *dataset; /* NULL for the null engine */
    uint64_t file_bytes;
    uint64_t blocks_per_file;
    unsigned file_count;
    struct fast_clock clock;
    uint64_t measured_ns; /* in earlier windows: the time base of a fixed rate */
};

struct window {
    uint64_t start_ns; /* by the fast clock, as is the next */
    uint64_t deadline_ns;
    uint64_t most_ops; /* for each job */
    bool one_pass;     /* end before any job comes to a block again */
    atomic_bool over;  /* set by the first job that is done, so that all end together */
};

struct tally {
    uint64_t ops[OP_KIND_COUNT];
    uint64_t bytes[OP_KIND_COUNT];
    uint64_t latency_ns;
    struct latencies latencies;
};

struct job {
    unsigned index;
    uint64_t random;
    uint64_t issued; /* in all windows */
    struct io_file files[DATASET_MOST_FILES];
    struct tally tally;
    struct pattern pattern;
};

/* Allocates what the loop will count into. */
void loop_prepare(const struct course *course, struct job *job);
/* Returns once nothing is in flight. */
bool loop_run(const struct course *course, struct job *job, struct desk *desk,
              struct window *window, GError **error);
