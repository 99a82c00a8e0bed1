#include "workload/dataset.h"

#include "base/text.h"
#include "guard/journal.h"
#include "os/clock.h"
#include "os/machine.h"
#include "os/signals.h"
#include "probe/peers.h"
#include "workload/sharing.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CHUNK_BYTES MIB
/* Files are filled in multiples of this, which any direct I/O accepts. */
#define FILL_UNIT (64 * KIB)

/* btrfs skips the fsync of a file that has no name, and f2fs makes a whole checkpoint of it. */
static bool treats_unnamed_files_apart(const struct target *target)
{
    return text_equal(target->mount.type, "btrfs") || text_equal(target->mount.type, "f2fs");
}

static bool create_files(struct dataset *dataset, const struct data_plan *plan, GError **error)
{
    const struct target *target = dataset->target;

    if (plan->stride_bytes && peers_rank() > 0)
        return true;
    if ((peers || (plan->syncs && treats_unnamed_files_apart(target))) &&
        !(dataset->tree = journal_make_tree(target, error)))
        return false;
    while (dataset->file_count < plan->file_count) {
        g_autofree char *path =
            dataset->tree ? g_strdup_printf("%s/%u", dataset->tree, dataset->file_count) : NULL;
        int fd = path ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                      : file_open_unnamed(target->path);

        if (fd < 0)
            return refuse(error, "cannot make a file in %s: %s", target->name, g_strerror(errno));
        dataset->files[dataset->file_count] = (struct io_file){fd, dataset->file_count};
        dataset->file_count++;
        if (peers && path)
            dataset->path_within = g_strdup(path + strlen(target->path));
    }
    return true;
}

struct dataset *dataset_new(const struct target *target, const struct data_plan *plan,
                            uint64_t seed, GError **error)
{
    struct dataset *dataset = g_new0(struct dataset, 1);

    dataset->target = target;
    dataset->run = seed;
    dataset->born_ns = clock_now_ns();
    if (!dataset_is_scratch(dataset)) {
        dataset->files[dataset->file_count++].fd = target->fd;
        dataset->start_bytes = peers ? target->size_bytes / peers->count * peers->rank : 0;
    } else if (!create_files(dataset, plan, error) ||
               (plan->stride_bytes && !sharing_join_file(dataset, error))) {
        dataset_free(dataset);
        return NULL;
    } else {
        dataset->start_bytes = plan->stride_bytes * peers_rank();
    }
    for (unsigned i = 0; i < dataset->file_count; i++) {
        file_keep_access_time(dataset->files[i].fd);
        dataset->files[i].name = dataset->names[i] =
            dataset_is_scratch(dataset)
                ? g_strdup_printf("%s, scratch file %u", target->name, i + 1)
                : g_strdup(target->name);
    }
    return dataset;
}

struct dataset *dataset_of_another(const struct target *target, int fd)
{
    struct dataset *dataset = g_new(struct dataset, 1);
    char *name = g_strdup_printf("%s, another rank's scratch file", target->name);

    *dataset = (struct dataset){target, {{.fd = fd, .name = name}}, {name}, .file_count = 1};
    file_keep_access_time(fd);
    return dataset;
}

static uint64_t end_bytes(const struct dataset *dataset)
{
    return dataset->start_bytes + dataset->file_bytes;
}

void dataset_free(struct dataset *dataset)
{
    for (unsigned i = 0; i < dataset->file_count; i++) {
        engine_detach(&dataset->files[i]);
        if (dataset->files[i].mapping)
            munmap(dataset->files[i].mapping, end_bytes(dataset));
        if (dataset_is_scratch(dataset))
            close(dataset->files[i].fd);
        g_clear_pointer(&dataset->ledgers[i], ledger_free);
        g_free(dataset->names[i]);
    }
    /* NFS cannot remove a file that is open. */
    if (dataset->path_within)
        peers_meet(MEETING_REMOVAL, NULL, NULL);
    /* If this fails, closing the journal tries again and reports it. */
    if (dataset->tree)
        journal_remove_tree(dataset->target, dataset->tree, NULL);
    g_free(dataset->tree);
    g_free(dataset->path_within);
    g_free(dataset);
}

bool dataset_check_read(const struct dataset *dataset, const struct request *request,
                        GError **error)
{
    if (ledger_check(dataset->ledgers[request->file->number], request->buffer, request->offset,
                     request->length, dataset->latest_write_bytes, error))
        return true;
    g_prefix_error(error, "%s: data mismatch: ", request->file->name);
    return false;
}

static bool perform(const struct dataset *dataset, struct request *request, GError **error)
{
    struct request *done;

    (void)dataset;
    if (engine_drives(request->file))
        engine_ata_perform(request);
    else
        engine_psync.exchange(NULL, &(struct batch){&request, 1, &done, 0});
    return request->result == request->length || request_failed(request, error);
}

