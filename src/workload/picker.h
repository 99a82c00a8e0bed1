/* Where in one file a stream's next request goes. */
#pragma once

#include "workload/pattern.h"
#include "workload/skew.h"

enum walk {
    WALK_IN_ORDER,
    WALK_SHUFFLED, /* blocks of one size, each once */
    WALK_MAPPED,   /* requests of any size, which a map keeps apart */
    WALK_DRAWN,
};

/* The blocks of a pass that are still to come. */
struct deck {
    struct pattern pattern;
    uint64_t left;
};

struct walker {
    enum walk walk;
    uint64_t least_bytes;
    uint64_t unit_bytes; /* random offsets are multiples of this */
    uint64_t next;       /* where a sequential request would go */
    unsigned run_left;
    struct deck *deck; /* both directions may share one */
    struct skew skew;
};

struct picker {
    const struct stream_plan *plan;
    uint64_t bytes;
    struct walker walkers[DIRECTION_COUNT];
    uint64_t *taken; /* a bit for each block of the deck */
};

/* False if there is no memory for its map. */
bool picker_init(struct picker *picker, const struct stream_plan *plan, uint64_t bytes,
                 uint64_t *random);
void picker_clear(struct picker *picker);
/* Starts a new pass. */
void picker_rewind(struct picker *picker, uint64_t *random);
/* False once the pass has covered the file. It may shorten the request, to make it fit. */
bool picker_place(struct picker *picker, enum direction direction, uint64_t *random,
                  uint64_t *offset, uint64_t *length);

enum walk walk_of(const struct stream_plan *plan, enum direction direction);
