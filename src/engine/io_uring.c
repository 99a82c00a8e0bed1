/* io_uring, with registered buffers where the limit on locked memory allows. */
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
};

/* Best first; older kernels refuse the flags that they lack. */
static const unsigned setups[] = {
    IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_TASKRUN_FLAG,
    IORING_SETUP_COOP_TASKRUN | IORING_SETUP_TASKRUN_FLAG,
    0,
};

static void *open_engine(const struct engine_config *config, GError **error)
{
    g_autofree struct uring *uring = g_new0(struct uring, 1);
    struct iovec buffers = {config->buffers, config->buffer_bytes};
    int result = -EINVAL;

    for (size_t i = 0; result == -EINVAL && i < G_N_ELEMENTS(setups); i++)
        result = io_uring_queue_init(config->depth, &uring->ring, setups[i]);
    /* Plain reads and writes came with this feature, in Linux 5.6. */
    if (result == 0 && !(uring->ring.features & IORING_FEAT_RW_CUR_POS)) {
        io_uring_queue_exit(&uring->ring);
        result = -ENOSYS;
    }
    if (result < 0) {
        error_set(error, STATUS_REFUSED, "io_uring is not available here: %s", g_strerror(-result));
        return NULL;
    }
    if (buffers.iov_len && (geteuid() == 0 || buffers.iov_len <= MOST_PINNED_BYTES))
        uring->fixed_buffers = io_uring_register_buffers(&uring->ring, &buffers, 1) == 0;
    io_uring_register_ring_fd(&uring->ring);
    return g_steal_pointer(&uring);
}

static void close_engine(void *engine)
{
    struct uring *uring = engine;

    if (uring->fixed_buffers)
        io_uring_unregister_buffers(&uring->ring);
    io_uring_queue_exit(&uring->ring);
    g_free(uring);
}

static void describe(const struct uring *uring, struct request *request, struct io_uring_sqe *entry)
{
    static const int opcodes[2][OP_KIND_COUNT] = {
        {[OP_READ] = IORING_OP_READ, [OP_WRITE] = IORING_OP_WRITE},
        {[OP_READ] = IORING_OP_READ_FIXED, [OP_WRITE] = IORING_OP_WRITE_FIXED},
    };

    if (request->op == OP_SYNC)
        io_uring_prep_fsync(entry, request->file->fd, 0);
    else
        io_uring_prep_rw(opcodes[uring->fixed_buffers][request->op], entry, request->file->fd,
                         request->buffer, request->length, request->offset);
    io_uring_sqe_set_data(entry, request);
}

static int enter(struct io_uring *ring, uint64_t wait_ns)
{
    struct __kernel_timespec span = {(long long)(wait_ns / SECOND), (long long)(wait_ns % SECOND)};
    struct io_uring_cqe *first;

    if (wait_ns == WAIT_FOREVER)
        return io_uring_submit_and_wait(ring, 1);
    if (wait_ns == 0)
        return io_uring_submit(ring);
    return io_uring_submit_and_wait_timeout(ring, &first, 1, &span, NULL);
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

    int result = enter(&uring->ring, batch->wait_ns);

    /* After these, what was not taken stays in the ring and goes with the next call. */
    if (result < 0 && result != -EINTR && result != -ETIME && result != -EAGAIN && result != -EBUSY)
        return result;
    io_uring_for_each_cqe (&uring->ring, head, completion) {
        seen++;
        if (completion->user_data == LIBURING_UDATA_TIMEOUT)
            continue;
        batch->done[count] = io_uring_cqe_get_data(completion);
        batch->done[count++]->result = completion->res;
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
    .exchange = exchange,
};
