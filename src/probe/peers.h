/*
 * The other ranks, when this process is one of several that measure together. Alone, each of these
 * calls returns at once.
 *
 * Ranks go through the same steps, but one may fail or end early. So whoever waits for the others
 * says why, and a rank that is done attends all meetings until the rest are done too.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define PEERS_MOST_BYTES G_MAXINT

/* How ranks reach each other. Once a call has given up on the others, all do. */
struct peers {
    unsigned rank; /* those of one node have numbers in a row */
    unsigned count;
    unsigned node_rank;
    unsigned node_count; /* of ranks on this node */
    unsigned reach;      /* this many ranks further on is another node, if any is */
    const char *label;   /* such as "rank 3 on node7" */
    /* Replaces each value by the largest that any rank has. `eager` spends CPU to lose no time. */
    bool (*most)(double *values, int count, bool eager);
    /* Sends `out` and receives `in`; either may be NULL. */
    bool (*exchange)(GBytes *out, unsigned to, GBytes **in, unsigned from);
};

/* NULL when alone. */
extern const struct peers *peers;

enum meeting {
    MEETING_DONE,
    MEETING_WINDOW,
    MEETING_HOOK,
    MEETING_DATA,
    MEETING_REMOVAL,
};

static inline unsigned peers_rank(void)
{
    return peers ? peers->rank : 0;
}

/* One rank on each node reads its counters and changes its settings. */
static inline bool peers_leads_node(void)
{
    return !peers || peers->node_rank == 0;
}

/* Whether all came for this reason. `most` may be NULL, or becomes the largest that any brought. */
bool peers_meet(enum meeting reason, double *most, GError **error);
/* False if the others can no longer be reached. */
bool peers_finish(void);

/* Gives `own` to the next rank, and returns that of the one before. */
GBytes *peers_pass(GBytes *own, GError **error);
/* Returns rank 0's `own` on every rank. Unlike the rest, it needs all to have met just before. */
GBytes *peers_spread(GBytes *own);
/* In the tree along which things are spread and gathered. Children come largest subtree first. */
unsigned peers_parent(void);
GArray *peers_children(void);

/* Lets all ranks go at once. Returns a time before which none can have started. */
uint64_t peers_open_window(void);
/* Waits for all. Returns a span that holds every rank's window; alone, it is this one. */
uint64_t peers_close_window(uint64_t opened_ns, uint64_t start_ns, uint64_t end_ns);
/* The length of this rank's own windows, since the last call. */
uint64_t peers_take_own_ns(void);
