#include "os/sysfs.h"

#include "base/list.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *sysfs_text(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    char *text;

    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

double sysfs_number(const char *directory, const char *name)
{
    g_autofree char *text = sysfs_text(directory, name);

    return sysfs_field(text, "");
}

bool sysfs_has(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    struct stat status;

    /* In a copy of /sys a link may lead nowhere, and still tell a name. */
    return lstat(path, &status) == 0;
}

char *sysfs_link_name(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *destination = g_file_read_link(path, NULL);

    return destination ? g_path_get_basename(destination) : NULL;
}

static int by_text(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *sysfs_match(const char *directory, const char *pattern)
{
    g_autoptr(GDir) folder = g_dir_open(directory, 0, NULL);
    GPtrArray *entries = LIST_OF(free);

    for (const char *entry; folder && (entry = g_dir_read_name(folder));) {
        g_autofree char *link = g_build_filename(directory, entry, NULL);
        char *resolved = fnmatch(pattern, entry, 0) == 0 ? realpath(link, NULL) : NULL;

        if (resolved)
            g_ptr_array_add(entries, resolved);
    }
    g_ptr_array_sort(entries, by_text);
    return entries;
}

GPtrArray *sysfs_list(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);

    return sysfs_match(path, "*");
}

char *sysfs_above(const char *directory, const char *name)
{
    g_autofree char *folder = g_strdup(directory);

    for (char *slash; (slash = strrchr(folder, '/')) && slash > folder;) {
        *slash = '\0';
        if (sysfs_has(folder, name))
            return g_steal_pointer(&folder);
        /* Above the tree of devices lie other people's files. */
        if (g_str_has_suffix(folder, "/sys/devices"))
            break;
    }
    return NULL;
}

int sysfs_store(const char *directory, const char *name, const char *value)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    int problem = fd < 0 || write(fd, value, strlen(value)) < 0 ? errno : 0;

    if (fd >= 0)
        close(fd);
    return problem;
}

double sysfs_field(const char *text, const char *key)
{
    const char *at = text ? strstr(text, key) : NULL;
    const char *rest;
    double number;

    return at && parse_leading_number(at + strlen(key), &number, &rest) ? number : NAN;
}
