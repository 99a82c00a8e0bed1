/* Running a user's shell command: timing it, keeping its last output, passing signals on. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

struct process;

struct process_usage {
    uint64_t real_ns;
    double user_ns; /* with the children that it waited for, as are the others */
    double system_ns;
    double peak_memory_bytes; /* NAN if it is too small to be told from our own */
    bool wrote;               /* it dirtied pages or wrote to a device */
};

/*
 * Does all that can be done before the clock starts, such as starting the shell. `directory` may
 * be NULL. `environment` holds NAME=VALUE pairs to add to ours.
 */
struct process *process_prepare(const char *command, const char *directory,
                                char *const *environment, GError **error);
/* Runs it to its end. Anything but exit status 0 is an error that quotes its last output. */
bool process_run(struct process *process, struct process_usage *usage, GError **error);
void process_free(struct process *process);

/* All three steps, for a command whose time is of no interest. Ctrl-C lets a `shielded` one finish.
 */
bool process_run_untimed(const char *command, const char *directory, char *const *environment,
                         bool shielded, GError **error);

/* Raises the limit on open files as far as it may go. */
void process_allow_most_files(void);

/* For a thread that needs none of our open files. While threads share them, every call on one costs
 * more. */
void process_files_leave(void);

enum helper_role {
    HELPER_READS,
    HELPER_WRITES,
};

/*
 * Forks a helper that is out of the terminal's reach, and joined to us by a pipe: each side gets
 * its `end`. Of our other files the helper has only `keep`, which may be -1. Returns what fork
 * does.
 */
pid_t process_fork_helper(const char *name, enum helper_role role, int keep, int *end);

typedef struct process process_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(process_t, process_free)
