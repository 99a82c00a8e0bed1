/*
 * Facts about the devices that boot messages name. A disk inherits those of the port it is on, and
 * that those of its controller. Keys without a dot, but for "driver", are only for this folder.
 */
#pragma once

#include "import/paste/reader.h"

#define DEVICE_PARENT "parent"
#define DEVICE_IS_DISK "is_disk"
#define DEVICE_IS_OTHER "is_other" /* an optical drive or a tape, whose limits are its own */
#define DEVICE_IS_CONTROLLER "is_controller" /* listed by itself, with no word of its disks */
#define DEVICE_IS_SETTINGS "is_settings"     /* stands for the machine where no disk is named */

/* The facts of this device; `at` is in the line that tells of it. */
json_t *device_seen(struct paste *paste, struct span name, const char *at);
/* The same, and it is a disk. */
json_t *disk_seen(struct paste *paste, struct span name, const char *at);

/* Under `key`, from "UDMA/100", "UDMA100", "UDMA5", "WDMA2" or "PIO4". False if it is no mode. */
bool device_set_mode(json_t *device, const char *key, struct span mode);
void device_set_link(json_t *device, double gbps);
void device_set_sectors(json_t *device, double sectors, double sector_bytes);
/* From "MODEL/FIRMWARE", or with `separator` as a blank from "MODEL FIRMWARE". */
void device_set_model(json_t *device, struct span text, char separator);
void device_count_error(json_t *device, bool is_crc);

/* Each disk's facts, and those of a port that has trouble and no known device. */
json_t *devices_list_disks(struct paste *paste);
