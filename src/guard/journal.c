#include "guard/journal.h"

#include "base/text.h"
#include "guard/state.h"
#include "guard/undo.h"
#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * Each run has two files: ID.lock, which the run and its guardian keep locked while either
 * lives, and ID.json, which is replaced whole on every change.
 */
static struct {
    char *stem;
    json_t *entries;
    int lock;
    int lifeline; /* the guardian acts when the last copy of this closes */
    pid_t guardian;
} journal;

static json_t *load_entries(const char *stem)
{
    g_autofree char *path = g_strconcat(stem, ".json", NULL);

    return state_is_trusted(path) ? json_load_file(path, 0, NULL) : NULL;
}

static void remove_files(const char *stem)
{
    g_autofree char *entries = g_strconcat(stem, ".json", NULL);
    g_autofree char *lock = g_strconcat(stem, ".lock", NULL);

    unlink(entries);
    unlink(lock);
}

/* Newest first. If anything fails, the journal stays for the next run to try again. */
static bool undo_all(const char *stem, GPtrArray *undone, GError **error)
{
    g_autoptr(json_t) entries = load_entries(stem);
    bool all_done = true;

    for (size_t i = json_array_size(entries); i-- > 0;) {
        const json_t *entry = json_array_get(entries, i);

        if (undo_is_void(entry))
            continue;
        if (!undo_apply(entry, unless_set(error)))
            all_done = false;
        else if (undone)
            g_ptr_array_add(undone, g_strdup_printf("%s %s, left by a run that was killed",
                                                    undo_deed(entry), undo_subject(entry)));
    }
    if (all_done)
        remove_files(stem);
    return all_done;
}

G_NORETURN static void guard(int lifeline)
{
    char nothing;

    while (read(lifeline, &nothing, 1) < 0 && errno == EINTR)
        continue;
    _exit(!undo_all(journal.stem, NULL, NULL));
}

static bool start_guardian(GError **error)
{
    journal.guardian =
        process_fork_helper("iov-guardian", HELPER_READS, journal.lock, &journal.lifeline);
    if (journal.guardian == 0)
        guard(journal.lifeline);
    return journal.guardian > 0 ||
           refuse(error, "cannot start the guardian process: %s", g_strerror(errno));
}

static bool open_journal(GError **error)
{
    if (journal.stem)
        return journal.guardian > 0 || refuse(error, "the guardian process is not running");

    g_autofree char *directory = state_make_directory(error);

    if (!directory)
        return false;

    g_autofree char *id = g_uuid_string_random();
    g_autofree char *lock = g_strdup_printf("%s/%s.lock", directory, id);

    journal.lock = open(lock, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (journal.lock < 0)
        return refuse(error, "cannot keep an undo journal in %s: %s", directory, g_strerror(errno));
    flock(journal.lock, LOCK_EX);
    journal.stem = g_build_filename(directory, id, NULL);
    journal.entries = json_array();
    journal.lifeline = -1;
    return start_guardian(error);
}

static bool save(GError **error)
{
    g_autofree char *path = g_strconcat(journal.stem, ".json", NULL);
    g_autofree char *text = json_dumps(journal.entries, 0);
    g_autoptr(GError) problem = NULL;

    return g_file_set_contents_full(path, text, -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0600, &problem) ||
           refuse(error, "cannot write the undo journal: %s", problem->message);
}

/* Takes the entry over. */
static bool record(json_t *entry, GError **error)
{
    json_array_append_new(journal.entries, entry);
    if (save(error))
        return true;
    json_array_remove(journal.entries, json_array_size(journal.entries) - 1);
    return false;
}

static bool find_entry(const json_t *entries, const char *path, size_t *index)
{
    for (*index = 0; *index < json_array_size(entries); (*index)++)
        if (undo_is_about(json_array_get(entries, *index), path))
            return true;
    return false;
}

/* The stems of this user's journals, but for our own. */
static GPtrArray *other_journals(void)
{
    g_autofree char *directory = state_directory();
    g_autoptr(GDir) folder = state_is_trusted(directory) ? g_dir_open(directory, 0, NULL) : NULL;
    GPtrArray *stems = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *stem =
            g_strdup_printf("%s/%.*s", directory, (int)strcspn(name, "."), name);

        if (g_str_has_suffix(name, ".json") && !text_equal(stem, journal.stem))
            g_ptr_array_add(stems, g_steal_pointer(&stem));
    }
    return stems;
}

