#include "workload/depot.h"

#include "base/list.h"
#include "base/random.h"
#include "base/text.h"
#include "guard/journal.h"
#include "guard/state.h"
#include "os/clock.h"
#include "os/machine.h"
#include "os/path.h"
#include "os/process.h"
#include "os/signals.h"
#include "workload/data.h"
#include "workload/plot.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define CHUNK_BYTES MIB
#define MANY_FILES 64

struct depot *depot_new(const struct target *target, const GPtrArray *destroy_data, bool as_named)
{
    struct depot *depot = g_new(struct depot, 1);

    process_allow_most_files();
    *depot = (struct depot){file_plan_new(target, destroy_data, as_named), LIST_OF(target_free)};
    return depot;
}

static bool keep_or_remove(const struct file_plan *plan, GError **error)
{
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    bool fine = true;

    FOR_EACH (const struct planned_file, file, plan->files) {
        if (file->file.origin != ORIGIN_OURS || !data_file_is_in_place(&file->file))
            continue;
        if (file->unlink && unlink(file->file.path) != 0)
            fine =
                fail(unless_set(error), "cannot remove %s: %s", file->file.name, g_strerror(errno));
        if (file->unlink || file->written || file->bytes > file->held_bytes)
            g_ptr_array_add(changed, file->file.path);
    }
    return (changed->len == 0 || made_record(changed, unless_set(error))) && fine;
}

bool depot_close(struct depot *depot, GError **error)
{
    bool fine = !depot->plan->as_named || !depot->accepted || keep_or_remove(depot->plan, error);

    /* If this fails, closing the journal tries again and reports it. */
    if (depot->plan->tree)
        journal_remove_tree(depot->plan->target, depot->plan->tree, NULL);
    file_plan_free(depot->plan);
    g_ptr_array_unref(depot->filesystems);
    g_free(depot);
    return fine;
}

static const struct target *filesystem_at(struct depot *depot, const char *directory,
                                          GError **error)
{
    g_autofree char *nearest = path_nearest(directory, G_FILE_TEST_EXISTS);
    struct stat wanted;
    struct stat status;
    bool seen = stat(nearest, &wanted) == 0;

    FOR_EACH (struct target, filesystem, depot->filesystems)
        if (seen && fstat(filesystem->fd, &status) == 0 && status.st_dev == wanted.st_dev)
            return filesystem;

    struct target *opened = target_open(nearest, error);

    if (opened)
        g_ptr_array_add(depot->filesystems, opened);
    return opened;
}

const struct target *depot_holder(const struct depot *depot, const struct planned_file *file)
{
    if (!depot->plan->as_named)
        return depot->plan->target;
    return file->file.target ? file->file.target : file->filesystem;
}

/* Most files are in the directory of the one before. */
static bool open_filesystems(struct depot *depot, GError **error)
{
    g_autofree char *latest = NULL;
    const struct target *filesystem = NULL;

    FOR_EACH (struct planned_file, file, depot->plan->files) {
        if (depot_holder(depot, file))
            continue;

        char *directory = g_path_get_dirname(file->file.path);

        if (!text_equal(directory, latest))
            filesystem = filesystem_at(depot, directory, error);
        g_free(latest);
        latest = directory;
        if (!filesystem)
            return false;
        file->filesystem = filesystem;
    }
    return true;
}

/* A file that is written needs its holes filled too. */
static uint64_t growth_bytes(const struct planned_file *file)
{
    uint64_t taken = (uint64_t)file->file.status.st_blocks * 512;
    uint64_t wanted = plot_file_bytes(file->bytes);

    if (file->laid_bytes >= file->bytes || block_is_device(&file->file.status) ||
        !(file->written || planned_file_needs_layout(file)))
        return 0;
    return wanted - MIN(wanted, taken);
}

