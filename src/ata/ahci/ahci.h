/* Our own driver for one port of an AHCI controller, and one thread. */
#pragma once

#include "ata/transport.h"
#include "os/pci.h"

struct ahci_port;

struct ahci_abilities {
    unsigned tags; /* 0 without NCQ */
    bool long_pio; /* a PIO command may move more than one block */
    uint32_t command_bytes;
};

/* Resets the controller, and starts this port alone. `device` must outlive it. */
struct ahci_port *ahci_open(struct pci_device *device, unsigned number, GError **error);
void ahci_close(struct ahci_port *port);
struct ahci_abilities ahci_abilities(const struct ahci_port *port);

/* These are for an idle port. It starts with one tag, and polls. */
void ahci_set_tags(struct ahci_port *port, unsigned tags);
/* After a reset the port works only if its disk still answers IDENTIFY DEVICE like this. */
void ahci_set_disk(struct ahci_port *port, const uint8_t identify[IDENTIFY_BYTES]);
bool ahci_set_interrupts(struct ahci_port *port, bool wanted, GError **error);

/* How many commands the disk has. Any thread may read it. */
const _Atomic unsigned *ahci_in_flight(const struct ahci_port *port);

/* A port is a struct ahci_port. Its queues take turns, and close in the reverse order. */
extern const struct ata_transport ata_ahci;
