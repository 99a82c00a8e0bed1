/* Copies from and to a shared mapping; page faults do the I/O. */
#include "base/units.h"
#include "engine/engine.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>

/* Within the usual read-ahead, and large enough for memcpy to be at its fastest. */
#define PIECE_BYTES (64 * KIB)

static _Thread_local sigjmp_buf *volatile escape;

/* A mapping has no other way to report a bad sector, a full disk or a file that shrank. */
static void on_bus_error(int number)
{
    if (escape)
        siglongjmp(*escape, 1);
    (void)signal(number, SIG_DFL);
}

static void *open_engine(const struct engine_config *config, GError **error)
{
    static char no_state;
    struct sigaction action = {.sa_handler = on_bus_error, .sa_flags = SA_NODEFER};

    (void)config;
    (void)error;
    sigaction(SIGBUS, &action, NULL);
    return &no_state;
}

static void close_engine(void *engine)
{
    (void)engine;
}

/* One large memcpy may run backwards, and would then meet the pages against the read-ahead. */
static void copy_forwards(char *to, const char *from, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += PIECE_BYTES)
        memcpy(to + at, from + at, MIN(bytes - at, PIECE_BYTES));
}

static int64_t perform(const struct request *request)
{
    char *place = request->file->mapping + request->offset;
    sigjmp_buf here;

    if (request->op == OP_SYNC)
        return io_file_sync(request->file);
    if (sigsetjmp(here, 0)) {
        escape = NULL;
        return -EIO;
    }
    escape = &here;
    if (request->op == OP_READ)
        copy_forwards(request->buffer, place, request->length);
    else
        copy_forwards(place, request->buffer, request->length);
    escape = NULL;
    return request->length;
}

static int exchange(void *engine, const struct batch *batch)
{
    (void)engine;
    return exchange_in_turn(batch, perform);
}

const struct engine_type engine_mmap = {
    .name = "mmap",
    .maps = true,
    .open = open_engine,
    .close = close_engine,
    .exchange = exchange,
};
