/* One phase across the set-ups that run it side by side: how long its slices are, and when it ends.
 */
#pragma once

#include "model/result.h"
#include "workload/workload.h"

struct track {
    const struct plan *plan;
    const struct result *result;
    unsigned index;       /* of the phase in each set-up */
    unsigned first_setup; /* all of them, or one at a time under --sustained */
    unsigned setup_count;

    /* These times are for one set-up. */
    uint64_t allowance_ns;
    uint64_t spent_ns; /* by the wall, with settling */
    uint64_t last_round_ns;
    uint64_t switch_ns;

    unsigned warmups_left;
    unsigned rounds;
    unsigned repeats;
    unsigned next_look; /* the round after which the verdict is next looked at */
    bool sequential;
    bool decided;
};

void track_init(struct track *track, const struct plan *plan, const struct result *result,
                unsigned index, unsigned first_setup, unsigned setup_count);
const struct phase_plan *track_phase(const struct track *track, unsigned setup);
/* The measuring time that was asked for; 0 if the default applies. */
uint64_t track_time_ns(const struct track *track);

bool track_wants_round(const struct track *track);
/* What each set-up is to run in the next round: `count` slices or repeats within `limit`. */
struct slice_limit track_plan_round(const struct track *track, unsigned *count);
void track_end_round(struct track *track, unsigned count, uint64_t wall_ns);
/* At most; for the progress line. */
uint64_t track_ns_left(const struct track *track);
