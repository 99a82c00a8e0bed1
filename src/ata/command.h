/* ATA commands, as the registers that any transport must deliver. All are built here. */
#pragma once

#include "ata/identify.h"

#define ATA_MOST_TAGS 32

enum ata_protocol {
    ATA_PIO,
    ATA_MULTI, /* PIO, with several sectors for each interrupt */
    ATA_DMA,
    ATA_NCQ,
    ATA_NO_DATA,
};

struct ata_command {
    const char *name;
    enum ata_protocol protocol;
    bool writes;
    bool extended;        /* 48-bit: both halves of each register count */
    bool wants_registers; /* its answer is in them */
    uint8_t opcode;
    uint8_t device;
    uint16_t features;
    uint16_t count; /* under NCQ the transport puts its tag here */
    uint64_t lba;   /* a 28-bit command has its top four bits in `device` */
    uint32_t data_bytes;
    unsigned multi_count;
    /* Of a read or write; `sectors` is 0 for any other command. */
    uint64_t first_sector;
    uint32_t sectors;
};

/* The most that ata_transfer takes. */
uint32_t ata_most_sectors(const struct ata_identity *identity);
/* A read or write: of 28 bits where that will do, as the kernel's are. */
struct ata_command ata_transfer(const struct ata_identity *identity, enum ata_protocol protocol,
                                bool writes, uint64_t first_sector, uint32_t sectors);
struct ata_command ata_flush(const struct ata_identity *identity);
struct ata_command ata_identify(void);
struct ata_command ata_smart_read(void);
/* Leaves a sleeping disk asleep. The count register then says whether it is. */
struct ata_command ata_check_power(void);
/* Has the disk read its first sector and keep it, for which it must spin up. */
struct ata_command ata_wake(void);
/* The log that names the queued command which failed. */
struct ata_command ata_read_queue_errors(void);
struct ata_command ata_set_write_cache(bool enabled);
struct ata_command ata_set_look_ahead(bool enabled);
/* `mode` is a name that ata/mode.h knows. */
struct ata_command ata_set_mode(const char *mode);
struct ata_command ata_set_multiple(unsigned sectors);
