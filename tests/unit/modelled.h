/* Modelled devices on a fake clock, driven by the real scheduler and judged by the real analysis.
 */
#pragma once

#include "model/plan.h"
#include "model/result.h"

enum noise {
    NOISE_WHITE,
    NOISE_CORRELATED,
    NOISE_DRIFTING,
    NOISE_STEPPED,
    NOISE_HEAVY_TAILED,
    NOISE_COUNT,
};

extern const char *const noise_names[NOISE_COUNT];

/* A series of log factors, the same for whichever set-up happens to be running. */
struct weather {
    enum noise kind;
    double deviation;
    double level;
    uint64_t random;
};

double weather_next(struct weather *weather);

struct model {
    struct weather weather;
    double ops_per_s; /* of the baseline */
    double ratio;     /* of every other set-up, in the first phase */
    unsigned depth;
    bool with_histograms;
    uint64_t switch_ns;      /* above 0, as with a --setup hook */
    double switch_deviation; /* noise that lasts from one switch to the next */
    uint64_t cliff_ns;       /* above 0: a set-up's speed falls to a quarter after this much use */
    unsigned fail_at_slice;  /* from 1 */
    GString *log; /* may be NULL: a letter for each slice's set-up, and | for each switch */
};

/* Phases run whole if `workload` is "command". */
struct plan *model_plan(unsigned setups, unsigned phases, const char *workload, uint64_t seed);
/* The result's run.seconds is by the fake clock. */
struct result *model_run(const struct plan *plan, struct model *model, GError **error);
