/* Which set-up is entered and begun, so that each hook runs when it is due and no more often. */
#pragma once

#include "runner/executor.h"

struct stage {
    struct executor *const *executors;
    unsigned count;
    struct executor *entered;
    bool begun;
};

/*
 * Among several set-ups, a visit enters afresh even if the last was to the same one: what a hook
 * leaves behind must not be shared by two rounds.
 */
bool stage_visit(struct stage *stage, unsigned setup, GError **error);
/* Each does nothing if that is the state already. stage_end is safe after an error. */
bool stage_begin(struct stage *stage, GError **error);
bool stage_end(struct stage *stage, GError **error);
