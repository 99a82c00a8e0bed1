#include "guard/target.h"

#include "base/list.h"
#include "base/text.h"
#include "base/units.h"
#include "guard/hold.h"
#include "guard/signature.h"
#include "os/claim.h"
#include "os/machine.h"
#include "os/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool same_object(const struct stat *a, const struct stat *b)
{
    if (block_is_device(a) && block_is_device(b))
        return a->st_rdev == b->st_rdev;
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

int open_same(const char *path, int flags, const struct stat *checked)
{
    /* Should it have become a FIFO, O_NONBLOCK keeps the open from hanging. */
    int fd = open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK);
    struct stat status;

    if (fd < 0)
        return -1;
    if (fstat(fd, &status) != 0 || !same_object(&status, checked)) {
        close(fd);
        errno = ESTALE;
        return -1;
    }
    /* FreeBSD's disks may refuse this, and take no notice of the flag either. */
    (void)fcntl(fd, F_SETFL, flags);
    return fd;
}

static bool find(struct target *target, struct stat *status, GError **error)
{
    target->path = realpath(target->name, NULL);
    if (!target->path || stat(target->path, status) != 0)
        return refuse(error, "%s: %s", target->name, g_strerror(errno));
    target->kind = S_ISDIR(status->st_mode)   ? TARGET_DIRECTORY
                   : S_ISREG(status->st_mode) ? TARGET_FILE
                                              : TARGET_DEVICE;
    return target->kind != TARGET_DEVICE || block_is_device(status) ||
           refuse(error, "%s is not a directory, a regular file or a block device", target->name);
}

static bool open_for_reading(struct target *target, const struct stat *status, GError **error)
{
    target->fd = open_same(target->path, O_RDONLY, status);
    if (target->fd < 0)
        return refuse(error, "cannot open %s: %s", target->name, g_strerror(errno));

    off_t end = target->kind == TARGET_DIRECTORY ? 0 : lseek(target->fd, 0, SEEK_END);

    target->size_bytes = end > 0 ? (uint64_t)end : 0;
    return true;
}

static struct target *target_new(const char *name, bool reads, GError **error)
{
    g_autoptr(target_t) target = g_new0(struct target, 1);
    struct stat status = {0};

    target->name = g_strdup(name);
    target->fd = -1;
    target->held = g_array_new(false, false, sizeof(int));
    if (!find(target, &status, error) || (reads && !open_for_reading(target, &status, error)))
        return NULL;
    if (!reads)
        target->fd = block_open_to_look(target->path, target->kind == TARGET_DEVICE);
    if (target->kind != TARGET_DEVICE)
        target->mount = mount_of(target->fd);
    target->stack = block_stack_of(target->fd);
    return g_steal_pointer(&target);
}

struct target *target_open(const char *name, GError **error)
{
    return target_new(name, true, error);
}

struct target *target_locate(const char *name, GError **error)
{
    return target_new(name, false, error);
}

void target_let_go(struct target *target)
{
    if (target->fd >= 0)
        close(target->fd);
    target->fd = -1;
    hold_release(target->held);
}

void target_free(struct target *target)
{
    target_let_go(target);
    g_array_unref(target->held);
    g_clear_pointer(&target->stack, block_stack_free);
    mount_clear(&target->mount);
    g_free(target->name);
    free(target->path);
    g_free(target);
}

bool target_is(const struct target *target, const char *path)
{
    struct stat ours;
    struct stat theirs;

    return fstat(target->fd, &ours) == 0 && stat(path, &theirs) == 0 && same_object(&ours, &theirs);
}

bool target_is_named_in(const struct target *target, const GPtrArray *paths)
{
    FOR_EACH (const char, path, paths)
        if (target_is(target, path))
            return true;
    return false;
}

static bool reopen_for_writing(struct target *target, GError **error)
{
    struct stat status;

    if (fstat(target->fd, &status) != 0)
        return refuse(error, "%s", g_strerror(errno));

    int fd =
        open_same(target->path, O_RDWR | (target->kind == TARGET_DEVICE ? O_EXCL : 0), &status);

    if (fd < 0 && errno == EBUSY) {
        g_autofree char *user = claim_describe_user(status.st_rdev);

        return refuse(error, "%s", user);
    }
    if (fd < 0)
        return refuse(error, "%s", g_strerror(errno));
    /* Signatures are read through the page cache, which may be older than the disk. */
    file_evict(fd);
    if (!claim_exclusively(fd, target->held, error) || !signature_check(fd, target->name, error)) {
        close(fd);
        return false;
    }
    close(target->fd);
    target->fd = fd;
    return true;
}

bool target_allow_overwrite(struct target *target, const GPtrArray *destroy_data, GError **error)
{
    g_autofree char *quoted = text_shell_word(target->name);

    if (target->overwritable)
        return true;
    if (target->kind == TARGET_DEVICE && !platform_require_linux("writing to a device", error))
        return false;
    if (!target_is_named_in(target, destroy_data))
        return refuse(error,
                      "this workload writes, and would destroy what %s holds. Give a "
                      "directory instead, or allow it with --destroy-data %s",
                      target->name, quoted);
    target->overwritable = reopen_for_writing(target, error);
    if (!target->overwritable)
        g_prefix_error(error, "will not write to %s: ", target->name);
    return target->overwritable;
}

int target_open_again(const struct target *target, int flags)
{
    struct stat status;

    if ((flags & O_ACCMODE) != O_RDONLY && !target->overwritable) {
        errno = EPERM;
        return -1;
    }
    return fstat(target->fd, &status) == 0 ? open_same(target->path, flags, &status) : -1;
}

uint64_t target_free_bytes(const struct target *target)
{
    uint64_t bytes = UINT64_MAX;
    struct statvfs space;

    if (fstatvfs(target->fd, &space) == 0 && space.f_blocks > 0)
        bytes = (uint64_t)space.f_bavail * space.f_frsize;
    if (mount_is_memory(&target->mount)) {
        uint64_t memory = memory_available_bytes() / 4 * 3;

        bytes = MIN(bytes, memory);
    }
    return bytes;
}

bool target_check_room(const struct target *target, uint64_t bytes, GError **error)
{
    uint64_t free_bytes = target_free_bytes(target);

    return bytes <= free_bytes ||
           refuse(error, "%s has %s of free space, and this needs %s", target->name,
                  format_size(free_bytes).text, format_size(bytes).text);
}
