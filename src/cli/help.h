/* --help, made from the command and option tables. */
#pragma once

#include "cli/commands.h"

/* `commands` ends in NULL. */
char *help_overview(const struct command_type *const *commands);
char *help_for(const struct command_type *command);
/* Its summary as a sentence. */
char *help_summary(const struct command_type *command);
/* What its `more_help` adds. */
char **help_more_lines(const struct command_type *command);
/* "-o, --output FILE". */
char *help_option_term(const struct option_type *type);
/* One entry of a list: a term, and its explanation wrapped beside it. */
void help_add_entry(GString *text, const char *term, const char *explanation);
