/* A PCI device in the hands of a driver of ours: all that the driver sees of the machine. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Tests put a scripted device, with a clock of its own, behind these. */
struct pci_device {
    /* A write follows all earlier stores to memory, and a read precedes all later loads. */
    uint32_t (*read)(struct pci_device *device, unsigned offset);
    void (*write)(struct pci_device *device, unsigned offset, uint32_t value);

    /* Lets the device reach whole pages of ours at `address`. It can reach nothing else. */
    bool (*map)(struct pci_device *device, void *memory, size_t bytes, uint64_t address,
                GError **error);
    void (*unmap)(struct pci_device *device, size_t bytes, uint64_t address);

    /* Sleeps until it has interrupted since the last call, or for `ns`. NULL if it cannot. */
    void (*await_interrupt)(struct pci_device *device, uint64_t ns);
    void (*sleep_ns)(struct pci_device *device, uint64_t ns);
    uint64_t (*now_ns)(struct pci_device *device);
};

/* Opens a controller that was handed over (os/handover.h), with its registers in region `bar`. */
struct pci_device *pci_open(const char *controller, unsigned bar, GError **error);
void pci_close(struct pci_device *device);
/* Appends the interrupt lines (of unsigned) that an open controller has. */
void pci_add_interrupt_lines(GArray *lines, const char *controller);
