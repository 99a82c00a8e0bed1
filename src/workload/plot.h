/* The directories in which a workload grows a tree of files: is there room, and the trees. */
#pragma once

#include "guard/target.h"
#include "model/plan.h"

/* What a file takes on a usual file system: whole blocks, an inode and a name. */
static inline uint64_t plot_file_bytes(uint64_t size_bytes)
{
    const uint64_t block_bytes = 4 * KIB;
    const uint64_t entry_bytes = 320;

    return (size_bytes + block_bytes - 1) / block_bytes * block_bytes + entry_bytes;
}

/* Refuses unless each of the phase's plots is a directory with the space and inodes for it. */
bool plots_check(const struct phase_plan *phase, const struct target *target, GError **error);

/* A private directory under the undo journal. */
struct tree {
    const struct target *parent;
    struct target *opened; /* the parent, if that is not the set-up's target */
    char *path;
    int fd;
    uint64_t filesystem;
};

/* In `directory`, or if that is NULL in `target`. */
struct tree *tree_new(const struct target *target, const char *directory, GError **error);
/* Removes it with all that it holds, and unless a signal has come writes that back. */
void tree_free(struct tree *tree);
/* The error for a call that failed on `name` in it, with errno. Always false. */
bool tree_failed(const struct tree *tree, const char *action, const char *name, GError **error);

typedef struct tree tree_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tree_t, tree_free)
