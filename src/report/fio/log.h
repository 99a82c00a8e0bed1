/* fio's logs of bandwidth, IOPS and latency. */
#pragma once

#include "report/fio/sheet.h"

/* Of a request's latency. */
enum fio_span {
    FIO_SPAN_WHOLE,
    FIO_SPAN_SUBMISSION,
    FIO_SPAN_COMPLETION,
};

/* One clone's lines for one file. */
struct fio_log_file {
    char *path;
    const struct fio_clone *clone;
    enum fio_log log;
    enum fio_span span;
    bool appends;
};

/* All that the clones ask for, as a list of struct fio_log_file. */
GPtrArray *fio_log_files(const GPtrArray *clones);
/* The next of the file's lines, from `*cursor` on, which starts at 0; NULL after the last. */
char *fio_log_lines(const struct fio_sheet *sheet, const struct fio_log_file *file, guint *cursor);
