/* Linux's older asynchronous interface. Through the page cache it is synchronous in all but name.
 */
#include "engine/engine.h"
#include "os/clock.h"

#include <errno.h>
#include <libaio.h>

struct aio {
    io_context_t context;
    unsigned depth;
    struct iocb *blocks; /* the kernel copies each as it is submitted */
    struct iocb **pointers;
    struct io_event *events;
};

static void *open_engine(const struct engine_config *config, GError **error)
{
    io_context_t context = NULL;
    int result = io_setup((int)config->depth, &context);

    if (result < 0) {
        error_set(error, STATUS_REFUSED, "libaio is not available here: %s",
                  result == -EAGAIN ? "the depth is past fs.aio-max-nr" : g_strerror(-result));
        return NULL;
    }

    struct aio *aio = g_new(struct aio, 1);

    *aio = (struct aio){context, config->depth, g_new0(struct iocb, config->depth),
                        g_new(struct iocb *, config->depth), g_new(struct io_event, config->depth)};
    for (unsigned i = 0; i < aio->depth; i++)
        aio->pointers[i] = &aio->blocks[i];
    return aio;
}

static void close_engine(void *engine)
{
    struct aio *aio = engine;

    io_destroy(aio->context);
    g_free(aio->blocks);
    g_free(aio->pointers);
    g_free(aio->events);
    g_free(aio);
}

static void describe(struct request *request, struct iocb *block)
{
    int fd = request->file->fd;

    if (request->op == OP_READ)
        io_prep_pread(block, fd, request->buffer, request->length, (long long)request->offset);
    else if (request->op == OP_WRITE)
        io_prep_pwrite(block, fd, request->buffer, request->length, (long long)request->offset);
    else if (request->file->syncs_data_only)
        io_prep_fdsync(block, fd);
    else
        io_prep_fsync(block, fd);
    block->data = request;
}

static int exchange(void *engine, const struct batch *batch)
{
    struct aio *aio = engine;
    struct timespec span = timespec_of(batch->wait_ns);

    for (unsigned i = 0; i < batch->count; i++)
        describe(batch->submit[i], &aio->blocks[i]);
    for (unsigned sent = 0; sent < batch->count;) {
        int result = io_submit(aio->context, batch->count - sent, aio->pointers + sent);

        if (result < 0 && result != -EINTR && result != -EAGAIN)
            return result;
        sent += (unsigned)MAX(result, 0);
    }
    if (batch->submitted)
        batch->submitted(batch, fast_clock_ns(batch->clock));

    int count = io_getevents(
        aio->context, batch->wait_ns == WAIT_FOREVER ? MAX(batch->least, 1) : batch->wait_ns > 0,
        batch->most ? batch->most : aio->depth, aio->events,
        batch->wait_ns == WAIT_FOREVER ? NULL : &span);

    for (int i = 0; i < count; i++) {
        batch->done[i] = aio->events[i].data;
        batch->done[i]->result = (int64_t)aio->events[i].res;
    }
    return count == -EINTR ? 0 : count;
}

const struct engine_type engine_libaio = {
    .name = "libaio",
    .queues = true,
    .open = open_engine,
    .close = close_engine,
    .exchange = exchange,
};
