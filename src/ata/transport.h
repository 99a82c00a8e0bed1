/* A way of getting commands to a disk. */
#pragma once

#include "ata/fault.h"

struct ata_task {
    struct ata_command command;
    void *port; /* which disk, in the transport's own terms */
    void *data;
    struct ata_answer answer;
    struct ata_task *next; /* the transport's, while it has the task */
};

/* A queue belongs to one thread, and holds up to `depth` tasks. Only open and close may allocate.
 */
struct ata_transport {
    /* Every task's data lies within `buffers`, for a transport that must map them. */
    void *(*open)(unsigned depth, void *buffers, size_t buffer_bytes, GError **error);
    /* Returns once no task can touch its data any more. */
    void (*close)(void *queue);
    void (*submit)(void *queue, struct ata_task *task);
    /* A task that has ended, or NULL if none does within `wait_ns`; UINT64_MAX is for ever. */
    struct ata_task *(*reap)(void *queue, uint64_t wait_ns);
};

/* Through the kernel's SCSI layer. A port is a pointer to the descriptor of an open disk. */
extern const struct ata_transport ata_passthrough;
