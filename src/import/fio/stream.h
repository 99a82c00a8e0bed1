/* One clone of a fio job, as a stream. */
#pragma once

#include "import/fio/script.h"

/* Refuses options that contradict each other, or that we cannot honour together. */
bool fio_check_job(struct fio_script *script, const struct fio_job *job, GError **error);
/* `number` counts the clones of all jobs, from 1; `nth` those of this one, from 0. */
struct stream_plan *fio_stream_for(const struct fio_job *job, const struct fio_world *world,
                                   unsigned number, unsigned nth);
/* How many files each clone of it names. */
uint64_t fio_file_count(const struct fio_job *job);
/* What their names take, at most. */
double fio_name_bytes(const struct fio_job *job);
/* With $jobname, $jobnum and $filenum filled in. */
char *fio_format_name(const char *format, const char *job_name, unsigned nth, uint64_t file);
