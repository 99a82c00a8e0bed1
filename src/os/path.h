/* Paths that are derived from others. */
#pragma once

#include <glib.h>

/* `path` or its nearest ancestor that passes `test`; failing all, "/" or ".". */
char *path_nearest(const char *path, GFileTest test);
/* Where a device of os/block.h has its node: "/dev/sda1". */
char *path_in_dev(const char *device);
