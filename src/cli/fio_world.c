#include "cli/fio_world.h"

#include "base/list.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/input.h"
#include "os/machine.h"

#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_FILE (4 * MIB)

static GPtrArray *paths_read;

const GPtrArray *fio_files_read(void)
{
    paths_read = paths_read ? paths_read : g_ptr_array_new();
    return paths_read;
}

static bool is_device(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && (S_ISBLK(status.st_mode) || S_ISCHR(status.st_mode));
}

/* A word that was meant as a filename= is taken for a job file, and may be a whole disk. */
static bool check_job_file(const char *path, GError **error)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return true;
    if (S_ISDIR(status.st_mode) || is_device(path))
        return refuse(error, "%s is a %s, not a job file", path,
                      S_ISDIR(status.st_mode) ? "directory" : "device");
    return true;
}

static GString *load(const char *path, GError **error)
{
    static GHashTable *known;

    known = known ? known : g_hash_table_new(g_str_hash, g_str_equal);

    GString *text = g_hash_table_lookup(known, path);
    g_autofree char *name = g_strconcat("job file ", path, NULL);

    if (!text && check_job_file(path, error) &&
        (text = input_read_text(path, name, LARGEST_FILE, error))) {
        char *key = g_strdup(path);

        g_hash_table_insert(known, key, text);
        g_ptr_array_add((GPtrArray *)fio_files_read(), key);
    }
    return text ? g_string_new_len(text->str, (gssize)text->len) : NULL;
}

struct fio_world fio_world_here(char **environment)
{
    return (struct fio_world){
        .load = load,
        .is_device = is_device,
        .environment = environment,
        .page_bytes = (uint64_t)sysconf(_SC_PAGESIZE),
        .memory_bytes = (uint64_t)memory_total_bytes(),
        .cpus = (unsigned)sysconf(_SC_NPROCESSORS_ONLN),
    };
}

void fio_tell_notices(const struct fio_script *script)
{
    static GHashTable *told;

    told = told ? told : g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const char, notice, script->notices)
        if (g_hash_table_add(told, g_strdup(notice)))
            console_say("%s", notice);
}
