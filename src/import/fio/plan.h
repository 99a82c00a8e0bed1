/* From fio's jobs to phases: one for the jobs up to each stonewall. */
#pragma once

#include "import/fio/script.h"

/* One of a job's numjobs, and where its figures will be found. */
struct fio_clone {
    const struct fio_job *job;
    const struct phase_plan *phase;
    const struct stream_plan *stream;
    unsigned number; /* among the clones of all jobs, from 1 */
    unsigned nth;    /* of its job, from 0 */
    unsigned group;  /* in the output, from 0 */
};

/*
 * Adds the phases, and returns a list of struct fio_clone that lives no longer than `script` and
 * `setup` do. With `files_as_named`, each phase runs once and each clone keeps its own figures.
 */
GPtrArray *fio_plan(struct fio_script *script, const struct fio_world *world,
                    struct setup_plan *setup, GError **error);
