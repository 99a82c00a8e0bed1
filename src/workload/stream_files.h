/* The files of one stream, open with its flags, and mapped if its engine wants that. */
#pragma once

#include "engine/engine.h"
#include "workload/depot.h"

struct stream_files {
    const struct stream_plan *plan;
    const GArray *holdings;
    struct io_file *of;
    unsigned count; /* so far opened */
};

/* They are to be closed even if this fails. */
bool stream_files_open(struct stream_files *files, const struct depot *depot,
                       const struct stream_plan *plan, GError **error);
void stream_files_close(struct stream_files *files);

bool stream_files_flush(const struct stream_files *files, GError **error);
/* Drops them from the page cache. */
void stream_files_evict(const struct stream_files *files);
uint64_t stream_files_cached_pages(const struct stream_files *files);

static inline const struct holding *stream_files_holding(const struct stream_files *files,
                                                         unsigned index)
{
    return &g_array_index(files->holdings, struct holding, index);
}
