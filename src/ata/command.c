#include "ata/command.h"

#include "ata/mode.h"

enum {
    DEVICE_LBA = 0x40,
    /* A count of 0 stands for the largest, but some bridges take it for none. */
    COUNT_LIMIT_28 = 256,
    MOST_SECTORS_28 = 128,
    MOST_SECTORS_48 = 32768,
    SMART_READ_DATA = 0xd0,
    SMART_KEY = 0xc24f00,
    LOG_QUEUE_ERRORS = 0x10,
};

/* The last 28-bit address is reserved, and some disks fail on it. */
#define SECTOR_LIMIT_28 ((UINT64_C(1) << 28) - 1)

/* By protocol, then 28 or 48 bits, then read or write. */
static const struct {
    uint8_t opcode;
    const char *name;
} transfers[ATA_NO_DATA][2][2] = {
    [ATA_PIO] = {{{0x20, "READ SECTORS"}, {0x30, "WRITE SECTORS"}},
                 {{0x24, "READ SECTORS EXT"}, {0x34, "WRITE SECTORS EXT"}}},
    [ATA_MULTI] = {{{0xc4, "READ MULTIPLE"}, {0xc5, "WRITE MULTIPLE"}},
                   {{0x29, "READ MULTIPLE EXT"}, {0x39, "WRITE MULTIPLE EXT"}}},
    [ATA_DMA] = {{{0xc8, "READ DMA"}, {0xca, "WRITE DMA"}},
                 {{0x25, "READ DMA EXT"}, {0x35, "WRITE DMA EXT"}}},
    [ATA_NCQ][true] = {{0x60, "READ FPDMA QUEUED"}, {0x61, "WRITE FPDMA QUEUED"}},
};

uint32_t ata_most_sectors(const struct ata_identity *identity)
{
    return identity->lba48 ? MOST_SECTORS_48 : MOST_SECTORS_28;
}

struct ata_command ata_transfer(const struct ata_identity *identity, enum ata_protocol protocol,
                                bool writes, uint64_t first_sector, uint32_t sectors)
{
    bool queued = protocol == ATA_NCQ;
    bool extended = queued || sectors >= COUNT_LIMIT_28 || first_sector + sectors > SECTOR_LIMIT_28;

    return (struct ata_command){
        .name = transfers[protocol][extended][writes].name,
        .opcode = transfers[protocol][extended][writes].opcode,
        .protocol = protocol,
        .writes = writes,
        .extended = extended,
        .device = (uint8_t)(DEVICE_LBA | (extended ? 0 : first_sector >> 24)),
        .features = (uint16_t)(queued ? sectors : 0),
        .count = (uint16_t)(queued ? 0 : sectors),
        .lba = extended ? first_sector : first_sector & 0xffffff,
        .data_bytes = sectors * identity->sector_bytes,
        .multi_count = protocol == ATA_MULTI ? identity->multi_count : 0,
        .first_sector = first_sector,
        .sectors = sectors,
    };
}

struct ata_command ata_flush(const struct ata_identity *identity)
{
    bool extended = identity->lba48 && identity->flush_ext;

    return (struct ata_command){.name = extended ? "FLUSH CACHE EXT" : "FLUSH CACHE",
                                .opcode = extended ? 0xea : 0xe7,
                                .protocol = ATA_NO_DATA,
                                .extended = extended,
                                .device = DEVICE_LBA};
}

struct ata_command ata_identify(void)
{
    return (struct ata_command){"IDENTIFY DEVICE", ATA_PIO, .opcode = 0xec, .count = 1,
                                .data_bytes = IDENTIFY_BYTES};
}

struct ata_command ata_smart_read(void)
{
    return (struct ata_command){"SMART READ DATA",           ATA_PIO,    .opcode = 0xb0,
                                .features = SMART_READ_DATA, .count = 1, .lba = SMART_KEY,
                                .data_bytes = IDENTIFY_BYTES};
}

struct ata_command ata_check_power(void)
{
    return (struct ata_command){"CHECK POWER MODE", ATA_NO_DATA, .opcode = 0xe5,
                                .wants_registers = true};
}

struct ata_command ata_wake(void)
{
    return (struct ata_command){"READ VERIFY SECTORS", ATA_NO_DATA, .opcode = 0x40,
                                .device = DEVICE_LBA, .count = 1};
}

struct ata_command ata_read_queue_errors(void)
{
    return (struct ata_command){"READ LOG EXT",
                                ATA_PIO,
                                .extended = true,
                                .opcode = 0x2f,
                                .count = 1,
                                .lba = LOG_QUEUE_ERRORS,
                                .data_bytes = IDENTIFY_BYTES};
}

static struct ata_command set_features(const char *name, uint8_t feature, uint8_t value)
{
    return (struct ata_command){name, ATA_NO_DATA, .opcode = 0xef, .features = feature,
                                .count = value};
}

struct ata_command ata_set_write_cache(bool enabled)
{
    return set_features("SET FEATURES (write cache)", enabled ? 0x02 : 0x82, 0);
}

struct ata_command ata_set_look_ahead(bool enabled)
{
    return set_features("SET FEATURES (look-ahead)", enabled ? 0xaa : 0x55, 0);
}

struct ata_command ata_set_mode(const char *mode)
{
    return set_features("SET FEATURES (transfer mode)", 0x03, ata_mode_code(mode));
}

struct ata_command ata_set_multiple(unsigned sectors)
{
    return (struct ata_command){"SET MULTIPLE MODE", ATA_NO_DATA, .opcode = 0xc6,
                                .count = (uint16_t)sectors};
}
