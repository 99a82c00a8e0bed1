/* The command table. A command returns its exit status, or sets an error that carries one. */
#pragma once

#include "cli/options.h"

struct command_type {
    const char *name;
    enum command id;
    const char *operands;
    const char *summary;
    const char *examples;
    enum exit_status (*perform)(const struct arguments *arguments, GError **error);
    void (*more_help)(GString *text); /* may be NULL */
    bool reads_own_options;           /* and gets all of its words as operands */
};

extern const struct command_type command_run, command_compare, command_show, command_info,
    command_set, command_reinit, command_fio, command_agent;

/* All of main(), for both binaries. */
int cli_main(int argc, char **argv);

/* The command line as it could be typed again. */
extern char *invocation;
/* Whether the program was started through a link of that name. */
extern bool invoked_as_fio;
