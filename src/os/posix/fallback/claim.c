/* Nothing here can tell who uses a device, or name a signature. So only blank files pass. */
#include "os/claim.h"

#include "base/units.h"
#include "os/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Twice as far as the deepest signature, LUKS's last spare header. */
#define END_BYTES (8 * MIB)

bool claim_exclusively(int fd, GArray *held, GError **error)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    struct stat status;

    (void)held;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return platform_require_linux("writing to a device", error);
    /* Where the two kinds of lock are one, taking both would clash. So the first is only tested. */
    if ((fcntl(fd, F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK) ||
        (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK))
        return refuse(error, "it is in use: another program holds a lock on it");
    return true;
}

static bool check_blank(int fd, off_t start, size_t length, GError **error)
{
    g_autofree char *bytes = g_malloc0(length + 1);

    if (pread(fd, bytes, length, start) != (ssize_t)length)
        return refuse(error, "cannot read it to look for signatures");
    return memcmp(bytes, bytes + 1, length) == 0 ||
           refuse(error, "it is not blank, and only the Linux build can tell whether it holds a "
                         "file system. Give a directory, or a new file of zeros");
}

bool claim_check_contents(int fd, const char *name, GError **error)
{
    off_t size = lseek(fd, 0, SEEK_END);
    size_t length = MIN((size_t)size, END_BYTES);

    (void)name;
    return check_blank(fd, 0, length, error) &&
           check_blank(fd, size - (off_t)length, length, error);
}

bool claim_check_readers(const char *device, GError **error)
{
    (void)device;
    return platform_require_linux("finding a disk's readers", error);
}

char *claim_find_user(const char *device)
{
    (void)device;
    return NULL;
}

char *claim_describe_user(dev_t number)
{
    (void)number;
    return g_strdup("it is in use");
}
