/*
 * fio's command line and job files. Nothing in them is ever run, and all that they need from
 * outside comes through struct fio_world.
 */
#pragma once

#include "import/fio/settings.h"

/* We answer as the release whose options and output we follow. */
#define FIO_VERSION "fio-3.41-ioverdict-" IOVERDICT_VERSION

struct fio_world {
    /* Hands over a job file or one that it includes. */
    GString *(*load)(const char *path, GError **error);
    bool (*is_device)(const char *path);
    char **environment;
    uint64_t page_bytes;
    uint64_t memory_bytes;
    unsigned cpus;
    /* "option=value", laid over every job; ends in NULL. May be NULL. */
    const char *const *overrides;
};

/* The flags that are no job's options. */
enum fio_flag {
    FIO_FLAG_SECTION,
    FIO_FLAG_READONLY,
    FIO_FLAG_OUTPUT,
    FIO_FLAG_OUTPUT_FORMAT,
    FIO_FLAG_MINIMAL,
    FIO_FLAG_APPEND_TERSE,
    FIO_FLAG_TERSE_VERSION,
    FIO_FLAG_PARSE_ONLY,
    FIO_FLAG_VERSION,
    FIO_FLAG_HELP,
    FIO_FLAG_CMDHELP,
    FIO_FLAG_ENGHELP,
    /* The rest are ours, and not fio's. */
    FIO_FLAG_DESTROY_DATA,
    FIO_FLAG_DRY_RUN,
    FIO_FLAG_JSON,
    FIO_FLAG_SAVE,
    FIO_FLAG_COUNT,
};

enum fio_format {
    FIO_FORMAT_NORMAL = 1 << 0,
    FIO_FORMAT_TERSE = 1 << 1,
    FIO_FORMAT_JSON = 1 << 2,
    FIO_FORMAT_BINS = 1 << 3, /* what json+ adds */
};

/* A section of a job file, or the flags from one --name to the next. */
struct fio_job {
    const char *section;
    const char *place; /* where it begins */
    json_t *given;     /* its own options, as they were written */
    struct fio_settings settings;
};

struct fio_script {
    GPtrArray *flags[FIO_FLAG_COUNT]; /* each flag's values, in order */
    unsigned formats;
    unsigned terse_version;
    GPtrArray *jobs;
    json_t *globals;    /* as they were written */
    GPtrArray *sources; /* the paths of the files that were read */
    GPtrArray *notices; /* what was passed over, or is done another way */
    GPtrArray *owned;   /* the memory that the settings point to */
};

/* `words` is the command line after the program's name. With --help and the like it has no jobs. */
struct fio_script *fio_script_read(char *const *words, const struct fio_world *world,
                                   GError **error);
void fio_script_free(struct fio_script *script);

/* The last value given, or NULL. */
const char *fio_flag(const struct fio_script *script, enum fio_flag flag);
void fio_notice(struct fio_script *script, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Frees `memory` along with the script, and returns it. */
void *fio_own(struct fio_script *script, void *memory);

static inline const char *fio_job_name(const struct fio_job *job)
{
    return job->settings.name ? job->settings.name : job->section;
}

typedef struct fio_script fio_script_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fio_script_t, fio_script_free)
