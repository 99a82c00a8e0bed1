#include "workload/plot.h"

#include "base/list.h"
#include "guard/journal.h"
#include "os/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static uint64_t filesystem_at(const char *path)
{
    struct stat status = {0};

    stat(path, &status);
    return status.st_dev;
}

static struct target *open_directory(const char *path, GError **error)
{
    g_autoptr(target_t) target = target_open(path, error);

    if (!target)
        return NULL;
    if (target->kind == TARGET_DIRECTORY && access(target->path, W_OK) == 0)
        return g_steal_pointer(&target);
    error_set(error, STATUS_REFUSED, "cannot make a file in %s: %s", path,
              g_strerror(target->kind == TARGET_DIRECTORY ? errno : ENOTDIR));
    return NULL;
}

/* A file system without a fixed number of inodes says that it has none at all. */
static bool check_inodes(const struct target *place, uint64_t files, GError **error)
{
    struct statvfs space;

    return fstatvfs(place->fd, &space) != 0 || space.f_files == 0 || files <= space.f_favail ||
           refuse(error, "%s has inodes for %" PRIu64 " more files, and this needs %" PRIu64,
                  place->name, (uint64_t)space.f_favail, files);
}

/* Plots on one file system add up. */
static bool check_place(const struct phase_plan *phase, const struct target *target,
                        const struct target *place, GError **error)
{
    uint64_t filesystem = filesystem_at(place->path);
    uint64_t bytes = 0;
    uint64_t files = 0;

    FOR_EACH (const struct plot, plot, phase->plots) {
        if (filesystem_at(plot->directory ? plot->directory : target->path) == filesystem) {
            bytes += plot->room_bytes;
            files += plot->files;
        }
    }
    return target_check_room(place, bytes, error) && check_inodes(place, files, error);
}

bool plots_check(const struct phase_plan *phase, const struct target *target, GError **error)
{
    FOR_EACH (const struct plot, plot, phase->plots) {
        g_autoptr(target_t) own = plot->directory ? open_directory(plot->directory, error) : NULL;

        if ((plot->directory && !own) || !check_place(phase, target, own ? own : target, error))
            return false;
    }
    return true;
}

struct tree *tree_new(const struct target *target, const char *directory, GError **error)
{
    g_autoptr(tree_t) tree = g_new0(struct tree, 1);

    tree->fd = -1;
    tree->parent = directory ? tree->opened = open_directory(directory, error) : target;
    if (!tree->parent || !(tree->path = journal_make_tree(tree->parent, error)))
        return NULL;

    g_autofree char *name = g_path_get_basename(tree->path);

    tree->filesystem = filesystem_at(tree->path);
    tree->fd = openat(tree->parent->fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return tree->fd >= 0 || tree_failed(tree, "open", ".", error) ? g_steal_pointer(&tree) : NULL;
}

void tree_free(struct tree *tree)
{
    if (tree->fd >= 0)
        close(tree->fd);
    /* If this fails, closing the journal tries again and reports it. */
    if (tree->path && journal_remove_tree(tree->parent, tree->path, NULL) && !stop_requested())
        filesystem_sync(tree->parent->fd);
    g_clear_pointer(&tree->opened, target_free);
    g_free(tree->path);
    g_free(tree);
}

bool tree_failed(const struct tree *tree, const char *action, const char *name, GError **error)
{
    return fail(error, "%s: cannot %s scratch file '%s': %s", tree->parent->name, action, name,
                g_strerror(errno));
}
