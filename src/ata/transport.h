/* A way of getting commands to a disk. */
#pragma once

#include "ata/fault.h"

struct ata_task {
    struct ata_command command;
    void *port; /* which disk, in the transport's own terms */
    void *data;
    struct ata_answer answer;
    /* The transport's, while it has the task. */
    struct ata_task *next;
    uint64_t address;
};

/* First in, first out. */
struct ata_line {
    struct ata_task *first;
    struct ata_task *last;
};

static inline void ata_line_add(struct ata_line *line, struct ata_task *task)
{
    task->next = NULL;
    *(line->first ? &line->last->next : &line->first) = task;
    line->last = task;
}

/* NULL if it is empty. */
static inline struct ata_task *ata_line_take(struct ata_line *line)
{
    struct ata_task *task = line->first;

    if (task)
        line->first = task->next;
    return task;
}

/* A queue belongs to one thread, and holds up to `depth` tasks. Only open and close may allocate.
 */
struct ata_transport {
    /*
     * For a transport that must map memory: every task is for `port`, and its data lies within
     * `buffers`, which come from memory_map.
     */
    void *(*open)(void *port, unsigned depth, void *buffers, size_t buffer_bytes, GError **error);
    /* Returns once no task can touch its data any more. */
    void (*close)(void *queue);
    void (*submit)(void *queue, struct ata_task *task);
    /* A task that has ended, or NULL if none does within `wait_ns`; UINT64_MAX is for ever. */
    struct ata_task *(*reap)(void *queue, uint64_t wait_ns);
};

/* Through the kernel's SCSI layer. A port is a pointer to the descriptor of an open disk. */
extern const struct ata_transport ata_passthrough;
