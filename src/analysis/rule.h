/* A rule looks at part of a result and, if it has something to say, words a finding. */
#pragma once

#include "model/result.h"

/* One figure must be this many times another before a rule makes anything of it. */
#define CLEARLY_MORE 1.4

enum rule_scope {
    FOR_EACH_PHASE,
    FOR_EACH_PAIR, /* a phase and its counterpart in the baseline */
    FOR_THE_RESULT,
};

struct subject {
    const struct result *result;
    const struct setup *setup;
    const struct phase *phase;
    const struct setup *baseline;
    const struct phase *baseline_phase;
};

struct rule {
    const char *id;
    enum rule_scope scope;
    bool (*applies)(const struct subject *subject, struct finding *finding);
};

/* rules_device.c: did the load reach the device as it was meant to? */
extern const struct rule rule_cached, rule_unflushed, rule_unwritten, rule_depth_not_reached,
    rule_cpu_bound, rule_rate_not_reached, rule_compressible, rule_timer_interrupts,
    rule_read_ahead_unused;
/* rules_ranks.c: did all clients keep up? */
extern const struct rule rule_slow_ranks;
/* rules_pasted.c: the same questions of other tools' output. */
extern const struct rule rule_pasted_cached, rule_pasted_unflushed, rule_pasted_clock_floor,
    rule_pasted_noisy;
/* rules_samples.c: can these samples carry a verdict? */
extern const struct rule rule_noisy, rule_cliff, rule_drift, rule_clock_floor, rule_not_interleaved,
    rule_not_like_for_like, rule_duplicate_sample;
