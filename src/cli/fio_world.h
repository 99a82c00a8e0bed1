/* What a fio job may know of this machine. */
#pragma once

#include "import/fio/script.h"

/* Each file is read once and kept: all set-ups must see the same, and it may be a pipe. */
struct fio_world fio_world_here(char **environment);
/* The paths of the files read so far. */
const GPtrArray *fio_files_read(void);
/* Prints each notice once, however often its job is read. */
void fio_tell_notices(const struct fio_script *script);
