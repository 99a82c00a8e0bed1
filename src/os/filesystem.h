/* What POSIX leaves out about files: mounts, direct I/O, the page cache, unnamed files. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Members are NULL where unknown. */
struct mount {
    char *type;
    char *point;
    char *options;
    char *upper_directory; /* of an overlay: where new files go */
};

struct mount mount_of(int fd);
void mount_clear(struct mount *mount);
bool mount_is_memory(const struct mount *mount);

typedef struct mount mount_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mount_t, mount_clear)

/* A new file in `directory` that has no name, and so vanishes however we end. -1 and errno. */
int file_open_unnamed(const char *directory);
/* Likewise, but it has a name for a moment. */
int file_open_unlinked(const char *directory);
/* Asks for the space in one piece. Where that is not possible, writing will allocate it. */
void file_reserve(int fd, uint64_t offset, uint64_t length);
/* The same from its start, on any file system, and without changing its size. */
void file_allocate(int fd, uint64_t length);

/* What the size and place of a direct request must be a multiple of; 0 if it cannot be direct. */
unsigned file_direct_alignment(int fd);
bool file_set_direct(int fd, bool direct);
/* Reads will leave the time of last access alone, if we may ask for that. */
void file_keep_access_time(int fd);
/* The same file with the same flags, but a read-ahead state and lock of its own. -1 if it fails. */
int file_open_again(int fd);
/* Drops this file's clean pages from the page cache, and no others. */
void file_evict(int fd);
/* Includes those still on their way from the device. 0 if the system does not say. */
uint64_t file_cached_pages(int fd);
/* Linux then reads nothing ahead, or twice as far as the device is now set to. */
void file_advise(int fd, bool random);
/* Writes back the whole file system that holds `fd`. */
bool filesystem_sync(int fd);
/* False where that call may return early or take in other file systems: its time means nothing. */
extern const bool filesystem_sync_waits;

/* One system call each, without the C library's thread cancellation. Bytes done, or -errno. */
int64_t file_read_at(int fd, void *buffer, size_t length, uint64_t offset);
int64_t file_write_at(int fd, const void *buffer, size_t length, uint64_t offset);
bool file_can_trim(int fd);
/* Discards a range of a device or a file, likewise. */
int64_t file_trim(int fd, size_t length, uint64_t offset);
