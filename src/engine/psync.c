/* pread and pwrite, one request at a time. */
#include "engine/engine.h"
#include "os/filesystem.h"

static int64_t perform(const struct request *request)
{
    int fd = request->file->fd;

    if (request->op == OP_READ)
        return file_read_at(fd, request->buffer, request->length, request->offset);
    if (request->op == OP_WRITE)
        return file_write_at(fd, request->buffer, request->length, request->offset);
    if (request->op == OP_TRIM)
        return file_trim(fd, request->length, request->offset);
    return io_file_sync(request->file);
}

static int exchange(void *engine, const struct batch *batch)
{
    (void)engine;
    return exchange_in_turn(batch, perform);
}

const struct engine_type engine_psync = {.name = "psync", .trims = true, .exchange = exchange};
