/* What one slice or repeat measured, on its way from a workload into the result. */
#pragma once

#include "model/facts.h"
#include "model/metric.h"
#include "stats/fit.h"
#include "stats/histogram.h"

#include <glib.h>

enum op_kind {
    OP_READ,
    OP_WRITE,
    OP_SYNC,
    OP_REWRITE,
    OP_TRIM,
    OP_CREATE,
    OP_APPEND,
    OP_STAT,
    OP_DELETE,
    OP_KIND_COUNT,
};

extern const char *const op_kind_names[OP_KIND_COUNT];

/* One histogram for each kind of operation that occurred. */
struct latencies {
    struct histogram *of[OP_KIND_COUNT];
};

struct histogram *latencies_for(struct latencies *latencies, enum op_kind kind);
void latencies_merge(struct latencies *into, const struct latencies *from);
void latencies_clear(struct latencies *latencies);
/* Sets the percentile counters, over all kinds together. */
void latencies_to_counters(const struct latencies *latencies, struct counters *counters);

struct reading {
    const char *part;       /* static text; NULL for the phase as a whole */
    enum metric primary;    /* of a part; METRIC_COUNT for that of the whole */
    bool totals_per_repeat; /* all repeats do the same work, so the totals of one are saved */
    struct counters counters;
    struct latencies latencies;
    json_t *seen; /* may be NULL: "neighbours", "kernel_log" and "profile", all of which add up */
    struct trace *trace; /* of a stream; may be NULL */
    GArray *points;      /* of struct point: on a curve that the phase traces */
};

/* Does nothing if `y` is unknown. */
void reading_add_point(struct reading *reading, double x, double y);

struct outcome {
    GPtrArray *readings; /* the whole first, then its parts */
};

void outcome_init(struct outcome *outcome);
void outcome_clear(struct outcome *outcome);
/* The reading of a part, added on first use. It is saved as the phase "PHASE/PART". */
struct reading *outcome_part(struct outcome *outcome, const char *part);

static inline struct reading *outcome_whole(const struct outcome *outcome)
{
    return outcome->readings->pdata[0];
}

typedef struct outcome outcome_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(outcome_t, outcome_clear)
