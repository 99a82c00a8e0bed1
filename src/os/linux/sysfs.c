#include "os/sysfs.h"

#include "base/list.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

    return g_file_test(path, G_FILE_TEST_EXISTS);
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

GPtrArray *sysfs_list(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    GPtrArray *entries = LIST_OF(free);

    for (const char *entry; folder && (entry = g_dir_read_name(folder));) {
        g_autofree char *link = g_build_filename(path, entry, NULL);
        char *resolved = realpath(link, NULL);

        if (resolved)
            g_ptr_array_add(entries, resolved);
    }
    g_ptr_array_sort(entries, by_text);
    return entries;
}

double sysfs_field(const char *text, const char *key)
{
    const char *at = text ? strstr(text, key) : NULL;
    const char *rest;
    double number;

    return at && parse_leading_number(at + strlen(key), &number, &rest) ? number : NAN;
}
