/*
 * Linked into a static binary only. GLib refers to these, though we never ask it about a user, and
 * glibc's own would load the NSS modules of whatever machine the binary lands on.
 */
#include <pwd.h>
#include <stddef.h>

/* NOLINTBEGIN(readability-*-parameter*): the prototypes are the C library's. */
struct passwd *getpwuid(uid_t uid)
{
    (void)uid;
    return NULL;
}

int getpwuid_r(uid_t uid, struct passwd *entry, char *buffer, size_t size, struct passwd **found)
{
    (void)uid, (void)entry, (void)buffer, (void)size;
    *found = NULL;
    return 0;
}

int getpwnam_r(const char *name, struct passwd *entry, char *buffer, size_t size,
               struct passwd **found)
{
    (void)name;
    return getpwuid_r(0, entry, buffer, size, found);
}
/* NOLINTEND(readability-*-parameter*) */
