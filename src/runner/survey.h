/* Looks at a set-up's target on this machine, before anything is chosen or written. */
#pragma once

#include "ata/identify.h"
#include "runner/executor.h"

struct survey_subject {
    const struct plan *plan;
    const struct setup_plan *setup;
    const struct target *target;
    bool dry_run;
};

/* Refuses a target that cannot take the set-up. `offer` is set only under our own driver. */
bool survey_take(const struct survey_subject *subject, struct survey *survey,
                 struct ata_identity *offer, GError **error);
