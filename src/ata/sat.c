#include "ata/sat.h"

enum {
    PASS_THROUGH_16 = 0x85,

    PROTOCOL_NO_DATA = 3,
    PROTOCOL_PIO_IN = 4,
    PROTOCOL_PIO_OUT = 5,
    PROTOCOL_DMA = 6,
    PROTOCOL_FPDMA = 12,

    LENGTH_IN_FEATURES = 0x01,
    LENGTH_IN_COUNT = 0x02,
    LENGTH_IN_BLOCKS = 0x04,
    FROM_DEVICE = 0x08,
    BLOCKS_ARE_SECTORS = 0x10, /* or else 512 bytes */
    RETURN_REGISTERS = 0x20,

    SENSE_FIXED = 0x70,
    SENSE_DESCRIPTORS = 0x72,
    SENSE_DEFERRED = 0x01,
    DESCRIPTOR_ATA = 0x09,
    DESCRIPTOR_ATA_BYTES = 14,
    KEY_NONE = 0x00,
    KEY_RECOVERED = 0x01,
    KEY_ILLEGAL_REQUEST = 0x05,
    CODE_UNKNOWN_COMMAND = 0x20,
    CODE_INVALID_FIELD = 0x24,
    QUALIFIER_REGISTERS = 0x1d,
    STATUS_READY = 0x40,
    STATUS_BUSY = 0x80,
};

static unsigned protocol_of(const struct ata_command *command)
{
    static const unsigned protocols[] = {[ATA_PIO] = PROTOCOL_PIO_IN,
                                         [ATA_MULTI] = PROTOCOL_PIO_IN,
                                         [ATA_DMA] = PROTOCOL_DMA,
                                         [ATA_NCQ] = PROTOCOL_FPDMA,
                                         [ATA_NO_DATA] = PROTOCOL_NO_DATA};
    unsigned protocol = protocols[command->protocol];

    return protocol == PROTOCOL_PIO_IN && command->writes ? PROTOCOL_PIO_OUT : protocol;
}

/* Registers are not asked for with data: on AHCI that makes a good PIO read look aborted. */
static unsigned flags_of(const struct ata_command *command)
{
    if (!command->data_bytes)
        return command->wants_registers ? RETURN_REGISTERS : 0;
    return (command->protocol == ATA_NCQ ? LENGTH_IN_FEATURES : LENGTH_IN_COUNT) |
           LENGTH_IN_BLOCKS | (command->writes ? 0 : FROM_DEVICE) |
           (command->sectors && command->data_bytes != command->sectors * 512 ? BLOCKS_ARE_SECTORS
                                                                              : 0);
}

struct scsi_command sat_wrap(const struct ata_command *command, void *data)
{
    struct scsi_command scsi = {.cdb = {PASS_THROUGH_16},
                                .cdb_bytes = 16,
                                .writes = command->writes,
                                .data = data,
                                .data_bytes = command->data_bytes};
    unsigned multi_log = command->multi_count ? g_bit_storage(command->multi_count) - 1 : 0;
    uint8_t *cdb = scsi.cdb;

    cdb[1] = (uint8_t)(multi_log << 5 | protocol_of(command) << 1 | command->extended);
    cdb[2] = (uint8_t)flags_of(command);
    cdb[3] = (uint8_t)(command->features >> 8);
    cdb[4] = (uint8_t)command->features;
    cdb[5] = (uint8_t)(command->count >> 8);
    cdb[6] = (uint8_t)command->count;
    /* The address's upper three bytes are woven in between its lower three. */
    for (int i = 0; i < 3; i++) {
        cdb[7 + 2 * i] = (uint8_t)(command->lba >> (24 + 8 * i));
        cdb[8 + 2 * i] = (uint8_t)(command->lba >> (8 * i));
    }
    cdb[13] = command->device;
    cdb[14] = command->opcode;
    return scsi;
}

static void read_descriptors(const uint8_t *sense, size_t room, struct ata_answer *answer)
{
    size_t end = MIN(room, 8U + sense[7]);

    for (size_t at = 8; at + DESCRIPTOR_ATA_BYTES <= end; at += 2U + sense[at + 1]) {
        const uint8_t *found = sense + at;

        if (found[0] != DESCRIPTOR_ATA)
            continue;
        answer->error = found[3];
        answer->count = found[5];
        answer->status = found[13];
        answer->lba_bits = found[2] & 1 ? 48 : 24;
        for (int i = 0; i < 3; i++)
            answer->lba |= (uint64_t)found[6 + 2 * i] << (24 + 8 * i) | (uint64_t)found[7 + 2 * i]
                                                                            << (8 * i);
        return;
    }
}

static bool looks_like_status(uint8_t byte)
{
    return (byte & (STATUS_READY | ATA_STATUS_ERROR)) && !(byte & STATUS_BUSY);
}

/* SAT has the registers at bytes 3 and 9. Linux before 6.11 has them at 8 and 17. */
static void read_fixed(const uint8_t *sense, struct ata_answer *answer)
{
    bool displaced = !(sense[3] | sense[4] | sense[5] | sense[6]);
    const uint8_t *registers = sense + (displaced ? 8 : 3);
    const uint8_t *lba = sense + (displaced ? 17 : 9);

    if (!looks_like_status(registers[1]))
        return;
    answer->error = registers[0];
    answer->status = registers[1];
    answer->count = registers[3];
    /* Of the displaced address only one byte lies within the length that the data states. */
    answer->lba_bits = displaced && sense[7] < 12 ? 0 : 24;
    answer->lba = lba[0] | (uint64_t)lba[1] << 8 | (uint64_t)lba[2] << 16;
}

static enum ata_outcome outcome_of(const struct ata_answer *answer)
{
    if (answer->status & (ATA_STATUS_ERROR | ATA_STATUS_FAULT))
        return ATA_DISK_ERROR;
    if (answer->sense_key == KEY_ILLEGAL_REQUEST && answer->sense_code == CODE_UNKNOWN_COMMAND)
        return ATA_NOT_ATA;
    if (answer->sense_key == KEY_ILLEGAL_REQUEST && answer->sense_code == CODE_INVALID_FIELD)
        return ATA_REFUSED;
    /* Some bridges hand back the registers under no key at all. */
    if (answer->sense_key == KEY_NONE && answer->status && !answer->sense_code &&
        answer->sense_qualifier == QUALIFIER_REGISTERS)
        return ATA_DONE;
    return answer->sense_key == KEY_RECOVERED ? ATA_DONE : ATA_SENSE;
}

struct ata_answer sat_read_sense(const struct scsi_command *ended)
{
    const uint8_t *sense = ended->sense;
    unsigned format = sense[0] & 0x7e;
    bool fixed = format == SENSE_FIXED;
    struct ata_answer answer = {.sense_key = sense[fixed ? 2 : 1] & 15,
                                .sense_code = sense[fixed ? 12 : 2],
                                .sense_qualifier = sense[fixed ? 13 : 3]};

    if (fixed)
        read_fixed(sense, &answer);
    else if (format == SENSE_DESCRIPTORS)
        read_descriptors(sense, sizeof ended->sense, &answer);
    else
        return (struct ata_answer){.outcome = ATA_LOST};
    /* Deferred sense tells of an earlier command, and comes in place of doing this one. */
    answer.outcome = sense[0] & SENSE_DEFERRED ? ATA_SENSE : outcome_of(&answer);
    if (answer.outcome == ATA_DONE && ended->ended_short)
        answer.outcome = ATA_SHORT;
    return answer;
}
