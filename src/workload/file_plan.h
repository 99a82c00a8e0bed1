/* The files that a target's streams need, and the part of each that a stream uses. */
#pragma once

#include "guard/data_file.h"
#include "model/stream_plan.h"

/* Of the data, where nobody has given a size. */
#define USUAL_SIZE GIB

struct planned_file {
    struct data_file file;           /* not looked at if the file is a stretch of the target */
    uint64_t base;                   /* of that stretch */
    uint64_t held_bytes;             /* its size before this run */
    uint64_t bytes;                  /* that the streams need */
    uint64_t seen_bytes;             /* its size once it is laid out, which may be less */
    uint64_t laid_bytes;             /* what `bytes` was when it was last laid out */
    uint64_t whole_bytes;            /* for a scratch file: what a stream has taken its share of */
    const struct target *filesystem; /* a directory on that of a named file of ours */
    enum reserve reserve;
    bool fill;
    bool unlink;
    bool written;
    unsigned first_phase;
    bool fresh; /* its first phase only writes, and so finds it empty */
};

/* What one stream has of one file. */
struct holding {
    struct planned_file *file;
    uint64_t start;
    uint64_t bytes;
};

struct file_plan {
    const struct target *target;
    const GPtrArray *destroy_data;
    GHashTable *permits; /* each of those as a list of one, by resolved path */
    bool as_named;
    char *tree;            /* for scratch files */
    GPtrArray *objections; /* if set, it opens nothing, and lists what it would refuse */
    struct made *made;
    GPtrArray *files;
    GHashTable *by_path;
    GHashTable *directories; /* resolved */
    GHashTable *holdings;    /* a GArray for each stream */
};

struct file_plan *file_plan_new(const struct target *target, const GPtrArray *destroy_data,
                                bool as_named);
void file_plan_free(struct file_plan *plan);
/* Does nothing for a set-up that it has. Writes nothing. */
bool file_plan_add(struct file_plan *plan, const struct setup_plan *setup, GError **error);

/* Whether the streams' paths stand for stretches of the target, which is a file or device. */
static inline bool file_plan_is_on_target(const struct file_plan *plan)
{
    return !plan->as_named && plan->target->kind != TARGET_DIRECTORY;
}

static inline GArray *file_plan_holdings(const struct file_plan *plan,
                                         const struct stream_plan *stream)
{
    return g_hash_table_lookup(plan->holdings, stream);
}

static inline bool planned_file_needs_layout(const struct planned_file *file)
{
    return file->file.origin != ORIGIN_FOREIGN &&
           file->bytes > MAX(file->held_bytes, file->laid_bytes);
}

/* What a set-up's streams take in a directory of scratch files. */
uint64_t scratch_bytes_of(const struct setup_plan *setup);
/* The shortest that covers both. An empty one lies nowhere. */
struct holding stretch_over_both(struct holding a, struct holding b);
/* Where they write on a file or device: from the first byte to the end of the last. */
struct holding stretch_written_by(const struct setup_plan *setup);
/* Adds a line for what is to be made, and for each thing that is to be overwritten. */
void file_plan_describe(const struct file_plan *plan, GPtrArray *lines);

typedef struct file_plan file_plan_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(file_plan_t, file_plan_free)
