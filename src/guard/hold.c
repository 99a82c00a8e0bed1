#include "guard/hold.h"

#include "os/block.h"
#include "os/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool hold_unused(const char *device, GArray *held, GError **error)
{
    int look = block_open(device, O_RDONLY);
    struct stat status;

    if (look < 0)
        return refuse(error, "%s", g_strerror(errno));
    g_array_append_val(held, look);

    int fd = block_open(device, O_RDONLY | O_EXCL);

    if (fd >= 0) {
        g_array_append_val(held, fd);
        return claim_exclusively(fd, held, error);
    }

    g_autofree char *user = fstat(look, &status) == 0 ? claim_describe_user(status.st_rdev) : NULL;

    return refuse(error, "%s", user ? user : "it is in use");
}

void hold_release(GArray *held)
{
    for (guint i = 0; i < held->len; i++)
        close(g_array_index(held, int, i));
    g_array_set_size(held, 0);
}
