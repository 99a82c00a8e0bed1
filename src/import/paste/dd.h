/* dd's command line, and what dd takes from the output around its own. */
#pragma once

#include "import/paste/reader.h"

/* Operands that were not given have no start. */
struct dd_command {
    struct span whole;
    struct span input;
    struct span output;
    struct span input_flags;
    struct span output_flags;
    struct span conversions;
    struct place place;
    double input_bytes; /* of a block; NAN where a variable stands for it, as for the count */
    double output_bytes;
    double count;
    bool shows_progress;
    bool has_variables;
};

/* `at` is at "dd". Fails unless an operand follows. */
bool dd_command_read(const char *at, struct dd_command *command);
/* "read", "write", "copy" or, with no disk on either side, "memory". */
const char *dd_command_direction(const struct dd_command *command);
/* Sets the parameters and qualifiers. `is_bsd` is by the wording of the summary. */
void dd_command_describe(const struct dd_command *command, bool is_bsd, struct trial *trial);

struct timing {
    struct span where;
    struct span command; /* where the output itself gives it */
    double real_s;
    double user_s;
    double system_s;
    double clock_s; /* the step in which real time is given */
};

/*
 * Gives `timing` to the dd just before it, unless it is of something else. `since` is where the
 * timed command began, or NULL if that is not known.
 */
bool dd_take_timing(struct paste *paste, const struct timing *timing, const char *since);
