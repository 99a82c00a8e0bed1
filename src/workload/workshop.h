/* The tools that all workloads and set-ups on this machine share. */
#pragma once

#include "os/clock.h"
#include "probe/meter.h"
#include "workload/crew.h"
#include "workload/desk.h"

struct workshop {
    struct crew *crew;
    GPtrArray *desks; /* one for each worker */
    struct meter *meter;
    struct fast_clock clock;
    uint64_t random;
    struct engine_extras driver; /* names the disk under our own driver, if there is one */
};

struct workshop *workshop_new(uint64_t seed);
void workshop_free(struct workshop *workshop);

typedef bool desk_equipper(void *context, unsigned worker, struct desk *desk, GError **error);

/* Has each of the first `jobs` workers equip its desk, and takes the others' away. */
bool workshop_equip(struct workshop *workshop, unsigned jobs, desk_equipper *equip, void *context,
                    GError **error);
void workshop_clear_desks(struct workshop *workshop);

/* Clears all desks, as their engines are tied to a driver. `own` is NULL for the kernel's. */
void workshop_change_driver(struct workshop *workshop, const struct ata_disk *own);
