#include "os/path.h"

#include "os/block.h"

char *path_nearest(const char *path, GFileTest test)
{
    char *nearest = g_strdup(path);

    while (!g_file_test(nearest, test)) {
        g_autofree char *below = nearest;

        nearest = g_path_get_dirname(below);
        if (g_str_equal(nearest, below))
            break;
    }
    return nearest;
}

char *path_in_dev(const char *device)
{
    /* /sys writes the slash in a name such as cciss/c0d0 as '!'. */
    return g_strdelimit(g_strconcat("/dev/", block_name(device), NULL), "!", '/');
}
