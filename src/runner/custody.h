/* Which driver has a plan's disks at the moment, and under which names the kernel knows them. */
#pragma once

#include "probe/takeover.h"
#include "runner/names.h"
#include "workload/workshop.h"

struct custody {
    struct workshop *workshop;
    struct names *names;
    struct takeover *takeover; /* NULL while the kernel has all disks */
    const char *taken;         /* the target, as the plan names it */
    bool overwritable;
};

struct custody custody_open(const struct plan *plan, struct workshop *workshop);
/* Gives the disk back, and tells of new names in `remarks` and in an error that is set. */
bool custody_close(struct custody *custody, GPtrArray *remarks, GError **error);

/* Whether a controller changes hands between set-ups. */
bool custody_changes(const struct plan *plan);
/* Whether our own driver has the set-up's disk already, with the right to do what it will. */
bool custody_serves(const struct custody *custody, const struct setup_plan *setup, bool writes);

/* Before either, all other targets must be closed. Before giving back, the taken one too. */
bool custody_take(struct custody *custody, const struct setup_plan *setup, struct target *target,
                  GError **error);
bool custody_give_back(struct custody *custody, GError **error);
