/* A SCSI disk's write cache, by its caching mode page. A disk is its folder in /sys. */
#pragma once

#include <stdbool.h>

/* Both return an errno. A switch is not saved, so it ends with the disk's power. */
int scsi_read_write_cache(const char *disk, bool *enabled);
int scsi_switch_write_cache(const char *disk, bool enabled);
