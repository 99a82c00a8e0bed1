#include "os/freebsd/sysctl.h"

#include <sys/types.h>

#include <sys/sysctl.h>

#define MOST_TRIES 4

/* A table may grow between the question and the answer. */
void *sysctl_fetch(const char *name, size_t *bytes)
{
    size_t length;

    for (int i = 0; i < MOST_TRIES && sysctlbyname(name, NULL, &length, NULL, 0) == 0; i++) {
        length += length / 4;

        g_autofree char *value = g_malloc0(length + 1);

        if (sysctlbyname(name, value, &length, NULL, 0) != 0)
            continue;
        if (bytes)
            *bytes = length;
        return g_steal_pointer(&value);
    }
    return NULL;
}

bool sysctl_read(const char *name, void *value, size_t bytes)
{
    size_t length = bytes;

    return sysctlbyname(name, value, &length, NULL, 0) == 0 && length == bytes;
}
