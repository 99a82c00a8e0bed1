/* The workload table. A workload prepares, runs slices or whole repeats, and cleans up. */
#pragma once

#include "model/result.h"
#include "workload/depot.h"
#include "workload/loop.h"
#include "workload/workshop.h"

/* Where a phase runs. */
struct site {
    struct workshop *workshop;
    const struct target *target;
    struct dataset *dataset; /* NULL unless the workload needs one */
    const struct setup_plan *setup;
    const struct phase_plan *phase;
    struct depot *depot; /* for a phase that has streams */
};

/* A slice ends at whichever comes first. A whole repeat ignores both. */
struct slice_limit {
    uint64_t ns;
    uint64_t bytes_written;
};

/* The options that mean something to a workload. */
enum {
    USES_BS = 1 << 0,
    USES_DEPTH = 1 << 1,
    USES_JOBS = 1 << 2,
    USES_MIX = 1 << 3,
    USES_RATE = 1 << 4,
    USES_ENGINE = 1 << 5,
    USES_CACHE = 1 << 6,
    USES_SIZE = 1 << 7,
    USES_VERIFY = 1 << 8,
    USES_RUNS = 1 << 9, /* and so runs whole */
};

enum footing {
    ON_DATASET,     /* filled scratch files, or an existing file or device */
    ON_DIRECTORY,   /* makes files of its own */
    ON_NAMED_FILES, /* those that its streams name */
    ON_ANYTHING,    /* only watches the target */
};

struct workload_type {
    const char *name;
    const char *summary; /* NULL keeps it out of -w */
    unsigned uses;
    enum footing footing;
    bool writes;
    bool needs_direct;
    bool works_off_the_clock; /* so much that --time must count that work too */
    uint64_t block_bytes;     /* the default, or the largest that it sends */
    enum metric primary;
    unsigned warmups;       /* for one that runs whole, as is the next */
    unsigned least_repeats; /* on a single set-up */
    struct shape shape;

    /* `site` outlives the state. */
    void *(*prepare)(const struct site *site, const struct workload_type *type, GError **error);
    bool (*run)(void *state, struct slice_limit limit, struct outcome *outcome, GError **error);
    /* Optional. Untimed: ends deferred work, so that it cannot fall into another's slice. */
    bool (*settle)(void *state, struct counters *counters, GError **error);
    void (*release)(void *state);
    /* Optional. Adds the figures that follow from the phase as a whole, such as a fit. */
    void (*conclude)(struct phase *phase);
    /* Optional. What it will put into the target at most, for ON_DIRECTORY. */
    uint64_t (*room_bytes)(const struct setup_plan *setup, const struct phase_plan *phase);
    /* Optional. What one repeat writes to the target, for one that runs whole. */
    uint64_t (*repeat_bytes)(const struct setup_plan *setup, const struct phase_plan *phase);
    /* Optional. Sets the parameters that `uses` does not cover. */
    void (*describe)(const struct phase_plan *phase, const char *part, json_t *params);
};

/* The table, ending in NULL. */
extern const struct workload_type *const workload_types[];

const struct workload_type *workload_find(const char *name, GError **error);

static inline const struct workload_type *workload_of(const struct phase_plan *phase)
{
    return workload_find(phase->workload, NULL);
}

/* False for the null engine, whatever the workload. */
bool phase_touches_target(const struct phase_plan *phase);
bool phase_needs_dataset(const struct phase_plan *phase);
bool phase_writes(const struct phase_plan *phase);
bool setup_has_streams(const struct setup_plan *setup);
/* The parameters that are saved with it, or with one of its parts. */
void phase_describe(const struct setup_plan *setup, const struct phase_plan *phase,
                    const char *part, json_t *params);

/* Its whole file system, or the device. */
bool write_back_target(const struct target *target, GError **error);
/* Adds COUNTER_SETTLE_*. Bytes count from the end of the last window: some were then under way. */
void count_write_back(const struct meter *meter, uint64_t start_ns, struct counters *counters);

extern const struct workload_type workload_trim, workload_overhead, workload_seek, workload_zones;
extern const struct workload_type workload_read, workload_write, workload_rewrite,
    workload_randread, workload_randwrite, workload_rw, workload_randrw, workload_fsync,
    workload_bonnie, workload_postmark, workload_command, workload_fio;