typedef bool chunk_action(const struct dataset *dataset, struct request *chunk, GError **error);

struct sweep {
    uint64_t from;
    uint64_t to;
    size_t chunk_bytes;
    uint64_t deadline_ns; /* 0 is none */
    chunk_action *action;
    bool complete;
};

/* Goes over the same range of each file, untimed. A signal or the deadline ends it early. */
static bool sweep_files(const struct dataset *dataset, struct sweep *sweep, GError **error)
{
    void *buffer = memory_map(sweep->chunk_bytes);
    bool fine = buffer || refuse(error, "out of memory");

    sweep->complete = true;
    for (unsigned i = 0; i < dataset->file_count; i++) {
        for (uint64_t at = sweep->from; fine && sweep->complete && at < sweep->to;
             at += sweep->chunk_bytes) {
            struct request chunk = {.op = OP_READ,
                                    .length = (uint32_t)MIN(sweep->chunk_bytes, sweep->to - at),
                                    .file = &dataset->files[i],
                                    .offset = dataset->start_bytes + at,
                                    .buffer = buffer};

            sweep->complete =
                !stop_requested() && !(sweep->deadline_ns && clock_now_ns() > sweep->deadline_ns);
            fine = !sweep->complete || sweep->action(dataset, &chunk, error);
        }
    }
    memory_unmap(buffer, sweep->chunk_bytes);
    return fine;
}

static struct stamp fill_stamp(const struct dataset *dataset, unsigned file, uint64_t offset)
{
    return (struct stamp){dataset->run, data_place(file, offset), LEDGER_FILL_TIME};
}

static bool fill_chunk(const struct dataset *dataset, struct request *chunk, GError **error)
{
    chunk->op = OP_WRITE;
    data_fill(chunk->buffer, chunk->length,
              fill_stamp(dataset, chunk->file->number, chunk->offset));
    return perform(dataset, chunk, error);
}

/* Blocks that were only reserved read as zeros without touching the disk, so all are written. */
static bool fill_to(struct dataset *dataset, uint64_t size_bytes, uint64_t deadline_ns,
                    GError **error)
{
    uint64_t file_bytes =
        (size_bytes / dataset->file_count + FILL_UNIT - 1) / FILL_UNIT * FILL_UNIT;
    struct sweep sweep = {dataset->file_bytes, file_bytes, CHUNK_BYTES,
                          deadline_ns,         fill_chunk, false};

    if (file_bytes <= dataset->file_bytes)
        return true;
    if (!target_check_room(dataset->target, (sweep.to - sweep.from) * dataset->file_count, error))
        return false;
    for (unsigned i = 0; i < dataset->file_count; i++) {
        int fd = dataset->files[i].fd;

        file_set_direct(fd, file_direct_alignment(fd) > 0);
        file_reserve(fd, dataset->start_bytes + sweep.from, sweep.to - sweep.from);
    }
    if (!sweep_files(dataset, &sweep, error) || !dataset_settle(dataset, error))
        return false;
    if (sweep.complete)
        dataset->file_bytes = file_bytes;
    return true;
}

/* Doubling keeps the sizes round, so that runs on one device tend to pick the same. */
static bool fill_within_time(struct dataset *dataset, struct data_plan *plan, GError **error)
{
    uint64_t start_ns = clock_now_ns();
    uint64_t size = plan->least_bytes;

    if (!fill_to(dataset, size, 0, error))
        return false;
    for (; size * 2 <= plan->size_bytes && clock_now_ns() - start_ns < plan->fill_limit_ns / 2;
         size *= 2) {
        if (!fill_to(dataset, size * 2, start_ns + plan->fill_limit_ns, error))
            return false;
        if (dataset->file_bytes * dataset->file_count < size * 2)
            break;
    }
    plan->size_bytes = size;
    return true;
}

bool dataset_grow(struct dataset *dataset, struct data_plan *plan, GError **error)
{
    uint64_t before = dataset->file_bytes;

    if (!dataset_is_scratch(dataset))
        dataset->file_bytes = MAX(before, plan->size_bytes);
    else if (!(plan->fill_limit_ns ? fill_within_time(dataset, plan, error)
                                   : fill_to(dataset, plan->size_bytes, 0, error)))
        return false;
    dataset->changed |= dataset->file_bytes > before;
    return !plan->verify || dataset->file_bytes == before || dataset_start_ledgers(dataset, error);
}

