/* For --prove: which experiment to make next, and what its outcome means. */
#pragma once

#include "model/result.h"

/* Give the slow set-up the fast one's value of one setting, in these phases. */
struct experiment {
    const struct setup *slow;
    const struct setup *fast;
    const char *setting;
    char *value;
    GPtrArray *phases; /* their names */
    double narrowest_gap;
};

/* NULL when no suspect is left. `tried` (of text) remembers those that were returned. */
struct experiment *proof_next(const struct result *result, GPtrArray *tried);
void experiment_free(struct experiment *experiment);

/*
 * `outcome` has three set-ups: the slow one, the same with the setting switched, and the fast one.
 * Each finding concerned becomes proven, is withdrawn, or stays as it was with a word on why.
 */
void proof_apply(struct result *result, const struct experiment *experiment,
                 const struct result *outcome);

typedef struct experiment experiment_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(experiment_t, experiment_free)
