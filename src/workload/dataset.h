/* What requests go to: scratch files in a directory, or the target itself. */
#pragma once

#include "engine/engine.h"
#include "guard/target.h"
#include "model/plan.h"
#include "workload/ledger.h"

enum {
    DATASET_MOST_FILES = 4
};

/* What the phases of a run need of their data. */
struct data_plan {
    uint64_t size_bytes;
    uint64_t least_bytes; /* with a time limit, filling may stop at this size or any double of it */
    uint64_t fill_limit_ns; /* 0 is none */
    uint64_t stride_bytes;  /* from one rank's stretch of a shared file to the next; else 0 */
    unsigned file_count;
    bool syncs; /* a timed flush or fsync must do all that it does for an ordinary file */
    bool verify;
};

struct dataset {
    const struct target *target;
    struct io_file files[DATASET_MOST_FILES];
    char *names[DATASET_MOST_FILES];
    struct ledger *ledgers[DATASET_MOST_FILES]; /* under --verify */
    unsigned file_count;
    uint64_t start_bytes; /* of this rank's stretch, in a file that ranks share */
    uint64_t file_bytes;  /* from there on */
    uint64_t run;         /* for stamps */
    uint64_t born_ns;
    char *tree;          /* where the files need names */
    uint64_t warm_bytes; /* of each file, known to be in the page cache */
    size_t latest_write_bytes;
    unsigned sequential_readers;
    char *path_within; /* the target, of the file that another rank will open; else NULL */
    bool changed;      /* since that rank last heard of it */
};

struct dataset *dataset_new(const struct target *target, const struct data_plan *plan,
                            uint64_t seed, GError **error);
/* Takes the descriptor of another rank's scratch file. */
struct dataset *dataset_of_another(const struct target *target, int fd);
void dataset_free(struct dataset *dataset);

/* Fills the files up to plan->size_bytes, and lowers that if the time limit came first. */
bool dataset_grow(struct dataset *dataset, struct data_plan *plan, GError **error);

/* For --verify: from now on, all is expected to be as it was filled. */
bool dataset_start_ledgers(struct dataset *dataset, GError **error);

/* Makes the next requests go the way that `cache` says, over `file_bytes` of each file. */
bool dataset_set_cache(struct dataset *dataset, enum cache_mode cache, uint64_t file_bytes,
                       bool random, GError **error);
bool dataset_map(struct dataset *dataset, GError **error);
/* Sends what was written to the medium. */
bool dataset_flush(const struct dataset *dataset, GError **error);
/* The same, and whatever else the file system has put off. */
bool dataset_settle(const struct dataset *dataset, GError **error);

/* Reads back from the device all that was written since the fill, and checks it. */
bool dataset_verify(struct dataset *dataset, GError **error);
bool dataset_check_read(const struct dataset *dataset, const struct request *request,
                        GError **error);

static inline bool dataset_is_scratch(const struct dataset *dataset)
{
    return dataset->target->kind == TARGET_DIRECTORY;
}
