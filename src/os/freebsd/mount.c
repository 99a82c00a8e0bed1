#include "base/text.h"
#include "os/filesystem.h"

#include <sys/param.h>

#include <sys/disk.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>

/* Those that bear on speed, as mount(8) spells them. */
static const struct {
    uint64_t flag;
    const char *name;
} options[] = {
    {MNT_SYNCHRONOUS, "synchronous"},
    {MNT_ASYNC, "asynchronous"},
    {MNT_NOATIME, "noatime"},
    {MNT_SOFTDEP, "soft-updates"},
    {MNT_SUJ, "journaled soft-updates"},
    {MNT_GJOURNAL, "gjournal"},
    {MNT_NOCLUSTERR, "noclusterr"},
    {MNT_NOCLUSTERW, "noclusterw"},
};

struct mount mount_of(int fd)
{
    struct statfs about;

    if (fstatfs(fd, &about) != 0)
        return (struct mount){0};

    GString *text = g_string_new(about.f_flags & MNT_RDONLY ? "ro" : "rw");

    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (about.f_flags & options[i].flag)
            g_string_append_printf(text, ",%s", options[i].name);
    return (struct mount){.type = g_strdup(about.f_fstypename),
                          .point = g_strdup(about.f_mntonname),
                          .options = g_string_free(text, false)};
}

/* Every file system takes O_DIRECT, and few heed it. */
unsigned file_direct_alignment(int fd)
{
    struct stat status;
    struct statfs about;
    unsigned sector_bytes;

    if (fstat(fd, &status) == 0 && S_ISCHR(status.st_mode))
        return ioctl(fd, DIOCGSECTORSIZE, &sector_bytes) == 0 ? sector_bytes : 0;
    return fstatfs(fd, &about) == 0 && text_equal(about.f_fstypename, "ufs")
               ? (unsigned)about.f_bsize
               : 0;
}
