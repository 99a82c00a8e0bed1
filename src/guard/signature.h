/* Recognises a device or image that holds someone's data. */
#pragma once

#include "base/error.h"

/* Refuses on a file system, partition table, RAID, LVM, LUKS or virtual disk, and when in doubt. */
bool signature_check(int fd, const char *name, GError **error);