char *journal_make_tree(const struct target *parent, GError **error)
{
    g_autofree char *path = undo_tree_path(parent->path);
    g_autofree char *name = g_path_get_basename(path);

    if (!target_is(parent, parent->path)) {
        error_set(error, STATUS_FAILED, "%s has been moved or replaced", parent->name);
        return NULL;
    }
    if (!open_journal(error) || !record(undo_entry_for_tree(path), error))
        return NULL;
    if (mkdirat(parent->fd, name, 0700) == 0)
        return g_steal_pointer(&path);
    error_set(error, STATUS_FAILED, "cannot make a directory in %s: %s", parent->name,
              g_strerror(errno));
    return NULL;
}

bool journal_remove_tree(const struct target *parent, const char *path, GError **error)
{
    size_t index;

    if (!undo_tree(parent->fd, path, error))
        return false;
    if (find_entry(journal.entries, path, &index))
        json_array_remove(journal.entries, index);
    return save(error);
}

/* Another run's changed values would be taken for the originals, and later put back. */
static bool held_by_another_run(const char *path)
{
    g_autoptr(GPtrArray) stems = other_journals();
    size_t index;

    for (guint i = 0; i < stems->len; i++) {
        g_autoptr(json_t) entries = load_entries(stems->pdata[i]);

        if (find_entry(entries, path, &index))
            return true;
    }
    return false;
}

bool journal_check_settings_free(const char *disk, GError **error)
{
    return !held_by_another_run(disk) ||
           refuse(error, "another ioverdict is changing the settings of %s", block_name(disk));
}

bool journal_record_settings(const char *disk, GError **error)
{
    size_t index;

    if (find_entry(journal.entries, disk, &index))
        return true;
    if (!open_journal(error))
        return false;

    g_autofree char *directory = state_directory();
    int turn = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    flock(turn, LOCK_EX);

    bool recorded =
        journal_check_settings_free(disk, error) && record(undo_entry_for_settings(disk), error);

    close(turn);
    return recorded;
}

bool journal_restore_settings(GError **error)
{
    for (size_t i = 0; i < json_array_size(journal.entries); i++) {
        const json_t *entry = json_array_get(journal.entries, i);

        if (undo_is_settings(entry) && !undo_apply(entry, error))
            return false;
    }
    return true;
}

bool journal_record_controller(const char *controller, GError **error)
{
    if (held_by_another_run(controller))
        return refuse(error, "another ioverdict has its controller");
    return open_journal(error) && record(undo_entry_for_controller(controller), error);
}

bool journal_restore_controller(const char *controller, GError **error)
{
    size_t index;

    if (!find_entry(journal.entries, controller, &index))
        return true;
    if (!undo_apply(json_array_get(journal.entries, index), error))
        return false;
    json_array_remove(journal.entries, index);
    return save(error);
}

bool journal_close(GError **error)
{
    if (!journal.stem)
        return true;

    bool undone = undo_all(journal.stem, NULL, error);

    close(journal.lifeline);
    if (journal.guardian > 0)
        waitpid(journal.guardian, NULL, 0);
    close(journal.lock);
    g_clear_pointer(&journal.stem, g_free);
    g_clear_pointer(&journal.entries, json_decref);
    return undone;
}

void journal_recover(GPtrArray *undone)
{
    g_autoptr(GPtrArray) stems = other_journals();

    for (guint i = 0; i < stems->len; i++) {
        g_autofree char *path = g_strconcat(stems->pdata[i], ".lock", NULL);
        g_autoptr(GError) problem = NULL;
        int lock = state_is_trusted(path) ? open(path, O_RDWR | O_CLOEXEC) : -1;

        if (lock < 0)
            continue;
        if (flock(lock, LOCK_EX | LOCK_NB) == 0 && !undo_all(stems->pdata[i], undone, &problem))
            g_ptr_array_add(undone, g_strdup_printf("%s (recorded in %s.json)", problem->message,
                                                    (char *)stems->pdata[i]));
        close(lock);
    }
}
