/* Completion scripts, made from the command and option tables. */
#pragma once

#include "cli/commands.h"

/* `commands` ends in NULL. */
char *completion_for_bash(const struct command_type *const *commands);
char *completion_for_zsh(const struct command_type *const *commands);
