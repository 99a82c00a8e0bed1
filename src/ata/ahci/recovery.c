/* §6.2.2: finding the command that failed, and making the port work again. */
#include "ata/ahci/port.h"

#define POLL_NS (100 * MICROSECOND)

/* On a port that has no other command. `status` gets its trouble. */
static struct ata_answer send_alone(const struct ahci_port *port, const struct ata_task *task,
                                    uint32_t *status)
{
    bool queued = task->command.protocol == ATA_NCQ;
    uint64_t deadline_ns = port_now_ns(port) + PATIENCE_NS;

    slot_load(port, 0, task);
    slots_issue(port, 1, queued);
    for (bool late = false; !late;) {
        port->device->sleep_ns(port->device, POLL_NS);
        late = port_now_ns(port) > deadline_ns;

        bool busy = slots_busy(port, queued) & 1;

        *status = port_read(port, PORT_IS) & IS_TROUBLE;
        if (!busy || *status)
            return slot_answer(port, 0, &task->command, *status);
    }
    return (struct ata_answer){ATA_TIMED_OUT};
}

/* A reset hides a change of disks, and may turn on a write cache that no one would flush. */
static void reset(struct ahci_port *port)
{
    const struct ata_task identify = {ata_identify(), .address = ADDRESS_OF(identify)};
    uint32_t status;

    if (!port_reset(port) || send_alone(port, &identify, &status).outcome != ATA_DONE ||
        !identify_same_disk(port->memory->identify, port->identify) ||
        !identify_same_settings(port->memory->identify, port->identify))
        port_abandon(port);
}

/* After a change of the link it may be another disk, which must get nothing meant for this one. */
static void revive(struct ahci_port *port, uint32_t status, bool may_be_stuck)
{
    if (status & IS_LINK_CHANGED)
        port_abandon(port);
    else if (may_be_stuck || status & IS_GARBLED || !port_restart(port))
        reset(port);
}

/* Whatever happens, the port has no command afterwards. */
static struct ata_answer run_alone(struct ahci_port *port, const struct ata_task *task)
{
    uint32_t status;

    if (port->broken)
        return (struct ata_answer){ATA_LOST};

    struct ata_answer answer = send_alone(port, task, &status);

    if (answer.outcome != ATA_DONE)
        revive(port, status, true);
    return answer;
}

static void fail_all(struct ahci_port *port, uint32_t slots, struct ata_answer answer)
{
    FOR_EACH_SLOT (slot, slots)
        slot_end(port, slot, answer);
}

/* Those that were dropped through no fault of theirs go out again, ahead of all others. */
static void send_rest_again(struct ahci_port *port)
{
    struct ata_line line = {0};

    FOR_EACH_SLOT (slot, port->active)
        ata_line_add(&line, slot_vacate(port, slot));
    while (port->waiting.first)
        ata_line_add(&line, ata_line_take(&port->waiting));
    port->waiting = line;
}

/* Reading it also makes the disk drop its queue and take commands again. */
static bool blame_by_log(struct ahci_port *port)
{
    const union ahci_error_log *log = &port->memory->log;
    struct ata_task read = {ata_read_queue_errors(), .address = ADDRESS_OF(log)};

    if (run_alone(port, &read).outcome != ATA_DONE)
        return false;

    unsigned slot = log->answer.type & LOG_TAG;

    if (!ata_sector_sums_to_zero(log->bytes) || log->answer.type & LOG_NOT_QUEUED ||
        !(port->active >> slot & 1) || !(log->answer.opcode & ATA_STATUS_ERROR)) {
        reset(port);
        return false;
    }
    slot_end(port, slot, frame_answer(&log->answer, &port->slots[slot]->command));
    return true;
}

/* If none fails again, the last is called lost: an error is never passed over in silence. */
static void blame_by_trial(struct ahci_port *port)
{
    FOR_EACH_SLOT (slot, port->active) {
        struct ata_answer answer = run_alone(port, port->slots[slot]);

        if (answer.outcome == ATA_DONE && port->active == 1U << slot)
            answer.outcome = ATA_LOST;
        slot_end(port, slot, answer);
        if (answer.outcome != ATA_DONE)
            return;
    }
}

void recover_from_error(struct ahci_port *port, uint32_t status)
{
    /* The disk has ended every command, and yet complains: none of its answers can be trusted. */
    if (!port->active) {
        for (struct ata_task *task = port->ended.first; task; task = task->next)
            task->answer.outcome = ATA_LOST;
        revive(port, status, true);
        return;
    }

    unsigned first = (unsigned)__builtin_ctz(port->active);
    struct ata_answer answer = slot_answer(port, first, &port->slots[first]->command, status);
    bool names_no_command = port->queued && status == IS_DISK_ERROR;

    revive(port, status, false);
    if (!names_no_command || !blame_by_log(port)) {
        if (names_no_command &&
            (port->active != 1U << first || !(answer.status & ATA_STATUS_ERROR)))
            blame_by_trial(port);
        else
            fail_all(port, port->active, answer);
    }
    send_rest_again(port);
}

void recover_from_silence(struct ahci_port *port)
{
    reset(port);
    fail_all(port, port->overdue, (struct ata_answer){ATA_TIMED_OUT});
    send_rest_again(port);
}
