#include "guard/state.h"

#include <sys/stat.h>
#include <unistd.h>

char *state_directory(void)
{
    const char *chosen = g_getenv("IOVERDICT_STATE_DIR");

    if (chosen && *chosen)
        return g_canonicalize_filename(chosen, NULL);
    return geteuid() == 0 ? g_strdup("/var/lib/ioverdict")
                          : g_strdup_printf("/var/tmp/ioverdict-%u", geteuid());
}

bool state_is_trusted(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && !S_ISLNK(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

char *state_make_directory(GError **error)
{
    g_autofree char *directory = state_directory();

    if (g_mkdir_with_parents(directory, 0700) == 0 && state_is_trusted(directory) &&
        access(directory, W_OK) == 0)
        return g_steal_pointer(&directory);
    error_set(error, STATUS_REFUSED,
              "cannot keep an undo journal in %s, which must be a directory that "
              "only this user can write to; IOVERDICT_STATE_DIR names another",
              directory);
    return NULL;
}
