/* Runs a plan's phases on its set-ups, in rounds of random order, until each answer is clear. */
#pragma once

#include "model/result.h"
#include "runner/stage.h"

struct schedule {
    const struct plan *plan;
    struct stage *stage;
    struct result *result; /* with a set-up for each of the plan's */
    uint64_t start_ns;     /* of the whole run: what went before counts against the default time */
    uint64_t (*now_ns)(void);
    /* May be NULL. */
    void (*progress)(const char *phase, const char *setup, uint64_t ns_left);
};

/* After an error or a signal too, the result holds the figures of what was measured. */
bool schedule_run(const struct schedule *schedule, GError **error);

/* The most measuring time that one phase gets on one set-up, before any is passed on to it. */
uint64_t schedule_phase_ns(const struct plan *plan);
