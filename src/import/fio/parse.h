/* What the readers of flags and of job files share: sections, and the options given in them. */
#pragma once

#include "import/fio/options.h"

struct fio_parse {
    const struct fio_world *world;
    struct fio_script *script;
    struct fio_settings globals;
    struct fio_job *job; /* NULL in a global section */
    bool inherits_files; /* the job has its global filename=, and none of its own yet */
    bool starts_file;    /* the next job is the first of a further job file */
    size_t bytes_read;
};

/* Starts a job, or a global section. */
bool fio_begin_section(struct fio_parse *parse, const char *name, const char *place,
                       GError **error);
/* `place` is "FILE:LINE: ", or "--" for a flag. `value` is NULL where none is given. */
bool fio_assign(struct fio_parse *parse, const struct fio_option *option, const char *value,
                const char *place, GError **error);

/* Reads the job options among `words`, and adds the names of job files to `paths`. */
bool fio_read_flags(struct fio_parse *parse, char *const *words, GPtrArray *paths, GError **error);
bool fio_read_job_file(struct fio_parse *parse, const char *path, GError **error);

static inline bool fio_is_global(const char *section)
{
    return g_str_has_prefix(section, "global");
}
