#include "guard/data_file.h"

#include "base/list.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *data_file_resolve(const char *name)
{
    g_autofree char *existing = g_strdup(name);
    g_autoptr(GString) missing = g_string_new(NULL);
    g_autofree char *resolved = NULL;

    while (!(resolved = realpath(existing, NULL))) {
        g_autofree char *below = g_steal_pointer(&existing);
        g_autofree char *last = g_path_get_basename(below);

        existing = g_path_get_dirname(below);
        if (text_equal(existing, below))
            return g_strdup(name);
        g_string_prepend_c(g_string_prepend(missing, last), '/');
    }

    g_autofree char *whole = g_build_filename(resolved, missing->str, NULL);

    return g_canonicalize_filename(whole, NULL);
}

char *data_file_resolve_among(GHashTable *directories, const char *name)
{
    const char *last = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    g_autofree char *given = g_path_get_dirname(name);
    struct stat status;

    if (!last[strspn(last, ".")] || (lstat(name, &status) == 0 && S_ISLNK(status.st_mode)))
        return data_file_resolve(name);

    char *directory = g_hash_table_lookup(directories, given);

    if (!directory) {
        directory = data_file_resolve(given);
        g_hash_table_insert(directories, g_steal_pointer(&given), directory);
    }
    return g_build_filename(directory, last, NULL);
}

void data_file_look(struct data_file *file, const char *name, const char *path, struct made *made)
{
    *file = (struct data_file){g_strdup(name), g_strdup(path), ORIGIN_ABSENT};
    if (lstat(path, &file->status) == 0)
        file->origin = made && made_knows(made, path, &file->status) ? ORIGIN_OURS : ORIGIN_FOREIGN;
}

void data_file_clear(struct data_file *file)
{
    g_clear_pointer(&file->target, target_free);
    g_free(file->name);
    g_free(file->path);
}

bool data_file_examine(struct data_file *file, GError **error)
{
    if (!file->target)
        file->target = target_open(file->name, error);
    return file->target && (file->target->kind != TARGET_DIRECTORY ||
                            refuse(error, "%s is a directory, not a file", file->name));
}

static bool is_named_in(const struct data_file *file, const GPtrArray *paths)
{
    struct stat status;

    FOR_EACH (const char, path, paths)
        if (stat(path, &status) == 0 && same_object(&status, &file->status))
            return true;
    return false;
}

bool data_file_allow_writes(struct data_file *file, const GPtrArray *destroy_data, GError **error)
{
    g_autofree char *quoted = text_shell_word(file->name);

    if (file->origin != ORIGIN_FOREIGN)
        return true;
    if (!is_named_in(file, destroy_data))
        return refuse(error,
                      "it writes, and would destroy what %s holds%s. Allow that with "
                      "--destroy-data %s",
                      file->name,
                      S_ISREG(file->status.st_mode)
                          ? ": ioverdict did not make this file, or it has changed since"
                          : "",
                      quoted);
    return !file->target || target_allow_overwrite(file->target, destroy_data, error);
}

bool data_file_may_be_made(const struct data_file *file, GError **error)
{
    return !g_str_has_prefix(file->path, "/dev/") || g_str_has_prefix(file->path, "/dev/shm/") ||
           refuse(error, "there is no device %s", file->name);
}

bool data_file_create(struct data_file *file, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(file->path);

    if (!data_file_may_be_made(file, error))
        return false;

    int fd = g_mkdir_with_parents(directory, 0755) == 0
                 ? open(file->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644)
                 : -1;

    if (fd < 0)
        return refuse(error, "cannot make %s: %s", file->name, g_strerror(errno));
    fstat(fd, &file->status);
    close(fd);
    file->origin = ORIGIN_OURS;
    return true;
}

int data_file_open(const struct data_file *file, int flags)
{
    if (file->target)
        return target_open_again(file->target, flags);
    if (file->origin == ORIGIN_OURS)
        return open_same(file->path, flags, &file->status);
    errno = ENOENT;
    return -1;
}

bool data_file_is_in_place(const struct data_file *file)
{
    struct stat status;

    return file->origin != ORIGIN_ABSENT && lstat(file->path, &status) == 0 &&
           same_object(&status, &file->status);
}
