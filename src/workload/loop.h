/* The timed loop: one job's requests, from the start of a window to its end. */
#pragma once

#include "os/clock.h"
#include "workload/dataset.h"
#include "workload/dealer.h"
#include "workload/recorder.h"

#include <stdatomic.h>

/* From this size on, making a block's data takes long enough to be worth a second system call. */
#define LOOK_AHEAD_BYTES (64 * KIB)
/* A job that waits looks this often whether it is to stop. */
#define LONGEST_SLEEP_NS (50 * MILLISECOND)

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
    struct batching batching; /* for a job that has a dealer */
    const struct engine_type *engine;
    struct dataset *dataset; /* NULL for the null engine, and where jobs bring their own files */
    uint64_t file_bytes;
    uint64_t blocks_per_file;
    uint64_t lane_blocks; /* in a row for one kind of a sequential mix; else 0 */
    unsigned file_count;
    struct fast_clock clock;
    uint64_t measured_ns; /* in earlier windows: the time base of a fixed rate */
};

struct window {
    uint64_t start_ns; /* by the fast clock, as is the next */
    uint64_t deadline_ns;
    uint64_t most_ops; /* for each job */
    bool one_pass;     /* end before any job comes to a block again */
    atomic_bool *over; /* ends it early */
    bool dealt_out;    /* set if the job's dealer came to the end of its lap */
};

struct job {
    unsigned index;
    uint64_t random;
    uint64_t issued; /* in all windows */
    struct io_file files[DATASET_MOST_FILES];
    struct dealer *dealer;     /* if set, it makes the requests, and the shape does not apply */
    struct recorder *recorder; /* may be NULL */
    struct tally tally;
    struct pattern pattern;
};

/* Allocates what the loop will count into. */
void loop_prepare(const struct course *course, struct job *job);
/* Returns once nothing is in flight. */
bool loop_run(const struct course *course, struct job *job, struct desk *desk,
              struct window *window, GError **error);
