/*
 * A worker's engine and buffers. Set-ups that ask for the same get the very same, so that neither
 * is favoured by where its memory lies, and memory does not grow with their number.
 */
#pragma once

#include "engine/engine.h"
#include "workload/buffers.h"

struct slot {
    struct request request; /* first, so that a finished request leads back to its slot */
    uint64_t started_ns;
    uint64_t submit_ns; /* set only by a recorder */
    enum op_kind kind;  /* what it is counted as */
};

struct desk_shape {
    const struct engine_type *type;
    unsigned depth;
    size_t block_bytes;
    bool direct;
    const struct engine_extras *extras; /* may be NULL */
};

struct desk {
    struct desk_shape shape;
    void *engine;
    unsigned slot_count;
    struct buffers buffers;
    struct slot *slots;
    struct slot **idle;
    struct request **submit;
    struct request **done;
};

/* The buffer memory that a desk of this shape takes. */
uint64_t desk_bytes(unsigned depth, uint64_t block_bytes);
/* Both are for the worker's own thread. The desk must be cleared before `files` are closed. */
bool desk_equip(struct desk *desk, struct desk_shape shape, const struct io_file *files,
                unsigned file_count, GError **error);
void desk_clear(struct desk *desk);

/* Data that we did not write may never have been written at all. The last reads are a sample. */
void desk_sample_zeros(const struct desk *desk, struct counters *counters);
