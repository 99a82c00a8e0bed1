/* A set-up as the scheduler sees it. It may be local, behind a link, or a fake in a test. */
#pragma once

#include "workload/workload.h"

/* What the choice of engine, cache mode and size depends on. */
struct survey {
    enum target_kind kind;
    uint64_t place;      /* equal for set-ups that share their data */
    uint64_t filesystem; /* equal for those that share their free space */
    uint64_t size_bytes; /* of a file or device */
    uint64_t hole_bytes; /* of a file: what writing it would have to allocate */
    uint64_t free_bytes; /* of the file system */
    uint64_t memory_bytes;
    unsigned direct_alignment; /* 0 if it refuses direct I/O */
    bool may_write;
    bool in_memory;
};

struct executor;

/* Calls nest as: enter (begin (survey | lay_out | describe | run settle | check)... end)... */
struct executor_ops {
    /* Switches to this set-up. */
    bool (*enter)(struct executor *executor, GError **error);
    /* Makes it ready to measure, with its settings in force and its data in place. */
    bool (*begin)(struct executor *executor, GError **error);
    /* Due after every begin, even a failed one. */
    bool (*end)(struct executor *executor, GError **error);

    bool (*survey)(struct executor *executor, struct survey *survey, GError **error);
    bool (*engine_works)(struct executor *executor, const struct engine_type *engine,
                         GError **error);
    /* Lowers plan->size_bytes if time ran out. Later begins lay out the same again if need be. */
    bool (*lay_out)(struct executor *executor, struct data_plan *plan, GError **error);
    void (*describe)(struct executor *executor, json_t *facts);

    bool (*run)(struct executor *executor, unsigned phase, struct slice_limit limit,
                struct outcome *outcome, GError **error);
    bool (*settle)(struct executor *executor, unsigned phase, struct counters *counters,
                   GError **error);
    /* Under --verify, reads back what was written. */
    bool (*check)(struct executor *executor, GError **error);
};

struct executor {
    const struct executor_ops *ops;
    bool loses_data; /* a switch or an `end` may take its files away, so visits are best long */
};
