/* Making sure that nothing else uses a device or image before it is overwritten. */
#pragma once

#include "base/error.h"

/*
 * Refuses if the open file or device, or any bytes that it shares with another device, are in
 * use. Devices underneath it are opened exclusively and appended to `held` (of int).
 */
bool claim_exclusively(int fd, GArray *held, GError **error);
/* Refuses if a program reads a device (its folder in /sys), which the call above allows. */
bool claim_check_readers(const char *device, GError **error);
/* Refuses a file system, partition table, RAID, LVM or LUKS, and when in doubt. */
bool claim_check_contents(int fd, const char *name, GError **error);

/* The mount, swap space or volume that a device is used for, in words; or NULL. */
char *claim_find_user(const char *device);
/* Why an exclusive open of this device was refused, as far as can be seen. */
char *claim_describe_user(dev_t number);
