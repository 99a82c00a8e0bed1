#include "os/filesystem.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

void mount_clear(struct mount *mount)
{
    g_free(mount->type);
    g_free(mount->point);
    g_free(mount->options);
    g_free(mount->upper_directory);
    *mount = (struct mount){0};
}

bool mount_is_memory(const struct mount *mount)
{
    static const char *const types[] = {"tmpfs", "ramfs", "rootfs", "devtmpfs", NULL};

    return mount->type && g_strv_contains(types, mount->type);
}

void file_advise_random(int fd, bool random)
{
    posix_fadvise(fd, 0, 0, random ? POSIX_FADV_RANDOM : POSIX_FADV_NORMAL);
}

void file_advise(int fd, bool random)
{
    posix_fadvise(fd, 0, 0, random ? POSIX_FADV_RANDOM : POSIX_FADV_SEQUENTIAL);
}

int file_open_unlinked(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, ".ioverdict-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);

    if (fd >= 0)
        unlink(path);
    return fd;
}

/* Programs use either kind of lock; QEMU takes the second on its images. */
bool file_lock(int fd, int command, GError **error)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};

    if ((flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
        (fcntl(fd, command, &whole) != 0 && (errno == EAGAIN || errno == EACCES)))
        return refuse(error, "it is in use: another program holds a lock on it");
    return true;
}
