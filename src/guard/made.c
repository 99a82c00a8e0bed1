#include "guard/made.h"

#include "base/list.h"
#include "base/text.h"
#include "guard/state.h"
#include "model/facts.h"
#include "os/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

/* There is one page for each directory: an object from escaped names to fingerprints. */
struct made {
    GHashTable *pages; /* by directory */
};

static void page_free(json_t *page)
{
    json_decref(page);
}

struct made *made_new(void)
{
    struct made *made = g_new(struct made, 1);

    made->pages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)page_free);
    return made;
}

void made_free(struct made *made)
{
    g_hash_table_unref(made->pages);
    g_free(made);
}

static char *page_path(const char *directory)
{
    g_autofree char *state = state_directory();
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, directory, -1);

    return g_strdup_printf("%s/%s.made", state, digest);
}

static json_t *page_for(struct made *made, const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);
    json_t *page = g_hash_table_lookup(made->pages, directory);

    if (page)
        return page;

    g_autofree char *state = state_directory();
    g_autofree char *file = page_path(directory);
    g_autoptr(json_t) saved =
        state_is_trusted(state) && state_is_trusted(file) ? json_load_file(file, 0, NULL) : NULL;

    page = json_object();
    json_object_update(page, saved);
    g_hash_table_insert(made->pages, g_steal_pointer(&directory), page);
    return page;
}

static char *key_of(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);

    return g_uri_escape_string(name, NULL, false);
}

static char *fingerprint(const struct stat *status)
{
    return g_strdup_printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, (uint64_t)status->st_ino,
                           (uint64_t)status->st_size, timespec_ns(status->st_mtim),
                           timespec_ns(status->st_ctim));
}

static bool page_knows(const json_t *page, const char *key, const struct stat *status)
{
    g_autofree char *print = fingerprint(status);

    return S_ISREG(status->st_mode) && text_equal(facts_text(page, key), print);
}

bool made_knows(struct made *made, const char *path, const struct stat *status)
{
    g_autofree char *key = key_of(path);

    return page_knows(page_for(made, path), key, status);
}

/* File times move in ticks. Set back a little, ours differs from that of any later write. */
static void note_file(struct made *made, const char *path)
{
    struct stat status;

    if (lstat(path, &status) != 0)
        return;

    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT},
                                timespec_of(timespec_ns(status.st_mtim) - 1)};

    if (utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) != 0 || lstat(path, &status) != 0)
        return;

    g_autofree char *key = key_of(path);
    g_autofree char *print = fingerprint(&status);

    facts_set_text(page_for(made, path), key, print);
}

static void forget_changed_files(json_t *page, const char *directory)
{
    const char *key;
    json_t *print;
    void *next;

    json_object_foreach_safe(page, next, key, print)
    {
        g_autofree char *name = g_uri_unescape_string(key, NULL);
        g_autofree char *path = g_build_filename(directory, name, NULL);
        struct stat status;

        if (lstat(path, &status) != 0 || !page_knows(page, key, &status))
            json_object_del(page, key);
    }
}

static bool save_page(json_t *page, const char *directory, GError **error)
{
    g_autofree char *path = page_path(directory);
    g_autoptr(GError) problem = NULL;

    forget_changed_files(page, directory);
    /* Written in place, a shorter page would keep the end of the longer one. */
    unlink(path);
    if (json_object_size(page) == 0)
        return true;

    g_autofree char *text = json_dumps(page, 0);

    /* A lost page only makes a later run refuse, so it is not worth a flush. */
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, &problem) ||
           fail(error, "cannot record the files made in %s: %s", directory, problem->message);
}

bool made_record(const GPtrArray *paths, GError **error)
{
    g_autofree char *state = state_make_directory(error);

    if (!state)
        return false;

    int turn = open(state, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct made *made = made_new();
    GHashTableIter pages;
    void *directory;
    void *page;
    bool fine = true;

    flock(turn, LOCK_EX);
    FOR_EACH (const char, path, paths) {
        page_for(made, path);
        note_file(made, path);
    }
    g_hash_table_iter_init(&pages, made->pages);
    while (fine && g_hash_table_iter_next(&pages, &directory, &page))
        fine = save_page(page, directory, error);
    made_free(made);
    close(turn);
    return fine;
}
