/* The manual page, made from the command and option tables. */
#pragma once

#include "cli/commands.h"

/* `commands` ends in NULL. */
char *manual_page(const struct command_type *const *commands);
