/* A disk under our own driver: made sure of, set up, and flushed in the end. */
#pragma once

#include "ata/disk.h"
#include "os/pci.h"

struct own_wishes {
    const char *mode;        /* NULL is the disk's best */
    const char *write_cache; /* "on" or "off"; NULL leaves it as the kernel had it */
    unsigned tags;           /* 0 is all */
    bool interrupts;
};

struct own_disk;

/* Refuses what the disk does not have. */
bool own_check_wishes(const struct ata_disk *disk, const struct own_wishes *wishes, GError **error);
/* Takes from `identity` the protocols that these wishes, or the controller, rule out. */
struct ata_identity own_identity(struct ata_identity identity, const struct own_wishes *wishes,
                                 bool controller_queues);

/*
 * `disk` was opened through the kernel, and keeps its bounds. From now on its commands go to the
 * port, provided that the same disk answers there. Both it and `device` stay the caller's.
 */
struct own_disk *own_disk_open(struct ata_disk *disk, struct pci_device *device, unsigned port,
                               uint64_t command_bytes, GError **error);
/* False if the cache could not be flushed. It is closed either way. */
bool own_disk_close(struct own_disk *own, GError **error);

bool own_disk_configure(struct own_disk *own, const struct own_wishes *wishes, GError **error);
/* Adds what is now in force. */
void own_disk_add_facts(const struct own_disk *own, json_t *facts);
