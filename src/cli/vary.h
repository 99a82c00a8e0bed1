/* --vary: the keys, what each stands for, and their values. */
#pragma once

#include "cli/options.h"

struct variation {
    char *key;
    GPtrArray *values;
    enum option option; /* OPTION_COUNT if it is none */
    bool is_setting;
    bool named_by_value; /* its set-ups are called "make", not "command=make" */
};

/* A list of struct variation. Several --command options count as one of them. */
GPtrArray *variations_read(const struct arguments *arguments, GError **error);
