/* What the parts of the AHCI driver share. */
#pragma once

#include "ata/ahci/ahci.h"
#include "ata/ahci/layout.h"
#include "base/units.h"

/* Addresses as the controller sees them: of 32 bits, and clear of those that interrupts use. */
#define MEMORY_ADDRESS (256 * MIB)
#define FIRST_DATA_ADDRESS (258 * MIB)
#define ADDRESS_LIMIT (3584 * MIB)
#define ADDRESS_OF(member) (MEMORY_ADDRESS + offsetof(struct ahci_memory, member))
#define PAGE_BYTES (4 * KIB)

/* Long enough for a spin-up, a full cache's flush or a drive's own retries. */
#define PATIENCE_NS (30 * SECOND)

#define FOR_EACH_SLOT(slot, slots)                                                                 \
    for (uint32_t slot##s_left = (slots), slot;                                                    \
         slot##s_left && (slot = (uint32_t)__builtin_ctz(slot##s_left), true);                     \
         slot##s_left &= slot##s_left - 1)

struct ahci_port {
    struct pci_device *device;
    unsigned number;
    uint32_t capabilities;
    struct ahci_memory *memory;
    uint64_t free_address;
    uint32_t usable; /* a bit for each slot, as in `active` and `overdue` */
    bool interrupts;
    bool broken; /* every command fails from now on */
    uint8_t identify[IDENTIFY_BYTES];

    struct ata_line waiting;
    struct ata_task *slots[ATA_MOST_TAGS];
    struct ata_line ended;
    uint32_t active;
    bool queued; /* those are NCQ commands; of any other kind there is only one */
    _Atomic unsigned in_flight;

    bool expecting; /* the disk has spoken, and the registers do not show it yet */
    unsigned empty_looks;
    uint32_t overdue; /* active since before the last round of the watch */
    uint64_t next_round_ns;
};

static inline uint32_t port_read(const struct ahci_port *port, enum port_register name)
{
    return port->device->read(port->device, HOST_PORTS + port->number * PORT_BYTES + name);
}

static inline void port_write(const struct ahci_port *port, enum port_register name, uint32_t value)
{
    port->device->write(port->device, HOST_PORTS + port->number * PORT_BYTES + name, value);
}

static inline uint64_t port_now_ns(const struct ahci_port *port)
{
    return port->device->now_ns(port->device);
}

static inline size_t whole_pages(size_t bytes)
{
    return (bytes + PAGE_BYTES - 1) & ~(PAGE_BYTES - 1);
}

/* port.c. Each drops all commands, and is false if the port does not work again. */
bool port_restart(const struct ahci_port *port);
bool port_reset(const struct ahci_port *port);
void port_abandon(struct ahci_port *port);

/* slot.c */
void slot_load(const struct ahci_port *port, unsigned slot, const struct ata_task *task);
void slots_issue(const struct ahci_port *port, uint32_t slots, bool queued);
uint32_t slots_busy(const struct ahci_port *port, bool queued);
/* How the command in a slot ended, given the port's interrupt status. */
struct ata_answer slot_answer(const struct ahci_port *port, unsigned slot,
                              const struct ata_command *command, uint32_t status);
struct ata_answer frame_answer(const struct ahci_frame *frame, const struct ata_command *command);
/* Takes its task out. */
struct ata_task *slot_vacate(struct ahci_port *port, unsigned slot);
void slot_end(struct ahci_port *port, unsigned slot, struct ata_answer answer);

/* recovery.c. After each, at least one task has failed, and no slot is active. */
void recover_from_error(struct ahci_port *port, uint32_t status);
void recover_from_silence(struct ahci_port *port);
