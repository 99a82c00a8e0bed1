/* An AHCI controller's registers and tables. Sections (§) are those of AHCI 1.3.1. */
#pragma once

#include "ata/command.h"

#define AHCI_BAR 5

/* §3.1: of the whole controller. */
enum host_register {
    HOST_CAP = 0x00,
    HOST_GHC = 0x04,
    HOST_IS = 0x08,
    HOST_PI = 0x0c,
    HOST_PORTS = 0x100,
};

#define CAP_SLOTS(cap) (((cap) >> 8 & 31) + 1)
#define CAP_LONG_PIO (1U << 15) /* PMD: several blocks in one PIO command */
#define CAP_NCQ (1U << 30)

#define GHC_RESET (1U << 0)
#define GHC_INTERRUPTS (1U << 1)
#define GHC_AHCI (1U << 31)

/* §3.3: of each port. */
enum port_register {
    PORT_CLB = 0x00, /* where the command list is */
    PORT_CLBU = 0x04,
    PORT_FB = 0x08, /* where frames from the disk are put */
    PORT_FBU = 0x0c,
    PORT_IS = 0x10, /* what has happened; writing a 1 clears it */
    PORT_IE = 0x14, /* which of that interrupts */
    PORT_CMD = 0x18,
    PORT_TFD = 0x20, /* the disk's status, and its error above that */
    PORT_SIG = 0x24,
    PORT_SSTS = 0x28,
    PORT_SCTL = 0x2c,
    PORT_SERR = 0x30,
    PORT_SACT = 0x34, /* a bit for each queued command; the disk clears it */
    PORT_CI = 0x38,   /* a bit for each command; the controller clears it */
    PORT_BYTES = 0x80,
};

#define IS_ENDED (1U << 0 | 1U << 1 | 1U << 3)              /* DHRS, PSS, SDBS */
#define IS_LINK_CHANGED (1U << 6 | 1U << 22)                /* PCS, PRCS */
#define IS_GARBLED (1U << 4 | 1U << 24 | UINT32_C(7) << 27) /* UFS, OFS, IFS, HBDS, HBFS */
#define IS_DISK_ERROR (1U << 30)                            /* TFES */
#define IS_TROUBLE (IS_LINK_CHANGED | IS_GARBLED | IS_DISK_ERROR)

#define CMD_START (1U << 0)
#define CMD_SPIN_UP (1U << 1)
#define CMD_POWER_ON (1U << 2)
#define CMD_RECEIVE (1U << 4)
#define CMD_RECEIVING (1U << 14)
#define CMD_RUNNING (1U << 15)

#define TFD_BUSY 0x88U /* BSY, DRQ */
#define SIG_DISK 0x00000101U
#define SSTS_DETECTION 0xfU
#define SSTS_LINK_UP 3U
#define SCTL_RESET 1U
#define SCTL_STAY_AWAKE 0x300U

/* §4.2.2: the command list has one for each slot. */
struct ahci_header {
    uint16_t flags; /* the frame's length in words of 4 bytes, and HEADER_WRITES */
    uint16_t piece_count;
    volatile uint32_t bytes_moved;
    uint64_t table;
    uint32_t reserved[4];
};

#define HEADER_WRITES (1U << 6)

/* A command as the disk gets it, and its answer: Serial ATA's register frames. */
struct ahci_frame {
    uint8_t type;
    uint8_t flags;
    uint8_t opcode;   /* in an answer, the status */
    uint8_t features; /* in an answer, the error */
    uint8_t lba_low[3];
    uint8_t device;
    uint8_t lba_high[3];
    uint8_t features_high;
    uint16_t count;
    uint8_t reserved[6];
};

#define FRAME_TO_DISK 0x27
#define FRAME_IS_COMMAND 0x80
#define FRAME_TAG_SHIFT 3

/* §4.2.3.3: an entry of a scatter list. */
struct ahci_piece {
    uint64_t address;
    uint32_t reserved;
    uint32_t last_byte;
};

#define PIECE_BYTES (4U << 20)
#define MOST_PIECES 8

/* §4.2.3 */
struct ahci_table {
    _Alignas(128) struct ahci_frame frame;
    _Alignas(128) struct ahci_piece pieces[MOST_PIECES];
};

/* §4.2.1: the latest frame of each kind from the disk. */
struct ahci_received {
    uint8_t setups[0x40];
    struct ahci_frame answer;
    _Alignas(8) volatile uint8_t tags_ended; /* the type of a Set Device Bits frame */
};

/* Page 10h of the disk's log: an answer, with a tag in place of its type. */
union ahci_error_log {
    struct ahci_frame answer;
    uint8_t bytes[IDENTIFY_BYTES];
};

#define LOG_TAG 0x1f
#define LOG_NOT_QUEUED 0x80

/* All that a port shares with the controller, but for the data. */
struct ahci_memory {
    _Alignas(1024) struct ahci_header headers[ATA_MOST_TAGS];
    _Alignas(256) struct ahci_received received;
    _Alignas(256) union ahci_error_log log;
    _Alignas(256) uint8_t identify[IDENTIFY_BYTES];
    _Alignas(256) struct ahci_table tables[ATA_MOST_TAGS];
};

_Static_assert(sizeof(struct ahci_header) == 32 && sizeof(struct ahci_frame) == 20 &&
                   offsetof(struct ahci_table, pieces) == 0x80 &&
                   offsetof(struct ahci_received, tags_ended) == 0x58,
               "the layout is the controller's");
