/* What IDENTIFY DEVICE returns. The serial number and world-wide name are never shown. */
#pragma once

#include "os/libata.h"

/* What commands depend on. */
struct ata_identity {
    uint64_t sectors;
    uint32_t sector_bytes;
    unsigned multi_count; /* sectors for each interrupt of READ MULTIPLE; 0 if that is off */
    unsigned ncq_depth;   /* 0 without NCQ */
    bool lba;
    bool lba48;
    bool dma;
    bool flush;
    bool flush_ext;
    bool smart;
};

/* The checksum of this and other sectors of information. */
bool ata_sector_sums_to_zero(const uint8_t sector[IDENTIFY_BYTES]);
/* How many of the fixed bit patterns of such a sector it has. With its bytes swapped, fewer. */
unsigned identify_likeness(const uint8_t sector[IDENTIFY_BYTES]);
/* Refuses what is not the answer of an ATA disk. */
bool identify_check(const uint8_t sector[IDENTIFY_BYTES], GError **error);

struct ata_identity identify_decode(const uint8_t sector[IDENTIFY_BYTES]);
/* By model, serial number and size. */
bool identify_same_disk(const uint8_t a[IDENTIFY_BYTES], const uint8_t b[IDENTIFY_BYTES]);
/* By multi-sector count, DMA mode, write cache and look-ahead. */
bool identify_same_settings(const uint8_t a[IDENTIFY_BYTES], const uint8_t b[IDENTIFY_BYTES]);
/* Adds the ata.* facts. */
void identify_add_facts(const uint8_t sector[IDENTIFY_BYTES], json_t *facts);
