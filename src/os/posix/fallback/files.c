#include "os/block.h"
#include "os/filesystem.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int file_open_unnamed(const char *directory)
{
    return file_open_unlinked(directory);
}

/* posix_fallocate may write every block, which would double the work. */
void file_reserve(int fd, uint64_t offset, uint64_t length)
{
    (void)fd;
    (void)offset;
    (void)length;
}

void file_allocate(int fd, uint64_t length)
{
    file_reserve(fd, 0, length);
}

/* POSIX lacks the flag, and most systems have it. A character device has no cache to go past. */
bool file_set_direct(int fd, bool direct)
{
    struct stat status;

    if (fstat(fd, &status) == 0 && S_ISCHR(status.st_mode))
        return true;
#ifdef O_DIRECT
    return fcntl(fd, F_SETFL, (fcntl(fd, F_GETFL) & ~O_DIRECT) | (direct ? O_DIRECT : 0)) == 0;
#else
    return !direct;
#endif
}

void file_keep_access_time(int fd)
{
    (void)fd;
}

int file_open_again(int fd)
{
    (void)fd;
    return -1;
}

/* Systems differ in which of the two calls really drops pages. */
void file_evict(int fd)
{
    struct stat status;
    size_t bytes = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    void *mapping = mmap(NULL, bytes, PROT_READ, MAP_SHARED, fd, 0);

    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    if (mapping == MAP_FAILED)
        return;
    msync(mapping, bytes, MS_INVALIDATE);
    munmap(mapping, bytes);
}

uint64_t file_cached_pages(int fd)
{
    (void)fd;
    return 0;
}

const bool filesystem_sync_waits = false;

bool filesystem_sync(int fd)
{
    sync();
    /* That may only have begun the work. Some file systems cannot flush a directory. */
    return fsync(fd) == 0 || errno == EINVAL || errno == EBADF;
}

int64_t file_read_at(int fd, void *buffer, size_t length, uint64_t offset)
{
    ssize_t done = pread(fd, buffer, length, (off_t)offset);

    return done < 0 ? -errno : done;
}

int64_t file_write_at(int fd, const void *buffer, size_t length, uint64_t offset)
{
    ssize_t done = pwrite(fd, buffer, length, (off_t)offset);

    return done < 0 ? -errno : done;
}

bool file_can_trim(int fd)
{
    (void)fd;
    return false;
}

int64_t file_trim(int fd, size_t length, uint64_t offset)
{
    (void)fd;
    (void)length;
    (void)offset;
    return -EOPNOTSUPP;
}

int block_open_to_look(const char *path, bool is_device)
{
    (void)is_device;
    return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* A device is its node. */
const char *block_name(const char *device)
{
    return device + strlen("/dev/");
}

int block_open(const char *device, int flags)
{
    return open(device, flags | O_NOCTTY | O_CLOEXEC);
}
