#include "os/filesystem.h"

#include <sys/statvfs.h>
#include <unistd.h>

struct mount mount_of(int fd)
{
    (void)fd;
    return (struct mount){0};
}

/* The sector's size is not to be had. A block of the file system, or a page, is a multiple of it.
 */
unsigned file_direct_alignment(int fd)
{
    unsigned long bytes = (unsigned long)sysconf(_SC_PAGESIZE);
    struct statvfs about;

    if (!file_set_direct(fd, true) || !file_set_direct(fd, false))
        return 0;
    if (fstatvfs(fd, &about) == 0 && about.f_frsize >= 512)
        bytes = MIN(bytes, about.f_frsize);
    return (unsigned)bytes;
}
