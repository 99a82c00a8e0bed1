/* Where `ioverdict fio` puts its output and its logs. Neither may replace anything of value. */
#pragma once

#include "report/fio/log.h"

/* The files that a run reads or measures. */
struct fio_kept;

struct fio_kept *fio_kept_new(const GPtrArray *clones);
void fio_kept_free(struct fio_kept *kept);

/* Refuses a path that cannot be written, or that holds a device, a job or data. */
bool fio_output_check(const struct fio_kept *kept, const char *path, GError **error);
/* Both check again. A NULL `path` is standard output. */
bool fio_output_write(const struct fio_kept *kept, const char *path, const char *text,
                      GError **error);
bool fio_output_write_log(const struct fio_kept *kept, const struct fio_sheet *sheet,
                          const struct fio_log_file *file, GError **error);

typedef struct fio_kept fio_kept_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fio_kept_t, fio_kept_free)
