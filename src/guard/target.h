/* Opens a target. The only place that decides whether existing data may be written. */
#pragma once

#include "os/block.h"
#include "os/filesystem.h"

#include <sys/stat.h>

enum target_kind {
    TARGET_DIRECTORY,
    TARGET_FILE,
    TARGET_DEVICE,
};

struct target {
    char *name; /* as the user gave it */
    char *path; /* resolved */
    enum target_kind kind;
    int fd;
    uint64_t size_bytes; /* of a file or device */
    bool overwritable;   /* a file or device that passed every check, and is open for writing */
    struct mount mount;  /* empty for a device */
    struct block_stack *stack;
    GArray *held; /* of int: devices underneath, kept from other users */
};

/* Opens it for reading only. */
struct target *target_open(const char *name, GError **error);
/* Finds its devices only, which needs no right to read it. */
struct target *target_locate(const char *name, GError **error);
void target_free(struct target *target);
/* Closes it, and keeps what is known of it: for a device that the kernel no longer has. */
void target_let_go(struct target *target);

/* Whether `path` is this very file or device, under any name. */
bool target_is(const struct target *target, const char *path);
bool target_is_named_in(const struct target *target, const GPtrArray *paths);

/*
 * Reopens a file or device for writing and holds it exclusively. Refuses unless `destroy_data`
 * names it, nothing else uses it, and it holds no signature.
 */
bool target_allow_overwrite(struct target *target, const GPtrArray *destroy_data, GError **error);

/* With flags of its own. It writes only to what may be overwritten. -1 and errno. */
int target_open_again(const struct target *target, int flags);

bool same_object(const struct stat *a, const struct stat *b);
/* Opens the path, provided that it is still the object that was checked. -1 and errno. */
int open_same(const char *path, int flags, const struct stat *checked);

/* What an ordinary user may still put into a directory; UINT64_MAX if it does not say. */
uint64_t target_free_bytes(const struct target *target);
bool target_check_room(const struct target *target, uint64_t bytes, GError **error);

typedef struct target target_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(target_t, target_free)
