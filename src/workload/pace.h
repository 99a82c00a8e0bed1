/* When a stream's next request may go: its rates and its thinking time. */
#pragma once

#include "model/stream_plan.h"

/* Times are the stream's own, and stand still between windows. */
struct pace {
    const struct stream_plan *plan;
    double due_ns[DIRECTION_COUNT];
    uint64_t thinks_until_ns;
    unsigned since_thinking;
    uint64_t random;
};

#define PACE_AFTER_COMPLETION (UINT64_MAX - 1)

void pace_start(struct pace *pace, const struct stream_plan *plan, uint64_t now_ns, uint64_t seed);
/*
 * 0 if a request may go now, else when to ask again. In a mix, the other direction takes the turn
 * of one that is not yet due.
 */
uint64_t pace_hold(struct pace *pace, enum direction *direction, uint64_t now_ns,
                   unsigned in_flight);
void pace_count(struct pace *pace, enum direction direction, uint64_t bytes);
