#include "ata/fault.h"

#include <errno.h>
#include <inttypes.h>

enum {
    ERROR_NOT_FOUND = 0x10,
    ERROR_UNCORRECTABLE = 0x40,
};

/* The first that is set is the cause: "aborted" comes along with others. */
static const struct {
    uint8_t bit;
    const char *words;
} error_bits[] = {
    {0x80, "the data was damaged on the cable (interface CRC error)"},
    {ERROR_UNCORRECTABLE, "the medium is unreadable there (uncorrectable data)"},
    {ERROR_NOT_FOUND, "the disk cannot find the address"},
    {0x04, "the disk aborted the command"},
};

static const char *const sense_keys[16] = {
    [0x2] = "the disk is not ready",         [0x3] = "the medium has an error",
    [0x4] = "the hardware has an error",     [0x5] = "the request is not allowed",
    [0x6] = "the disk was reset or changed", [0x7] = "the disk is locked or write-protected",
    [0xb] = "the command was aborted",
};

static const char *const outcomes[] = {
    [ATA_DONE] = "no error",
    [ATA_NOT_ATA] = "this is not an ATA disk, or its bridge passes no ATA commands",
    [ATA_SHORT] = "only part of the data was moved",
    [ATA_TIMED_OUT] = "the disk did not answer in time",
    [ATA_LOST] = "it was lost in the controller, on the link or in a reset",
};

static const char *const refusals[] = {
    [ATA_PIO] = "the driver or bridge does not pass it on",
    [ATA_MULTI] = "the driver or bridge does not pass it on",
    [ATA_DMA] = "the kernel drives this disk without DMA, or its bridge has none",
    [ATA_NCQ] =
        "NCQ is off: the controller lacks it, queue-depth is 1, or the kernel turned it off",
    [ATA_NO_DATA] = "the driver or bridge does not pass it on",
};

/* The registers name a sector only after these errors, and perhaps only its low bits. */
static void append_bad_sector(GString *text, const struct ata_command *command,
                              const struct ata_answer *answer)
{
    uint64_t mask = (UINT64_C(1) << answer->lba_bits) - 1;
    uint64_t distance = (answer->lba - command->first_sector) & mask;

    if (answer->outcome == ATA_DISK_ERROR && command->sectors > 1 && answer->lba_bits &&
        (answer->error & (ERROR_UNCORRECTABLE | ERROR_NOT_FOUND)) && distance < command->sectors)
        g_string_append_printf(text, " at sector %" PRIu64, command->first_sector + distance);
}

static const char *disk_error_words(const struct ata_answer *answer)
{
    if (answer->status & ATA_STATUS_FAULT)
        return "the disk reports a fault in itself";
    for (size_t i = 0; i < G_N_ELEMENTS(error_bits); i++)
        if (answer->error & error_bits[i].bit)
            return error_bits[i].words;
    return "the disk reports an error";
}

static void append_cause(GString *text, const struct ata_command *command,
                         const struct ata_answer *answer)
{
    const char *sense = sense_keys[answer->sense_key & 15];

    if (answer->outcome == ATA_DISK_ERROR)
        g_string_append_printf(text, "%s (status %02x, error %02x)", disk_error_words(answer),
                               answer->status, answer->error);
    else if (answer->outcome == ATA_SENSE)
        g_string_append_printf(text, "%s (sense %02x/%02x/%02x)",
                               sense ? sense : "an unknown error", answer->sense_key,
                               answer->sense_code, answer->sense_qualifier);
    else if (answer->outcome == ATA_NOT_SENT)
        g_string_append_printf(text, "%s%s", g_strerror(answer->problem),
                               answer->problem == EPERM ? "; ATA commands need root" : "");
    else
        g_string_append(text, answer->outcome == ATA_REFUSED ? refusals[command->protocol]
                                                             : outcomes[answer->outcome]);
}

char *ata_describe_failure(const struct ata_command *command, const struct ata_answer *answer)
{
    GString *text = g_string_new(command->name);
    bool refused = answer->outcome == ATA_REFUSED || answer->outcome == ATA_NOT_ATA;

    if (command->sectors == 1)
        g_string_append_printf(text, " of sector %" PRIu64, command->first_sector);
    else if (command->sectors)
        g_string_append_printf(text, " of sectors %" PRIu64 " to %" PRIu64, command->first_sector,
                               command->first_sector + command->sectors - 1);
    g_string_append(text, refused ? " was refused" : " failed");
    append_bad_sector(text, command, answer);
    g_string_append(text, ": ");
    append_cause(text, command, answer);
    return g_string_free(text, false);
}
