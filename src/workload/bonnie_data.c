/* bonnie's parts on a data file: output, rewrite, input and seeks, all through the page cache. */
#include "base/random.h"
#include "workload/bonnie.h"

#include <fcntl.h>
#include <unistd.h>

/* No block comes twice, or the cache would answer for it. */
static void choose_seeks(struct bonnie *bonnie)
{
    g_autofree struct pattern *pattern = g_new(struct pattern, 1);

    pattern_init(pattern, 0, bonnie->work.blocks, true,
                 random_next(&bonnie->site->workshop->random));
    for (unsigned i = 0; i < bonnie->work.seeks; i++)
        bonnie->seek_blocks[i] = pattern_next(pattern);
}

/* Output makes a new file. The others find theirs written back, and so can evict all of it. */
bool bonnie_open_data(struct bonnie *bonnie, GError **error)
{
    const struct bonnie_part *part = bonnie->part;

    for (unsigned i = 0; i < (part->random ? BONNIE_SEEKERS : 1); i++) {
        struct open_file *file = &bonnie->files[i];

        *file = (struct open_file){bonnie->tree, part->by_character ? "characters" : "blocks"};
        if (!file_open(file, O_RDWR | (part->kind == OP_WRITE ? O_CREAT | O_EXCL : 0), error))
            return false;
        bonnie->open_count++;
        if (part->random)
            file_advise(file->fd, true);
    }
    file_evict(bonnie->files[0].fd);
    if (part->random)
        choose_seeks(bonnie);
    return true;
}

static bool flush(struct bonnie *bonnie, GError **error)
{
    const struct open_file *file = &bonnie->files[0];
    uint64_t start_ns = clock_now_ns();

    if (fsync(file->fd) != 0)
        return tree_failed(file->tree, "flush", file->name, error);
    bonnie->flush_ns = (double)(clock_now_ns() - start_ns);
    return true;
}

static bool move_to(const struct open_file *file, uint64_t offset, GError **error)
{
    return lseek(file->fd, (off_t)offset, SEEK_SET) >= 0 ||
           tree_failed(file->tree, "seek in", file->name, error);
}

/* One operation at the file's position, which is `offset`. */
static bool transfer(const struct open_file *file, struct hand *hand, enum op_kind kind,
                     uint64_t offset, size_t bytes, GError **error)
{
    /* Single characters are handed out from one sector of new data. */
    size_t skip = bytes == 1 && kind == OP_WRITE ? offset % DATA_SECTOR_BYTES : 0;

    if (kind != OP_WRITE && !file_get(file, hand->buffer, bytes, bytes, error))
        return false;
    if (kind == OP_REWRITE && !move_to(file, offset, error))
        return false;
    if (kind != OP_READ && skip == 0)
        hand_refill(hand, bytes);
    if (kind != OP_READ && !file_put(file, hand->buffer + skip, bytes, error))
        return false;
    hand->tally.bytes[kind] += bytes;
    hand_count(hand, kind);
    return true;
}

bool bonnie_stream(struct bonnie *bonnie, GError **error)
{
    const struct bonnie_part *part = bonnie->part;
    struct hand *hand = bonnie->hands->pdata[0];
    size_t bytes = part->by_character ? 1 : bonnie->work.block_bytes;
    uint64_t count = part->by_character ? bonnie->work.characters : bonnie->work.blocks;

    hand_start(hand);
    for (uint64_t i = 0; i < count; i++)
        if (!transfer(&bonnie->files[0], hand, part->kind, i * bytes, bytes, error))
            return false;
    return part->kind == OP_READ || flush(bonnie, error);
}

/* The seekers draw on one list, so that all are busy to the end. */
static bool seek_until_done(void *context, unsigned worker, GError **error)
{
    struct bonnie *bonnie = context;
    const struct open_file *file = &bonnie->files[worker];
    struct hand *hand = bonnie->hands->pdata[worker];
    size_t bytes = bonnie->work.block_bytes;

    hand_start(hand);
    for (unsigned i; (i = bonnie->seeks_begun++) < bonnie->work.seeks;) {
        uint64_t offset = bonnie->seek_blocks[i] * bytes;
        enum op_kind kind = i % BONNIE_SEEKS_PER_REWRITE ? OP_READ : OP_REWRITE;

        if (!move_to(file, offset, error) || !transfer(file, hand, kind, offset, bytes, error))
            return false;
    }
    return true;
}

bool bonnie_seek(struct bonnie *bonnie, GError **error)
{
    return crew_run(bonnie->site->workshop->crew, BONNIE_SEEKERS, seek_until_done, bonnie, error) &&
           flush(bonnie, error);
}
