#include "cli/fio_output.h"

#include "base/list.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/fio_world.h"
#include "guard/data_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define SNIFFED_BYTES 4096

struct fio_kept {
    GHashTable *roles; /* by resolved path, and by inode */
    GHashTable *directories;
};

static char *inode_key(const struct stat *status)
{
    return g_strdup_printf("%ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

static void keep(struct fio_kept *kept, const char *path, const char *role)
{
    struct stat status;

    g_hash_table_insert(kept->roles, data_file_resolve_among(kept->directories, path),
                        (char *)role);
    if (stat(path, &status) == 0)
        g_hash_table_insert(kept->roles, inode_key(&status), (char *)role);
}

struct fio_kept *fio_kept_new(const GPtrArray *clones)
{
    struct fio_kept *kept = g_new(struct fio_kept, 1);

    kept->roles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    kept->directories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    FOR_EACH (const struct fio_clone, clone, clones)
        FOR_EACH (const char, path, clone->stream->filing.paths)
            keep(kept, path, "a job's data file");
    FOR_EACH (const char, path, fio_files_read())
        keep(kept, path, "a job file");
    return kept;
}

void fio_kept_free(struct fio_kept *kept)
{
    g_hash_table_unref(kept->roles);
    g_hash_table_unref(kept->directories);
    g_free(kept);
}

/* Such as /dev/stdout, which may lead to a file that the shell has opened. */
static FILE *own_stream_at(const char *path)
{
    struct stat status;
    struct stat ours;

    if (stat(path, &status) != 0 || block_is_device(&status))
        return NULL;
    if (fstat(STDOUT_FILENO, &ours) == 0 && same_object(&status, &ours))
        return stdout;
    return fstat(STDERR_FILENO, &ours) == 0 && same_object(&status, &ours) ? stderr : NULL;
}

static bool keeps_nothing(const struct stat *status)
{
    struct stat null;

    return S_ISFIFO(status->st_mode) ||
           (S_ISCHR(status->st_mode) && stat("/dev/null", &null) == 0 &&
            status->st_rdev == null.st_rdev);
}

/* An earlier output or log is text; the data of other jobs, and disk images, are not. */
static bool holds_text(const char *path)
{
    unsigned char start[SNIFFED_BYTES];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    ssize_t count = fd < 0 ? -1 : read(fd, start, sizeof start);

    if (fd >= 0)
        close(fd);
    for (ssize_t i = 0; i < count; i++)
        if (start[i] < '\t')
            return false;
    return count >= 0;
}

/* NULL if it may be replaced. */
static const char *role_of(const struct fio_kept *kept, const char *path)
{
    g_autofree char *resolved = data_file_resolve(path);
    const char *role = g_hash_table_lookup(kept->roles, resolved);
    struct stat status;

    if (stat(path, &status) != 0)
        return role ? role : lstat(path, &status) == 0 ? "a link that leads nowhere" : NULL;
    if (keeps_nothing(&status))
        return NULL;

    g_autofree char *inode = inode_key(&status);

    role = role ? role : g_hash_table_lookup(kept->roles, inode);
    if (role || own_stream_at(path))
        return role;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? "a directory" : "a device or a socket";
    if (g_str_has_suffix(resolved, ".fio"))
        return "named like a job file";
    return holds_text(path) ? NULL : "a file of data, not of text";
}

bool fio_output_check(const struct fio_kept *kept, const char *path, GError **error)
{
    const char *role = role_of(kept, path);
    g_autofree char *resolved = data_file_resolve(path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *inside = g_build_filename(folder, ".", NULL);
    bool exists = g_file_test(path, G_FILE_TEST_EXISTS);

    if (role)
        return refuse(error, "output may not go to %s, which is %s", path, role);
    if (!exists && !data_file_may_be_made(&(struct data_file){(char *)path, resolved}, error))
        return false;
    return own_stream_at(path) || access(exists ? path : inside, W_OK) == 0 ||
           refuse(error, "cannot write %s: %s", path, g_strerror(errno));
}

static FILE *open_output(const struct fio_kept *kept, const char *path, bool appends,
                         GError **error)
{
    if (!fio_output_check(kept, path, error))
        return NULL;

    FILE *stream = own_stream_at(path) ? own_stream_at(path) : fopen(path, appends ? "ae" : "we");

    if (!stream)
        error_set(error, STATUS_FAILED, "cannot write %s: %s", path, g_strerror(errno));
    return stream;
}

static bool close_output(FILE *stream, const char *path, GError **error)
{
    bool fine = fflush(stream) == 0 && !ferror(stream);

    if (stream != stdout && stream != stderr)
        fine &= fclose(stream) == 0;
    return fine || fail(error, "cannot write %s: %s", path, g_strerror(errno));
}

bool fio_output_write(const struct fio_kept *kept, const char *path, const char *text,
                      GError **error)
{
    if (!path)
        return console_print(text, error);

    FILE *stream = open_output(kept, path, false, error);

    if (stream)
        (void)fputs(text, stream);
    return stream && close_output(stream, path, error);
}

bool fio_output_write_log(const struct fio_kept *kept, const struct fio_sheet *sheet,
                          const struct fio_log_file *file, GError **error)
{
    FILE *stream = open_output(kept, file->path, file->appends, error);
    guint cursor = 0;

    for (char *lines; stream && (lines = fio_log_lines(sheet, file, &cursor)); g_free(lines))
        (void)fputs(lines, stream);
    return stream && close_output(stream, file->path, error);
}
