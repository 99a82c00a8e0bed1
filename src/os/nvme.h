/* Admin commands to an NVMe disk's controller. A disk is its folder in /sys. */
#pragma once

#include "model/facts.h"

bool nvme_is_disk(const char *disk);
/* One of the ways to a shared namespace, under a name that no user knows. */
bool nvme_is_path(const char *disk);

/* Both return an errno. */
int nvme_read_write_cache(const char *disk, bool *enabled);
int nvme_set_write_cache(const char *disk, bool enabled);

/* Adds the write cache's state and the health log, or without root the temperature alone. */
void nvme_ask(const char *disk, json_t *facts);
