/*
 * Taking an AHCI controller from the kernel's driver, and giving it back. A controller, a disk and
 * a partition are each their folder in /sys.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* The controller of a disk or partition. Refuses, saying why, unless it can be handed over. */
char *handover_controller(const char *device, GError **error);
/* The number of the port that it is on, from 0. */
unsigned handover_port(const char *device);
/* Whether the controller can queue commands to it. */
bool handover_has_ncq(const char *device);
/* All disks, optical drives and partitions on a controller, in the order of their names. */
GPtrArray *handover_devices(const char *controller);

/*
 * Where a device sits and what it is, as text that outlasts a handover, which its name may not.
 * The disk's serial number cannot be read from it.
 */
char *handover_berth(const char *device);
/* The device that is now there, or NULL. */
char *handover_find(const char *controller, const char *berth);

bool handover_is_read_only(const char *device);
/* Waits for a device to come back until the deadline, and flushes its disk's cache. */
char *handover_await(const char *controller, const char *berth, bool read_only,
                     uint64_t deadline_ns, GError **error);

/* Its disks vanish, and the kernel stops those that spin. */
bool handover_take(const char *controller, GError **error);
/* Whether the kernel gives each new disk a name unasked, as it does unless it was told not to. */
bool handover_names_by_itself(void);
/*
 * Harmless if the kernel has it, or it is gone. The disks at `berths` are given names in that
 * order. `names_by_itself` is from before the controller was taken.
 */
bool handover_give_back(const char *controller, const GPtrArray *berths, bool names_by_itself,
                        uint64_t deadline_ns, bool *was_ours, GError **error);
