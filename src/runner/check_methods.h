/* Refuses engines, cache modes and loads that cannot work together, or on their target. */
#pragma once

#include "runner/stage.h"

/* For a plan whose cache modes and engines are all chosen. */
bool check_methods(const struct plan *plan, const struct stage *stage, const struct survey *surveys,
                   GError **error);

/* Whether its engine maps the files. */
bool phase_maps(const struct phase_plan *phase);
/* Whether it would time only the page cache. */
bool phase_is_pointless(const struct phase_plan *phase);
