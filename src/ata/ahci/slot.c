/* One command in one of a port's slots: how it is written down, sent, and answered. */
#include "ata/ahci/port.h"

static struct ahci_frame frame_of(const struct ata_command *command, unsigned tag)
{
    uint64_t lba = command->lba;

    return (struct ahci_frame){
        .type = FRAME_TO_DISK,
        .flags = FRAME_IS_COMMAND,
        .opcode = command->opcode,
        .features = (uint8_t)command->features,
        .features_high = (uint8_t)(command->features >> 8),
        .lba_low = {(uint8_t)lba, (uint8_t)(lba >> 8), (uint8_t)(lba >> 16)},
        .lba_high = {(uint8_t)(lba >> 24), (uint8_t)(lba >> 32), (uint8_t)(lba >> 40)},
        .device = command->device,
        .count = command->protocol == ATA_NCQ ? (uint16_t)(tag << FRAME_TAG_SHIFT) : command->count,
    };
}

/* §5.5.1. The IOMMU makes scattered pages one stretch, so only its length needs more pieces. */
void slot_load(const struct ahci_port *port, unsigned slot, const struct ata_task *task)
{
    const struct ata_command *command = &task->command;
    struct ahci_table *table = &port->memory->tables[slot];
    uint16_t count = 0;

    table->frame = frame_of(command, slot);
    for (uint32_t at = 0; at < command->data_bytes; at += PIECE_BYTES)
        table->pieces[count++] = (struct ahci_piece){
            task->address + at, .last_byte = MIN(command->data_bytes - at, PIECE_BYTES) - 1};
    port->memory->headers[slot] = (struct ahci_header){
        .flags = sizeof table->frame / 4 | (command->writes ? HEADER_WRITES : 0),
        .piece_count = count,
        .table = ADDRESS_OF(tables) + slot * sizeof *table,
    };
}

void slots_issue(const struct ahci_port *port, uint32_t slots, bool queued)
{
    if (queued)
        port_write(port, PORT_SACT, slots);
    port_write(port, PORT_CI, slots);
}

/* §5.5.3. A queued command leaves PORT_CI as soon as the disk has heard of it. */
uint32_t slots_busy(const struct ahci_port *port, bool queued)
{
    return port_read(port, queued ? PORT_SACT : PORT_CI);
}

struct ata_answer frame_answer(const struct ahci_frame *frame, const struct ata_command *command)
{
    struct ata_answer answer = {ATA_DISK_ERROR, .status = frame->opcode, .error = frame->features,
                                .count = (uint8_t)frame->count,
                                .lba_bits = command->extended ? 48 : 24};

    for (int i = 0; i < 3; i++)
        answer.lba |= (uint64_t)frame->lba_low[i] << (8 * i) | (uint64_t)frame->lba_high[i]
                                                                   << (24 + 8 * i);
    return answer;
}

struct ata_answer slot_answer(const struct ahci_port *port, unsigned slot,
                              const struct ata_command *command, uint32_t status)
{
    bool queued = command->protocol == ATA_NCQ;

    if (status & (IS_LINK_CHANGED | IS_GARBLED))
        return (struct ata_answer){ATA_LOST};
    if (queued && !(status & IS_DISK_ERROR))
        return (struct ata_answer){ATA_DONE};

    uint32_t registers = port_read(port, PORT_TFD);
    struct ata_answer answer = frame_answer(&port->memory->received.answer, command);

    /* Queued commands and PIO reads end in frames of other kinds, so this one may be older. */
    if (queued || answer.status != (uint8_t)registers)
        answer.lba_bits = 0;
    answer.status = (uint8_t)registers;
    answer.error = (uint8_t)(registers >> 8);
    if (!(status & IS_DISK_ERROR) && !(answer.status & (ATA_STATUS_ERROR | ATA_STATUS_FAULT)))
        answer.outcome =
            port->memory->headers[slot].bytes_moved == command->data_bytes ? ATA_DONE : ATA_SHORT;
    return answer;
}

struct ata_task *slot_vacate(struct ahci_port *port, unsigned slot)
{
    port->active &= ~(1U << slot);
    port->overdue &= port->active;
    return port->slots[slot];
}

void slot_end(struct ahci_port *port, unsigned slot, struct ata_answer answer)
{
    port->slots[slot]->answer = answer;
    ata_line_add(&port->ended, slot_vacate(port, slot));
}