static bool check_room(const struct depot *depot, GError **error)
{
    g_autoptr(GHashTable) needs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    GHashTableIter each;
    void *holder;
    void *bytes;

    FOR_EACH (const struct planned_file, file, depot->plan->files) {
        holder = (void *)depot_holder(depot, file);

        uint64_t *sum = g_hash_table_lookup(needs, holder);

        if (!sum)
            g_hash_table_insert(needs, holder, sum = g_new0(uint64_t, 1));
        *sum += MIN(growth_bytes(file), UINT64_MAX - *sum);
    }
    g_hash_table_iter_init(&each, needs);
    while (g_hash_table_iter_next(&each, &holder, &bytes))
        if (!target_check_room(holder, *(uint64_t *)bytes, error))
            return false;
    return true;
}

static bool create_files(struct depot *depot, GError **error)
{
    struct file_plan *plan = depot->plan;

    FOR_EACH (struct planned_file, file, plan->files) {
        if (file->file.origin != ORIGIN_ABSENT)
            continue;
        if (!plan->as_named && !plan->tree &&
            !(plan->tree = journal_make_tree(plan->target, error)))
            return false;
        if (!file->file.path)
            file->file.path = g_strdup_printf("%s/%u", plan->tree, file_index + 1);
        if (!data_file_create(&file->file, error))
            return false;
    }
    return true;
}

static bool layout_failed(const struct planned_file *file, int cause, GError **error)
{
    return fail(error, "cannot lay out %s: %s", file->file.name, g_strerror(cause));
}

static bool write_through(const struct planned_file *file, int fd, char *buffer, GError **error)
{
    unsigned alignment = file_direct_alignment(fd);
    struct stamp stamp = {random_mix(clock_now_ns())};

    for (; stamp.place < file->bytes; stamp.place += CHUNK_BYTES) {
        size_t length = MIN(CHUNK_BYTES, file->bytes - stamp.place);

        if (stop_requested())
            return interrupted(error);
        /* Small files are quicker through the cache, with one flush for all. */
        if (stamp.place == 0 || length < CHUNK_BYTES)
            file_set_direct(fd, alignment && length == CHUNK_BYTES);
        data_fill(buffer, length, stamp);

        int64_t done = file_write_at(fd, buffer, length, stamp.place);

        if (done != (int64_t)length)
            return layout_failed(file, done < 0 ? (int)-done : ENOSPC, error);
    }
    return true;
}

/* A file that is being filled grows only as it is written, so no later run reads it unfinished. */
static bool lay_out_file(const struct planned_file *file, char *buffer, GError **error)
{
    int fd = data_file_open(&file->file, O_RDWR);
    bool fine = (fd >= 0 && ftruncate(fd, 0) == 0) || layout_failed(file, errno, error);

    if (fine && (file->reserve == RESERVE_BLOCKS || file->reserve == RESERVE_KEEP_SIZE))
        file_allocate(fd, file->bytes);
    if (fine && buffer)
        fine = write_through(file, fd, buffer, error);
    else if (fine && (file->reserve == RESERVE_BLOCKS || file->reserve == RESERVE_SIZE_ONLY))
        fine = ftruncate(fd, (off_t)file->bytes) == 0 || layout_failed(file, errno, error);
    if (fd >= 0)
        close(fd);
    return fine;
}

static bool flush_file(const struct planned_file *file, GError **error)
{
    int fd = data_file_open(&file->file, O_RDWR);
    bool fine = (fd >= 0 && fsync(fd) == 0) || layout_failed(file, errno, error);

    if (fd >= 0) {
        file_evict(fd);
        close(fd);
    }
    return fine;
}

/* One commit for many files is far quicker than one for each. Their own flushes report errors. */
static void write_back_together(const struct depot *depot)
{
    unsigned filled = 0;

    FOR_EACH (const struct planned_file, file, depot->plan->files)
        filled += planned_file_needs_layout(file) && file->fill;
    if (filled < MANY_FILES)
        return;
    if (!depot->plan->as_named)
        filesystem_sync(depot->plan->target->fd);
    FOR_EACH (const struct target, filesystem, depot->filesystems)
        filesystem_sync(filesystem->fd);
}

