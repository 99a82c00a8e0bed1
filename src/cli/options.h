/* The option table, and the command line as a list of what was given. */
#pragma once

#include "base/error.h"

enum command {
    COMMAND_RUN = 1 << 0,
    COMMAND_COMPARE = 1 << 1,
    COMMAND_SHOW = 1 << 2,
    COMMAND_INFO = 1 << 3,
    COMMAND_SET = 1 << 4,
    COMMAND_REINIT = 1 << 5,
    COMMAND_FIO = 1 << 6,
    COMMAND_AGENT = 1 << 7,
};

enum option {
    OPTION_WORKLOAD,
    OPTION_POSTMARK,
    OPTION_FIO,
    OPTION_COMMAND,
    OPTION_BS,
    OPTION_SIZE,
    OPTION_DEPTH,
    OPTION_JOBS,
    OPTION_READ_PERCENT,
    OPTION_RATE,
    OPTION_ENGINE,
    OPTION_DRIVER,
    OPTION_COMPLETION,
    OPTION_CACHE,
    OPTION_VERIFY,
    OPTION_TIME,
    OPTION_FULL_TIME,
    OPTION_SUSTAINED,
    OPTION_RUNS,
    OPTION_WARMUP,
    OPTION_VARY,
    OPTION_SETUP,
    OPTION_PREPARE,
    OPTION_CLEANUP,
    OPTION_PROFILE,
    OPTION_PROVE,
    OPTION_DESTROY_DATA,
    OPTION_DRY_RUN,
    OPTION_SSH,
    OPTION_REMOTE_PROGRAM,
    OPTION_SSH_TIMEOUT,
    OPTION_SHARED_FILE,
    OPTION_SYSROOT,
    OPTION_FORCE,
    OPTION_COLUMN,
    OPTION_DECIMAL_COMMA,
    OPTION_HIGHER_IS_BETTER,
    OPTION_TOLERANCE,
    OPTION_FAIL_ON_REGRESSION,
    OPTION_EXPECT,
    OPTION_LABEL,
    OPTION_JSON,
    OPTION_OUTPUT,
    OPTION_VERBOSE,
    OPTION_HELP,
    OPTION_COUNT,
};

struct option_type {
    const char *name;
    const char *value; /* what it takes; NULL for a flag */
    const char *help;
    unsigned commands;
    char letter;
    bool describes_setup; /* and so may be varied */
    unsigned use;         /* the USES_* bit that a workload must have for it to mean something */
    const char *choices;  /* for completion: its values, where no table has them */
};

extern const struct option_type option_types[OPTION_COUNT];

/* The strings belong to argv, or to whoever replaced them. */
struct arguments {
    GPtrArray *given[OPTION_COUNT]; /* each option's values, in order */
    GPtrArray *operands;
};

struct arguments *arguments_new(void);
struct arguments *arguments_parse(enum command command, char *const *words, GError **error);
struct arguments *arguments_copy(const struct arguments *arguments);
void arguments_free(struct arguments *arguments);

/* The last value given, or NULL. */
const char *argument(const struct arguments *arguments, enum option option);
void arguments_replace(struct arguments *arguments, enum option option, const char *value);

/* Puts the option's name before the error of one that did not parse. Returns `parsed`. */
bool option_check(enum option option, bool parsed, GError **error);

typedef struct arguments arguments_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(arguments_t, arguments_free)
