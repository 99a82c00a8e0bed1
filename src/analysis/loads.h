/* Saved runs are repeats of each other only if they ran the same load. */
#pragma once

#include "model/result.h"

/*
 * The phase of `side` that gathers the runs called `name` with the load of `like`; added, without
 * figures, if there is none. Its own name is provisional until loads_name_apart.
 */
struct phase *loads_phase_for(struct setup *side, const char *name, const struct phase *like);
/* The `name` that such a phase was asked for by. */
const char *loads_given_name(const struct phase *phase);
/* Where any side has several loads of one name, each is called "NAME (KEY=VALUE)" on all sides. */
void loads_name_apart(struct result *result);
