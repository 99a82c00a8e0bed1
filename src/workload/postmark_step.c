#include "workload/postmark_step.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define STOCK_BYTES (16U * 1024)
#define NAME_BYTES sizeof "s4294967295/4294967295"

/* One step's reads or writes. */
struct transfer {
    struct open_file file;
    struct hand *hand;
    uint32_t bytes;
    uint32_t block_bytes; /* as configured */
    uint32_t stdio_bytes;
    uint32_t done;
    uint32_t made_from; /* the stretch for which the hand's buffer holds data */
    uint32_t made_to;
};

size_t step_buffer_bytes(const struct postmark_config *config)
{
    int block = MIN(MAX(config->read_block, config->write_block), config->size_high);

    return MAX((size_t)block, MAX(STOCK_BYTES, BUFSIZ));
}

uint32_t step_stdio_bytes(const struct tree *tree)
{
    struct stat status = {0};
    int fd = file_open_unnamed(tree->path);

    if (fd >= 0) {
        fstat(fd, &status);
        close(fd);
    }
    return status.st_blksize > 0 && status.st_blksize < BUFSIZ ? (uint32_t)status.st_blksize
                                                               : BUFSIZ;
}

/* Data is made for several small writes at once, and none of it is written twice. */
static inline __attribute__((always_inline)) bool put(struct transfer *transfer, uint32_t bytes,
                                                      GError **error)
{
    if (transfer->done + bytes > transfer->made_to) {
        uint32_t ahead = MIN(MAX(bytes, STOCK_BYTES), transfer->bytes - transfer->done);

        hand_refill(transfer->hand, ahead);
        transfer->made_from = transfer->done;
        transfer->made_to = transfer->done + ahead;
    }

    const char *data = transfer->hand->buffer + (transfer->done - transfer->made_from);

    transfer->done += bytes;
    return file_put(&transfer->file, data, bytes, error);
}

static inline bool get(struct transfer *transfer, uint32_t asked, GError **error)
{
    uint32_t expected = MIN(asked, transfer->bytes - transfer->done);

    transfer->done += expected;
    return file_get(&transfer->file, transfer->hand->buffer, asked, expected, error);
}

/* Whole blocks and then the rest, even if that is nothing. */
static bool move_unbuffered(struct transfer *transfer, bool reads, GError **error)
{
    for (;;) {
        uint32_t bytes = MIN(transfer->block_bytes, transfer->bytes - transfer->done);

        if (!(reads ? get(transfer, bytes, error) : put(transfer, bytes, error)))
            return false;
        if (bytes < transfer->block_bytes)
            return true;
    }
}

/* Blocks smaller than stdio's buffer reach the kernel just as blocks of its size do. */
static uint32_t after_next_block(const struct transfer *transfer, uint32_t offset)
{
    return MIN(offset + MAX(transfer->block_bytes, transfer->stdio_bytes), transfer->bytes);
}

static uint32_t whole_buffers(const struct transfer *transfer, uint32_t bytes)
{
    return bytes < transfer->stdio_bytes ? 0 : bytes - bytes % transfer->stdio_bytes;
}

/* fread fetches whole buffers' worth directly, and fills its buffer for what is left. */
static bool read_as_stdio(struct transfer *transfer, GError **error)
{
    for (uint32_t wanted = 0; transfer->done < transfer->bytes;) {
        while (wanted <= transfer->done)
            wanted = after_next_block(transfer, wanted);

        uint32_t direct = whole_buffers(transfer, wanted - transfer->done);

        if (!get(transfer, direct ? direct : transfer->stdio_bytes, error))
            return false;
    }
    return true;
}

/*
 * When a block overflows its buffer, fwrite sends the buffer full, then whole buffers' worth
 * directly, and keeps the rest. Before the first block it has no buffer.
 */
static bool write_as_stdio(struct transfer *transfer, GError **error)
{
    for (uint32_t given = 0; given < transfer->bytes;) {
        bool has_buffer = given > 0;

        given = after_next_block(transfer, given);
        if (has_buffer && given - transfer->done <= transfer->stdio_bytes)
            continue;
        if (has_buffer && !put(transfer, transfer->stdio_bytes, error))
            return false;

        uint32_t direct = whole_buffers(transfer, given - transfer->done);

        if (direct && !put(transfer, direct, error))
            return false;
    }
    return transfer->done == transfer->bytes ||
           put(transfer, transfer->bytes - transfer->done, error);
}

static char *digits_before(char *end, uint32_t number)
{
    do
        *--end = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

/* "s3/1234". printf would cost as much as all the rest of a step. */
static const char *name_of(const struct step *step, uint32_t subdirectories, char *room)
{
    char *name = room + NAME_BYTES - 1;

    *name = '\0';
    name = digits_before(name, step->file);
    if (subdirectories > 1) {
        *--name = '/';
        name = digits_before(name, step->folder % subdirectories);
        *--name = 's';
    }
    return name;
}

static bool move_data(struct transfer *transfer, enum op_kind kind, bool buffering, GError **error)
{
    /* Unbuffered and buffered, as PostMark opens them. */
    static const int flags[OP_KIND_COUNT][2] = {
        [OP_READ] = {O_RDONLY, O_RDONLY},
        [OP_CREATE] = {O_RDWR | O_CREAT, O_WRONLY | O_CREAT | O_TRUNC},
        [OP_APPEND] = {O_RDWR | O_APPEND, O_WRONLY | O_CREAT | O_APPEND},
    };
    bool reads = kind == OP_READ;

    if (!file_open(&transfer->file, flags[kind][buffering], error))
        return false;

    bool fine = !buffering ? move_unbuffered(transfer, reads, error)
                : reads    ? read_as_stdio(transfer, error)
                           : write_as_stdio(transfer, error);

    transfer->hand->tally.bytes[reads ? OP_READ : OP_WRITE] += transfer->done;
    return file_close(&transfer->file, fine, error);
}

bool step_perform(const struct step *step, const struct postmark_config *config,
                  const struct location *locations, struct hand *hand, GError **error)
{
    uint32_t subdirectories = script_subdirectories(config);
    const struct location *location =
        config->location_count > 1 ? &locations[step->folder / subdirectories] : locations;
    char room[NAME_BYTES];
    struct transfer transfer = {
        .file = {location->tree, name_of(step, subdirectories, room)},
        .hand = hand,
        .bytes = step->bytes,
        .block_bytes = (uint32_t)(step->kind == OP_READ ? config->read_block : config->write_block),
        .stdio_bytes = location->stdio_bytes,
    };

    if (stop_requested())
        return interrupted(error);
    if (step->kind != OP_DELETE)
        return move_data(&transfer, step->kind, config->buffering, error);
    return unlinkat(location->tree->fd, transfer.file.name, 0) == 0 ||
           tree_failed(location->tree, "delete", transfer.file.name, error);
}
