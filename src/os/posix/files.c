#include "os/filesystem.h"

#include <fcntl.h>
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
