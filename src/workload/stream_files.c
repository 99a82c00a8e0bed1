#include "workload/stream_files.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static uint64_t end_of(const struct holding *holding)
{
    return holding->file->base + holding->start + holding->bytes;
}

static bool map_file(const struct stream_files *files, struct io_file *file, GError **error)
{
    const struct stream_plan *plan = files->plan;
    size_t bytes = end_of(stream_files_holding(files, file->number));
    void *mapping = mmap(NULL, bytes, PROT_READ | (stream_writes(plan) ? PROT_WRITE : 0),
                         MAP_SHARED, file->fd, 0);

    if (mapping == MAP_FAILED)
        return refuse(error, "cannot map %s: %s", file->name, g_strerror(errno));
    file->mapping = mapping;
    if (!plan->gives_no_advice)
        madvise(mapping, bytes, stream_is_random(plan) ? MADV_RANDOM : MADV_SEQUENTIAL);
    return true;
}

bool stream_files_open(struct stream_files *files, const struct depot *depot,
                       const struct stream_plan *plan, GError **error)
{
    const GArray *holdings = file_plan_holdings(depot->plan, plan);
    bool maps = engine_find(plan->load.engine, NULL)->maps;

    *files = (struct stream_files){plan, holdings, g_new(struct io_file, holdings->len)};
    while (files->count < holdings->len) {
        const struct holding *holding = stream_files_holding(files, files->count);
        struct io_file *file = &files->of[files->count];

        *file = (struct io_file){
            .fd = -1, .number = files->count++, .syncs_data_only = plan->syncing.data_only};
        if (!holding->file)
            continue;
        file->name = holding->file->file.name;
        file->fd = depot_open(depot, plan, holding, error);
        if (file->fd < 0 || (maps && !map_file(files, file, error)))
            return false;
        if (!plan->gives_no_advice)
            file_advise(file->fd, stream_is_random(plan));
    }
    return true;
}

void stream_files_evict(const struct stream_files *files)
{
    for (unsigned i = 0; i < files->count; i++) {
        const struct io_file *file = &files->of[i];

        /* Mapped pages cannot be evicted. */
        if (file->mapping)
            madvise(file->mapping, end_of(stream_files_holding(files, i)), MADV_DONTNEED);
        if (file->fd >= 0)
            file_evict(file->fd);
    }
}

uint64_t stream_files_cached_pages(const struct stream_files *files)
{
    uint64_t pages = 0;

    for (unsigned i = 0; i < files->count; i++)
        pages += file_cached_pages(files->of[i].fd);
    return pages;
}

bool stream_files_flush(const struct stream_files *files, GError **error)
{
    for (unsigned i = 0; i < files->count && stream_writes(files->plan); i++)
        if (files->of[i].fd >= 0 && fsync(files->of[i].fd) != 0)
            return fail(error, "%s: writing back failed: %s", files->of[i].name, g_strerror(errno));
    return true;
}

void stream_files_close(struct stream_files *files)
{
    for (unsigned i = 0; i < files->count; i++) {
        if (files->of[i].mapping)
            munmap(files->of[i].mapping, end_of(stream_files_holding(files, i)));
        if (files->of[i].fd >= 0)
            close(files->of[i].fd);
    }
    g_free(files->of);
}
