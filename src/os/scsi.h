/* Sends one SCSI command to an open disk, and waits for it. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum scsi_outcome {
    SCSI_DONE,
    SCSI_SENSE, /* the sense data says how it ended */
    SCSI_SHORT, /* not all of the data was moved */
    SCSI_TIMED_OUT,
    SCSI_LOST,     /* in the controller, on the link or in a reset */
    SCSI_NOT_SENT, /* errno says why */
};

struct scsi_command {
    uint8_t cdb[16];
    uint8_t cdb_bytes;
    bool writes;
    void *data;
    uint32_t data_bytes;
    bool ended_short;  /* set beside SCSI_SENSE, if not all of the data was moved */
    uint8_t sense[64]; /* zeros where the device gave none */
};

enum scsi_outcome scsi_send(int fd, struct scsi_command *command);

/* What commands may address through an open device. The kernel checks none of it for them. */
struct scsi_reach {
    char *disk;
    uint64_t disk_bytes;
    uint64_t start_bytes; /* of the partition, as is the next; or of the whole disk */
    uint64_t size_bytes;
    uint32_t sector_bytes;
    uint32_t command_bytes; /* the most for one command, from a buffer that starts on a page */
    bool writable;
};

/* False unless it is a SCSI disk or a partition of one. The caller frees reach->disk. */
bool scsi_reach_of(int fd, struct scsi_reach *reach);

/* From the disk's log; NAN if it keeps none. */
double scsi_temperature_c(int fd);