static bool lay_out_files(const struct depot *depot, GError **error)
{
    char *buffer = memory_map(CHUNK_BYTES);
    bool fine = buffer || refuse(error, "out of memory");

    FOR_EACH (const struct planned_file, file, depot->plan->files)
        if (fine && planned_file_needs_layout(file))
            fine = lay_out_file(file, file->fill ? buffer : NULL, error);
    if (fine)
        write_back_together(depot);
    FOR_EACH (struct planned_file, file, depot->plan->files) {
        if (fine && planned_file_needs_layout(file) && file->fill)
            fine = flush_file(file, error);
        file->laid_bytes = file->bytes;
    }
    memory_unmap(buffer, CHUNK_BYTES);
    return fine;
}

/* What is wrong with a stream's flags is better found before its files are filled. */
static bool try_opening(const struct depot *depot, const struct setup_plan *setup, GError **error)
{
    FOR_EACH (const struct phase_plan, phase, setup->phases) {
        FOR_EACH (const struct stream_plan, stream, phase->streams) {
            const struct holding *first =
                &g_array_index(file_plan_holdings(depot->plan, stream), struct holding, 0);
            int fd = first->file ? depot_open(depot, stream, first, error) : -1;

            if (first->file && fd < 0)
                return false;
            if (fd >= 0)
                close(fd);
        }
    }
    return true;
}

static bool can_record(const struct file_plan *plan, GError **error)
{
    FOR_EACH (const struct planned_file, file, plan->files) {
        if (plan->as_named && file->file.origin != ORIGIN_FOREIGN) {
            g_autofree char *directory = state_make_directory(error);

            return directory != NULL;
        }
    }
    return true;
}

bool depot_lay_out(struct depot *depot, const struct setup_plan *setup, GError **error)
{
    if (!file_plan_add(depot->plan, setup, error))
        return false;
    if (file_plan_is_on_target(depot->plan))
        return try_opening(depot, setup, error);
    depot->accepted = can_record(depot->plan, error) && open_filesystems(depot, error) &&
                      check_room(depot, error);
    return depot->accepted && create_files(depot, error) && try_opening(depot, setup, error) &&
           lay_out_files(depot, error);
}

bool depot_renew(const struct planned_file *file, GError **error)
{
    return lay_out_file(file, NULL, error) && flush_file(file, error);
}

static bool check_alignment(const struct stream_plan *stream, const struct holding *holding,
                            unsigned alignment, GError **error)
{
    if (!alignment)
        return refuse(error, "%s refuses direct I/O", holding->file->file.name);
    return stream_is_aligned(stream, holding->start, alignment) ||
           refuse(error, "direct I/O on %s needs sizes and offsets that are multiples of %u bytes",
                  holding->file->file.name, alignment);
}

int depot_open(const struct depot *depot, const struct stream_plan *stream,
               const struct holding *holding, GError **error)
{
    static const int through[] = {[THROUGH_DATA] = O_DSYNC, [THROUGH_ALL] = O_SYNC};
    const struct data_file *file = &holding->file->file;
    int flags = stream_writes(stream) ? O_RDWR | through[stream->syncing.through] : O_RDONLY;
    int fd = file_plan_is_on_target(depot->plan) ? target_open_again(depot->plan->target, flags)
                                                 : data_file_open(file, flags);
    bool fine = fd >= 0 || refuse(error, "cannot open %s: %s", file->name, g_strerror(errno));

    if (fine && stream->load.cache == CACHE_DIRECT)
        fine = check_alignment(stream, holding, file_direct_alignment(fd), error) &&
               (file_set_direct(fd, true) || refuse(error, "%s refuses direct I/O", file->name));
    if (fine) {
        file_keep_access_time(fd);
        return fd;
    }
    if (fd >= 0)
        close(fd);
    g_prefix_error(error, "job '%s': ", stream->name);
    return -1;
}
