/* An ATA disk, or a partition of one, that is open for commands. */
#pragma once

#include "ata/transport.h"
#include "os/block.h"

struct ata_disk {
    const struct ata_transport *transport;
    void *port;
    int fd; /* -1 under our own driver */
    uint8_t identify[IDENTIFY_BYTES];
    struct ata_identity identity;
    /* All that commands may touch. */
    uint64_t first_sector;
    uint64_t sectors;
    bool writable;
    uint32_t most_sectors; /* in one command */
    bool short_pio;        /* the controller moves only one block in a PIO command */
    bool writes_through;   /* under our own driver, which then sends no flush, like the kernel */
    struct block_tally tally;
    struct block_stack *stack; /* reports the tally */
    char *failure;             /* the first, in words */
};

/* `fd` stays the caller's and must outlive the disk. It is writable only if `fd` is. */
struct ata_disk *ata_disk_open(int fd, GError **error);
void ata_disk_close(struct ata_disk *disk);

/* Sends one command that writes no data, and waits for it. */
struct ata_answer ata_disk_execute(const struct ata_disk *disk, struct ata_command command,
                                   void *data);
/* Refuses a protocol that the disk does not have. */
bool ata_check_protocol(const struct ata_identity *identity, enum ata_protocol protocol,
                        GError **error);
/* Refuses a protocol that the disk or its driver will not take. May read one sector. */
bool ata_disk_check_protocol(const struct ata_disk *disk, enum ata_protocol protocol,
                             GError **error);

/*
 * The first command of a read or write of `bytes` at `offset` in the partition; it may move fewer.
 * Returns an errno unless all those bytes are whole sectors that may be touched.
 */
int ata_disk_transfer(const struct ata_disk *disk, enum ata_protocol protocol, bool writes,
                      uint64_t offset, uint32_t bytes, struct ata_command *command);
/* Counts a task that has ended, or keeps its failure. False if it failed. Any thread may call. */
bool ata_disk_account(struct ata_disk *disk, const struct ata_task *task);

typedef struct ata_disk ata_disk_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ata_disk_t, ata_disk_close)
