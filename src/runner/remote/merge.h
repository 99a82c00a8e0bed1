/* How the replies of many ranks become the reply of one set-up. Pure functions. */
#pragma once

#include "runner/remote/message.h"

enum {
    MERGE_SLOWEST_RANKS = 8
};

/* Leaves the node's own counters to the rank that leads it, and hides this one from those. */
void merge_follow_leader(struct reading *reading);

/* `into` holds lower ranks than `from`, and both answer `call`. */
void merge_replies(const struct call *call, struct reply *into, const struct reply *from);
/* Once all are in. */
void merge_finish(struct reading *reading);
