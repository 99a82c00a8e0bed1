/* The ways of getting requests to the kernel, behind one batch interface. */
#pragma once

#include "base/error.h"
#include "model/outcome.h"
#include "model/stream_plan.h"
#include "os/block.h"

#include <stdint.h>

struct ata_identity;
struct fast_clock;

struct io_file {
    int fd;
    unsigned number;      /* among the files of its data set */
    char *mapping;        /* for engines that need one */
    struct ata_disk *ata; /* likewise */
    const char *name;     /* for messages */
    bool syncs_data_only;
};

struct request {
    enum op_kind op; /* read, write, sync or trim */
    uint32_t length;
    const struct io_file *file;
    uint64_t offset;
    void *buffer;
    int64_t result; /* bytes done, or -errno */
};

/* What only some engines need. */
struct engine_extras {
    struct ring_options ring;
    const struct ata_disk *own; /* the disk under our own driver, which all requests then go to */
};

struct engine_config {
    unsigned depth;
    void *buffers; /* every request's buffer lies within these */
    size_t buffer_bytes;
    const struct engine_extras *extras; /* may be NULL */
    size_t pinned_bytes;                /* what pinning the buffers would count as */
};

/* The requests going in, and room for `depth` coming out. */
struct batch {
    struct request **submit;
    unsigned count;
    struct request **done;
    uint64_t wait_ns; /* for the first completion: 0, a span, or WAIT_FOREVER */
    unsigned least;   /* completions for WAIT_FOREVER to wait for, if that is more than one */
    unsigned most;    /* completions to take; 0 is all */
    /* Optional. An engine with a kernel queue calls it, with the time, before it waits. */
    void (*submitted)(const struct batch *batch, uint64_t now_ns);
    const struct fast_clock *clock;
};

#define WAIT_FOREVER UINT64_MAX

struct engine_type {
    const char *name;
    bool queues;          /* can have more than one request in flight */
    bool queues_buffered; /* and can do so through the page cache */
    bool maps;            /* works on a mapping, so never directly */
    bool trims;
    bool touches_nothing;
    /* For an engine that goes past the block layer: readies a file, or refuses it. */
    bool (*attach)(struct io_file *file, GError **error);
    /* Both are called on the thread that will use it. NULL for an engine with no state. */
    void *(*open)(const struct engine_config *config, GError **error);
    void (*close)(void *engine);
    /* Optional. Requests now go to these files alone. The engine holds them until it is closed. */
    void (*take_files)(void *engine, const struct io_file *files, unsigned count);
    /* Starts all of the batch. Returns how many requests have ended, perhaps 0; or -errno. */
    int (*exchange)(void *engine, const struct batch *batch);
};

/* 0, or -errno. */
int64_t io_file_sync(const struct io_file *file);
/* The error for a request that failed or came up short. Always false. */
bool request_failed(const struct request *request, GError **error);

/* The whole of `exchange`, for an engine that has no queue. */
static inline int exchange_in_turn(const struct batch *batch,
                                   int64_t (*perform)(const struct request *))
{
    unsigned count = batch->count;

    for (unsigned i = 0; i < count; i++) {
        struct request *request = batch->submit[i];

        request->result = perform(request);
        batch->done[i] = request;
    }
    return (int)count;
}

extern const struct engine_type engine_psync, engine_io_uring, engine_libaio, engine_mmap,
    engine_null, engine_ata_pio, engine_ata_multi, engine_ata_dma, engine_ata_ncq;

GPtrArray *engine_names(void);
const struct engine_type *engine_find(const char *name, GError **error);
/* Tries it out: a container or a sysctl may forbid an engine. */
bool engine_works(const struct engine_type *type, GError **error);

/* Readies a file for an engine. `name` is for the message. Due once for each engine. */
bool engine_attach(const struct engine_type *type, struct io_file *file, const char *name,
                   GError **error);
/* Undoes that for all engines, before the file is closed. */
void engine_detach(struct io_file *file);
/* Refuses a target that this engine cannot work on. */
bool engine_suits(const struct engine_type *type, int fd, const char *name, GError **error);

/* Whether it is a disk under our own driver, which has no descriptor and is not the file's own. */
static inline bool engine_drives(const struct io_file *file)
{
    return file->ata && file->fd < 0;
}

/* Carries out one request to such a disk, untimed. Its buffer comes from memory_map. */
void engine_ata_perform(struct request *request);
/* Refuses an ATA engine whose protocol such a disk does not have. Any other engine passes. */
bool engine_ata_suits(const struct engine_type *type, const struct ata_identity *identity,
                      GError **error);
/* Best first, ending in NULL. */
extern const struct engine_type *const engine_ata_choices[];

/* Where this engine's requests to the file are counted: in `usual`, or in its own. */
const struct block_stack *engine_stack(const struct engine_type *type, const struct io_file *file,
                                       const struct block_stack *usual);
/* Why a request failed, where an engine knows more than an errno; or NULL. */
const char *engine_failure(const struct io_file *file);
