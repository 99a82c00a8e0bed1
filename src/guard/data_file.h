/* A file or device that a job names. It may be laid out or removed only if it is ours. */
#pragma once

#include "guard/made.h"
#include "guard/target.h"

enum origin {
    ORIGIN_ABSENT,
    ORIGIN_OURS,
    ORIGIN_FOREIGN,
};

struct data_file {
    char *name; /* as the job gave it */
    char *path; /* resolved */
    enum origin origin;
    struct stat status;    /* unless it is absent */
    struct target *target; /* a foreign one, once it has been examined */
};

/* With links resolved, as far as the path exists. */
char *data_file_resolve(const char *name);
/* The same, for many names. `directories` remembers theirs, and frees its keys and values. */
char *data_file_resolve_among(GHashTable *directories, const char *name);
/* Opens nothing. `made` may be NULL, and then nothing that exists is ours. */
void data_file_look(struct data_file *file, const char *name, const char *path, struct made *made);
void data_file_clear(struct data_file *file);

/* Opens a foreign one as a target, for reading. */
bool data_file_examine(struct data_file *file, GError **error);
/* All of the rules for a foreign one. Without an examination, only that `destroy_data` names it. */
bool data_file_allow_writes(struct data_file *file, const GPtrArray *destroy_data, GError **error);
/* Refuses to make a file where a device was meant. */
bool data_file_may_be_made(const struct data_file *file, GError **error);

/* Makes an absent one, and the directories above it. */
bool data_file_create(struct data_file *file, GError **error);
/* -1 and errno if the path has become something else, or `flags` write and that is not allowed. */
int data_file_open(const struct data_file *file, int flags);
bool data_file_is_in_place(const struct data_file *file);
