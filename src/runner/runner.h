/* From a plan to a result: survey the targets, settle the choices, lay out data, measure. */
#pragma once

#include "model/plan.h"
#include "model/result.h"

/* What a run will write to one target. */
struct intent {
    const char *target;
    uint64_t room_bytes;         /* scratch files, at their fullest */
    uint64_t overwrite_bytes;    /* the extent of existing data that is destroyed */
    uint64_t overwrite_from;     /* where that begins */
    uint64_t most_written_bytes; /* in all; UINT64_MAX if only time limits it */
    const char *deed;            /* if set, it stands for all of the above: "make FILE, of 1 GiB" */
};

struct run_listener {
    /* Called for each target before anything is written. */
    void (*announce)(const struct intent *intent);
    /* May be NULL. `ns_left` is UINT64_MAX if unknown. */
    void (*progress)(const char *doing, const char *setup, uint64_t ns_left);
};

/* Fills in what the plan left open. After an error, `result` holds what was measured before it. */
bool run_plan(struct plan *plan, const struct run_listener *listener, struct result *result,
              GError **error);

/*
 * Makes the same checks and choices, touching nothing. The result gets each phase's parameters and
 * no figures; `intents` (of struct intent) stays empty where hooks would have to run first.
 */
bool rehearse_plan(struct plan *plan, struct result *result, GArray *intents, GError **error);
