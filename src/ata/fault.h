/* How a command ended, whatever carried it, and that in words. */
#pragma once

#include "ata/command.h"

enum ata_outcome {
    ATA_DONE,
    ATA_DISK_ERROR, /* the registers say which */
    ATA_REFUSED,    /* by the driver or a bridge; the disk never saw it */
    ATA_NOT_ATA,
    ATA_SENSE, /* a translator's own complaint, with no registers */
    ATA_SHORT,
    ATA_TIMED_OUT,
    ATA_LOST,
    ATA_NOT_SENT,
};

enum {
    ATA_STATUS_ERROR = 0x01,
    ATA_STATUS_FAULT = 0x20,
};

struct ata_answer {
    enum ata_outcome outcome;
    int problem; /* the errno of ATA_NOT_SENT */
    uint8_t sense_key;
    uint8_t sense_code;
    uint8_t sense_qualifier;
    uint8_t status;
    uint8_t error;
    uint8_t count;
    unsigned lba_bits; /* how many of the low bits of `lba` are known; 0 without registers */
    uint64_t lba;
};

/* "READ DMA of sectors 8 to 15 failed at sector 9: ..." */
char *ata_describe_failure(const struct ata_command *command, const struct ata_answer *answer);
