#include "guard/signature.h"

#include "os/claim.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* libblkid does not look inside these, and they hold whole file systems. */
static const struct {
    const char *name;
    size_t offset;
    const char *magic;
} virtual_disks[] = {
    {"qcow", 0, "QFI\xfb"},          {"VMDK", 0, "KDMV"},
    {"VHDX", 0, "vhdxfile"},         {"VHD", 0, "conectix"},
    {"VDI", 64, "\x7f\x10\xda\xbe"},
};

static bool check_virtual_disk(int fd, GError **error)
{
    char head[512] = {0};

    if (pread(fd, head, sizeof head, 0) < 0)
        return refuse(error, "cannot look for signatures: %s", g_strerror(errno));
    for (size_t i = 0; i < G_N_ELEMENTS(virtual_disks); i++)
        if (!memcmp(head + virtual_disks[i].offset, virtual_disks[i].magic,
                    strlen(virtual_disks[i].magic)))
            return refuse(error, "it is a %s disk image; use a new, empty file",
                          virtual_disks[i].name);
    return true;
}

bool signature_check(int fd, const char *name, GError **error)
{
    return check_virtual_disk(fd, error) && claim_check_contents(fd, name, error);
}