bool dataset_start_ledgers(struct dataset *dataset, GError **error)
{
    for (unsigned i = 0; i < dataset->file_count; i++) {
        g_clear_pointer(&dataset->ledgers[i], ledger_free);
        dataset->ledgers[i] = ledger_new(fill_stamp(dataset, i, 0), dataset->start_bytes,
                                         dataset->file_bytes, dataset_is_scratch(dataset), error);
        if (!dataset->ledgers[i])
            return false;
    }
    return true;
}

static bool is_writable(const struct dataset *dataset)
{
    return dataset_is_scratch(dataset) || dataset->target->overwritable;
}

static bool warm_up(struct dataset *dataset, uint64_t file_bytes, GError **error)
{
    struct sweep sweep = {dataset->warm_bytes, file_bytes, CHUNK_BYTES, 0, perform, false};

    if (dataset->warm_bytes >= file_bytes)
        return true;
    for (unsigned i = 0; i < dataset->file_count; i++)
        file_advise(dataset->files[i].fd, false);
    dataset->warm_bytes = file_bytes;
    return sweep_files(dataset, &sweep, error);
}

bool dataset_set_cache(struct dataset *dataset, enum cache_mode cache, uint64_t file_bytes,
                       bool random, GError **error)
{
    if (engine_drives(dataset->files))
        return true;
    for (unsigned i = 0; i < dataset->file_count; i++) {
        const struct io_file *file = &dataset->files[i];

        if (!file_set_direct(file->fd, cache == CACHE_DIRECT))
            return fail(error, "%s no longer takes direct I/O", dataset->target->name);
        /* MADV_SEQUENTIAL gains reads nothing, and cuts the speed of writes by over half. */
        if (file->mapping)
            madvise(file->mapping, end_bytes(dataset), random ? MADV_RANDOM : MADV_NORMAL);
        /* Mapped pages cannot be evicted. */
        if (file->mapping && cache != CACHE_WARM)
            madvise(file->mapping, end_bytes(dataset), MADV_DONTNEED);
        /* Even a few cached pages slow every direct write, which must look for them. */
        if (cache == CACHE_BUFFERED || (cache == CACHE_DIRECT && is_writable(dataset)))
            file_evict(file->fd);
        file_advise(file->fd, random);
    }
    if (cache == CACHE_WARM)
        return warm_up(dataset, file_bytes, error);
    dataset->warm_bytes = 0;
    return true;
}

bool dataset_map(struct dataset *dataset, GError **error)
{
    bool writable = is_writable(dataset);

    for (unsigned i = 0; i < dataset->file_count && !dataset->files[i].mapping; i++) {
        void *mapping = mmap(NULL, end_bytes(dataset), PROT_READ | (writable ? PROT_WRITE : 0),
                             MAP_SHARED, dataset->files[i].fd, 0);

        if (mapping == MAP_FAILED)
            return refuse(error, "cannot map %s: %s", dataset->target->name, g_strerror(errno));
        dataset->files[i].mapping = mapping;
    }
    return true;
}

static bool flush_failed(const struct dataset *dataset, GError **error)
{
    return fail(error, "%s: writing back failed: %s", dataset->target->name, g_strerror(errno));
}

bool dataset_flush(const struct dataset *dataset, GError **error)
{
    if (engine_drives(dataset->files))
        return perform(dataset, &(struct request){OP_SYNC, .file = dataset->files}, error);
    for (unsigned i = 0; i < dataset->file_count; i++)
        if (fsync(dataset->files[i].fd) != 0)
            return flush_failed(dataset, error);
    return true;
}

bool dataset_settle(const struct dataset *dataset, GError **error)
{
    return dataset_flush(dataset, error) &&
           (!treats_unnamed_files_apart(dataset->target) || filesystem_sync(dataset->target->fd) ||
            flush_failed(dataset, error));
}

static bool verify_chunk(const struct dataset *dataset, struct request *chunk, GError **error)
{
    return !ledger_has_writes(dataset->ledgers[chunk->file->number], chunk->offset,
                              chunk->length) ||
           (perform(dataset, chunk, error) && dataset_check_read(dataset, chunk, error));
}

bool dataset_verify(struct dataset *dataset, GError **error)
{
    size_t block_bytes = dataset->latest_write_bytes;

    if (!dataset->ledgers[0] || !block_bytes)
        return true;

    struct sweep sweep = {0,
                          dataset->file_bytes / DATA_SECTOR_BYTES * DATA_SECTOR_BYTES,
                          block_bytes,
                          0,
                          verify_chunk,
                          false};
    unsigned alignment = file_direct_alignment(dataset->files[0].fd);
    bool direct = alignment && block_bytes % alignment == 0 && sweep.to % alignment == 0;

    return dataset_flush(dataset, error) &&
           dataset_set_cache(dataset, direct ? CACHE_DIRECT : CACHE_BUFFERED, 0, false, error) &&
           sweep_files(dataset, &sweep, error);
}
