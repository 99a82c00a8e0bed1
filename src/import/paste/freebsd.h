/* What FreeBSD's boot messages and its tools have in common. */
#pragma once

#include "import/paste/devices.h"

/* A transfer mode or a link speed, such as "UDMA100", "SATA300" or "UDMA100 SATA 3Gb/s". */
void freebsd_set_mode(json_t *device, struct span text);
/* Puts a disk in the master's or slave's place of a channel, which is returned. */
json_t *freebsd_slot(struct paste *paste, double channel, struct span place);
/* The disk that the latest atacontrol or camcontrol was asked about; else `otherwise`, from now on.
 */
struct span freebsd_asked_disk(struct paste *paste, struct span otherwise);
