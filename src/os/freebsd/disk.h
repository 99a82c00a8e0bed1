/* What the other files of this folder ask about disks. A device is its node in /dev. */
#pragma once

#include "base/error.h"

/* Of struct provider, as they are now. */
GPtrArray *disk_providers(void);
/* "ahcich0", "ahci0": from the disk's driver up to the bus. Empty without the right to read it. */
GPtrArray *disk_drivers(const char *disk);
