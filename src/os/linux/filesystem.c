#include "os/filesystem.h"

#include "base/text.h"
#include "os/block.h"
#include "os/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_cachestat
#define SYS_cachestat 451
#endif

static char *option_value(const char *options, const char *key)
{
    const char *at = strstr(options, key);

    if (!at)
        return NULL;
    at += strlen(key);

    g_autofree char *escaped = g_strndup(at, strcspn(at, ","));

    return g_strcompress(escaped);
}

/* "ID PARENT DEVICE ROOT POINT OPTIONS [TAGS...] - TYPE SOURCE SUPER-OPTIONS" */
static struct mount parse_mount(const char *line)
{
    const char *dash = strstr(line, " - ");
    g_auto(GStrv) fields = g_strsplit(line, " ", 7);
    /* Each file system prints its own options, and some leave spaces in them. */
    g_auto(GStrv) super = g_strsplit(dash ? dash + strlen(" - ") : "", " ", 3);

    if (g_strv_length(fields) < 7 || g_strv_length(super) < 3)
        return (struct mount){0};
    /* After an error the file system goes read-only, while its mounts still say rw. */
    if (g_str_has_prefix(super[2], "ro") && g_str_has_prefix(fields[5], "rw"))
        fields[5][1] = 'o';
    return (struct mount){
        .type = g_strdup(super[0]),
        .point = g_strcompress(fields[4]),
        .options = g_strconcat(fields[5], strchr(super[2], ','), NULL),
        .upper_directory = option_value(super[2], ",upperdir="),
    };
}

struct mount mount_of(int fd)
{
    g_autofree char *name = g_strdup_printf("%d", fd);
    g_autofree char *about = sysfs_text("/proc/self/fdinfo", name);
    g_autofree char *prefix = g_strdup_printf("%.0f ", sysfs_field(about, "mnt_id:"));
    g_autofree char *table = sysfs_text("/proc/self", "mountinfo");
    g_auto(GStrv) lines = g_strsplit(table ? table : "", "\n", -1);

    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, prefix))
            return parse_mount(*line);
    return (struct mount){0};
}

int file_open_unnamed(const char *directory)
{
    int fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

    return fd >= 0 || (errno != EOPNOTSUPP && errno != EISDIR) ? fd : file_open_unlinked(directory);
}

static bool is_btrfs(int fd, struct statfs *about)
{
    return fstatfs(fd, about) == 0 && about->f_type == BTRFS_SUPER_MAGIC;
}

void file_reserve(int fd, uint64_t offset, uint64_t length)
{
    struct statfs about;

    /* btrfs would stop compressing the file, which is not how it treats others. */
    if (!is_btrfs(fd, &about))
        (void)fallocate(fd, 0, (off_t)offset, (off_t)length);
}

void file_allocate(int fd, uint64_t length)
{
    (void)fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)length);
}

bool file_set_direct(int fd, bool direct)
{
    return fcntl(fd, F_SETFL, (fcntl(fd, F_GETFL) & ~O_DIRECT) | (direct ? O_DIRECT : 0)) == 0;
}

void file_keep_access_time(int fd)
{
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NOATIME);
}

int file_open_again(int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

    return open(path, (fcntl(fd, F_GETFL) & (O_ACCMODE | O_NOATIME)) | O_CLOEXEC);
}

static unsigned sector_bytes_under(int fd)
{
    g_autoptr(block_stack_t) stack = block_stack_of(fd);
    g_autofree char *disk = stack->tops->len ? block_whole_disk(stack->tops->pdata[0]) : NULL;
    double bytes = disk ? sysfs_number(disk, "queue/logical_block_size") : NAN;

    return bytes > 0 ? (unsigned)bytes : 512;
}

/* Several file systems take O_DIRECT and then quietly buffer what they cannot do directly. */
unsigned file_direct_alignment(int fd)
{
    struct statfs about;

    if (!file_set_direct(fd, true) || !file_set_direct(fd, false))
        return 0;
#ifdef STATX_DIOALIGN
    struct statx status;

    if (statx(fd, "", AT_EMPTY_PATH, STATX_DIOALIGN, &status) == 0 &&
        (status.stx_mask & STATX_DIOALIGN))
        return status.stx_dio_offset_align;
#endif
    return is_btrfs(fd, &about) ? (unsigned)about.f_bsize : sector_bytes_under(fd);
}

void file_evict(int fd)
{
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

uint64_t file_cached_pages(int fd)
{
    /* Headers before Linux 6.5 lack both structures. */
    const uint64_t whole_file[2] = {0, 0};
    uint64_t counts[5] = {0};

    return syscall(SYS_cachestat, fd, whole_file, counts, 0) == 0 ? counts[0] : 0;
}

const bool filesystem_sync_waits = true;

bool filesystem_sync(int fd)
{
    return syncfs(fd) == 0;
}

static int64_t or_errno(int64_t result)
{
    return result < 0 ? -errno : result;
}

/* Where a register has 32 bits, only the C library knows how to pass an offset. */
int64_t file_read_at(int fd, void *buffer, size_t length, uint64_t offset)
{
    return or_errno(sizeof(long) < 8 ? pread(fd, buffer, length, (off_t)offset)
                                     : syscall(SYS_pread64, fd, buffer, length, offset));
}

int64_t file_write_at(int fd, const void *buffer, size_t length, uint64_t offset)
{
    return or_errno(sizeof(long) < 8 ? pwrite(fd, buffer, length, (off_t)offset)
                                     : syscall(SYS_pwrite64, fd, buffer, length, offset));
}

int64_t file_trim(int fd, size_t length, uint64_t offset)
{
    uint64_t range[2] = {offset, length};

    if (ioctl(fd, BLKDISCARD, range) == 0 ||
        (errno == ENOTTY && fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                                      (off_t)length) == 0))
        return (int64_t)length;
    return -errno;
}

bool file_can_trim(int fd)
{
    struct stat status;

    if (fstat(fd, &status) != 0)
        return false;
    /* A hole past the end changes nothing. */
    if (!S_ISBLK(status.st_mode))
        return file_trim(fd, 1, (uint64_t)status.st_size) > 0;

    g_autofree char *device = block_device_of(status.st_rdev);
    g_autofree char *disk = device ? block_whole_disk(device) : NULL;

    return disk && sysfs_number(disk, "queue/discard_max_bytes") > 0;
}
