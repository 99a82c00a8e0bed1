/* What the kernel's ATA driver knows of a disk and its channel. A disk is its folder in /sys. */
#pragma once

#include "model/facts.h"

#include <stdint.h>

#define IDENTIFY_BYTES 512

/* The folder of the channel (the port) that it hangs on; NULL unless this driver has it. */
char *libata_channel(const char *disk);
/* Among its controller's channels, from 1; NAN if it is on none. */
double libata_channel_number(const char *disk);
/* The disks and optical drives on a channel. */
GPtrArray *libata_channel_disks(const char *channel);

/* The kernel's copy of IDENTIFY DEVICE, which costs the disk nothing. Also behind a SAS adapter. */
bool libata_identify(const char *disk, uint8_t sector[IDENTIFY_BYTES]);
/* Adds the mode and link in force, over what IDENTIFY said. */
void libata_add_facts(const char *disk, json_t *facts);
/* Adds the controller's best mode and any cable limit, which only the kernel's log tells. */
void libata_add_logged_facts(const char *disk, json_t *facts);

/* The boot parameter that holds this disk to a mode, such as "UDMA5". NULL if it is on no channel.
 */
char *libata_mode_parameter(const char *disk, const char *mode);

/* Resets a channel and probes it again. Its disks stay, and wait meanwhile. */
bool libata_reset(const char *channel, GError **error);
/* Makes the kernel forget a disk, and with it the limits that errors earned it, until a reset. */
bool libata_detach(const char *disk, GError **error);
