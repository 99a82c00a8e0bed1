/*
 * An AHCI controller with one disk, and a clock that moves only when it is used. It has the
 * specification's numbers by itself, and aborts the test if a driver breaks one of its rules.
 */
#pragma once

#include "os/pci.h"

#define SCRIPTED_PORT 3
#define SCRIPTED_BYTES (12 << 20)
/* Its sectors start here, so that every byte of an address counts. */
#define SCRIPTED_BASE UINT64_C(0x0a0b0c0d0e00)

enum fault {
    FAULT_NONE,
    /* Of a command that covers `sector`. */
    FAULT_UNREADABLE,
    FAULT_UNREADABLE_ONCE,
    FAULT_UNREADABLE_AND_BUSY,
    FAULT_SILENT,
    FAULT_SILENT_AND_RUNNING, /* the port does not stop either */
    FAULT_GARBLED,
    FAULT_SWAPPED,
    FAULT_SHORT,
    /* Of a start. */
    FAULT_ENDLESS_RESET,
    FAULT_NO_LINK,
    FAULT_NEVER_READY,
    FAULT_OPTICAL,
    FAULT_VANISHED, /* all registers read as ones */
};

enum error_log {
    LOG_GOOD,
    LOG_MISSING,
    LOG_DAMAGED,
};

struct scripted {
    struct pci_device device;

    enum fault fault;
    uint64_t sector;
    enum error_log log;
    uint32_t capabilities;
    uint64_t read_ns; /* that each read of a register takes */
    char serial;
    char serial_after_reset; /* unless it is 0 */

    uint8_t *data;
    uint64_t now_ns;
    bool write_cache; /* a reset turns it on, and `multi_count` off */
    unsigned multi_count;
    uint8_t mode;
    unsigned commands[256]; /* by opcode */
    unsigned most_at_once;
    unsigned link_resets;
    unsigned controller_resets;
    unsigned sleeps; /* for an interrupt */

    GArray *mappings;
    uint32_t control;
    uint32_t port[32];
    uint32_t taken; /* slots whose commands the disk has */
    uint32_t ignored;
    uint64_t reset_since_ns;
    bool halted;
    bool stuck;
    bool interrupted;
    int failed_tag; /* until the log is read; else -1 */
};

struct scripted *scripted_new(void);
/* Checks that the port was stopped and all memory taken back. */
void scripted_free(struct scripted *controller);
void scripted_identify(const struct scripted *controller, uint8_t sector[512]);
