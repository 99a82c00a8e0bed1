/* io_uring, with registered files and buffers where the limits on them allow. */
#include "engine/engine.h"
#include "os/clock.h"

#include <errno.h>
#include <liburing.h>
#include <unistd.h>

/*
 * Pinning is free of charge only for root, and a closed ring's pages are given back late. So that
 * all slices of a run are alike, an ordinary user pins no more than the limit holds many times.
 */
#define MOST_PINNED_BYTES (256 * KIB)

struct uring {
    struct io_uring ring;
    bool fixed_buffers;
    unsigned fixed_files;
    struct ring_options options;
    unsigned since_async;
};

/* Best first; older kernels refuse the flags that they lack. */
static const unsigned setups[] = {
    IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_TASKRUN_FLAG,
    IORING_SETUP_COOP_TASKRUN | IORING_SETUP_TASKRUN_FLAG,
    0,
};

static int set_up(struct uring *uring, unsigned depth, unsigned flags)
{
    const struct ring_options *options = &uring->options;
    struct io_uring_params params = {
        .flags = flags | (options->poll_device ? IORING_SETUP_IOPOLL : 0) |
                 (options->submit_thread ? IORING_SETUP_SQPOLL : 0) |
                 (options->submit_thread && options->pin_submit_thread ? IORING_SETUP_SQ_AFF : 0),
        .sq_thread_cpu = options->submit_cpu,
    };

    /* A submitting thread may still hold entries whose requests have ended. */
    return io_uring_queue_init_params(options->submit_thread ? 2 * depth : depth, &uring->ring,
                                      &params);
}

static void *open_engine(const struct engine_config *config, GError **error)
{
    g_autofree struct uring *uring = g_new0(struct uring, 1);
    struct iovec buffers = {config->buffers, config->buffer_bytes};
    int result = -EINVAL;

    if (config->extras)
        uring->options = config->extras->ring;
    for (size_t i = 0; result == -EINVAL && i < G_N_ELEMENTS(setups); i++)
        result = set_up(uring, config->depth, setups[i]);
    /* Plain reads and writes came with this feature, in Linux 5.6. */
    if (result == 0 && !(uring->ring.features & IORING_FEAT_RW_CUR_POS)) {
        io_uring_queue_exit(&uring->ring);
        result = -ENOSYS;
    }
    if (result < 0) {
        error_set(error, STATUS_REFUSED, "io_uring is not available here: %s", g_strerror(-result));
        return NULL;
    }
    if (buffers.iov_len && (geteuid() == 0 || config->pinned_bytes <= MOST_PINNED_BYTES))
        uring->fixed_buffers = io_uring_register_buffers(&uring->ring, &buffers, 1) == 0;
    io_uring_register_ring_fd(&uring->ring);
    return g_steal_pointer(&uring);
}

static void drop_files(struct uring *uring)
{
    if (uring->fixed_files)
        io_uring_unregister_files(&uring->ring);
    uring->fixed_files = 0;
}

/* Replacing them in place spares older kernels a wait of many milliseconds. */
static void take_files(void *engine, const struct io_file *files, unsigned count)
{
    struct uring *uring = engine;
    g_autofree int *fds = g_new(int, count);

    for (unsigned i = 0; i < count; i++)
        fds[i] = files[i].fd;
    if (count == uring->fixed_files &&
        io_uring_register_files_update(&uring->ring, 0, fds, count) == (int)count)
        return;
    drop_files(uring);
    if (io_uring_register_files(&uring->ring, fds, count) == 0)
        uring->fixed_files = count;
}

/* Closing the ring would let go of both only later, and a hook may want to unmount at once. */
static void close_engine(void *engine)
{
    struct uring *uring = engine;

    if (uring->fixed_buffers)
        io_uring_unregister_buffers(&uring->ring);
    drop_files(uring);
    io_uring_queue_exit(&uring->ring);
    g_free(uring);
}

static void describe(struct uring *uring, struct request *request, struct io_uring_sqe *entry)
{
    static const int opcodes[2][OP_KIND_COUNT] = {
        {[OP_READ] = IORING_OP_READ, [OP_WRITE] = IORING_OP_WRITE},
        {[OP_READ] = IORING_OP_READ_FIXED, [OP_WRITE] = IORING_OP_WRITE_FIXED},
    };

    if (request->op == OP_SYNC)
        io_uring_prep_fsync(entry, request->file->fd,
                            request->file->syncs_data_only ? IORING_FSYNC_DATASYNC : 0);
    else
        io_uring_prep_rw(opcodes[uring->fixed_buffers][request->op], entry, request->file->fd,
                         request->buffer, request->length, request->offset);
    io_uring_sqe_set_data(entry, request);
    if (uring->fixed_files) {
        entry->fd = (int)request->file->number;
        entry->flags |= IOSQE_FIXED_FILE;
    }
    if (G_UNLIKELY(uring->options.async_every) &&
        ++uring->since_async == uring->options.async_every) {
        uring->since_async = 0;
        entry->flags |= IOSQE_ASYNC;
    }
}

static int enter(struct io_uring *ring, uint64_t wait_ns, unsigned least)
{
    struct __kernel_timespec span = {(long long)(wait_ns / SECOND), (long long)(wait_ns % SECOND)};
    struct io_uring_cqe *first;

    if (wait_ns == WAIT_FOREVER)
        return io_uring_submit_and_wait(ring, MAX(least, 1));
    if (wait_ns == 0)
        return io_uring_submit(ring);
    return io_uring_submit_and_wait_timeout(ring, &first, 1, &span, NULL);
}

/* As enter(), in two steps, so that the first can be timed. */
static int submit_then_wait(struct io_uring *ring, const struct batch *batch)
{
    int result = io_uring_submit(ring);

    batch->submitted(batch, fast_clock_ns(batch->clock));
    if (result < 0 || batch->wait_ns == 0 || io_uring_cq_ready(ring) >= MAX(batch->least, 1))
        return result;
    return enter(ring, batch->wait_ns, batch->least);
}

static int exchange(void *engine, const struct batch *batch)
{
    struct uring *uring = engine;
    struct io_uring_cqe *completion;
    unsigned seen = 0;
    unsigned head;
    int count = 0;

    for (unsigned i = 0; i < batch->count; i++)
        describe(uring, batch->submit[i], io_uring_get_sqe(&uring->ring));

    int result = batch->submitted ? submit_then_wait(&uring->ring, batch)
                                  : enter(&uring->ring, batch->wait_ns, batch->least);

    /* After these, what was not taken stays in the ring and goes with the next call. */
    if (result < 0 && result != -EINTR && result != -ETIME && result != -EAGAIN && result != -EBUSY)
        return result;
    io_uring_for_each_cqe (&uring->ring, head, completion) {
        seen++;
        if (completion->user_data == LIBURING_UDATA_TIMEOUT)
            continue;
        batch->done[count] = io_uring_cqe_get_data(completion);
        batch->done[count++]->result = completion->res;
        if ((unsigned)count == batch->most)
            break;
    }
    io_uring_cq_advance(&uring->ring, seen);
    return count;
}

const struct engine_type engine_io_uring = {
    .name = "io_uring",
    .queues = true,
    .queues_buffered = true,
    .open = open_engine,
    .close = close_engine,
    .take_files = take_files,
    .exchange = exchange,
};
