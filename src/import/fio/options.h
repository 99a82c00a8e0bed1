/* Every option of fio, and what becomes of it: honoured, harmless, or refused. */
#pragma once

#include "import/fio/value.h"

enum fio_treatment {
    FIO_HONOURED,
    FIO_HARMLESS, /* accepted with a notice */
    FIO_REFUSED,
};

struct fio_option {
    const char *name;
    const char *alias;
    fio_reader *read; /* NULL unless it is honoured */
    size_t offset;    /* of its member of struct fio_settings */
    const char *note; /* what it does here; or why it is harmless, or refused */
    const char *choices;
    uint64_t least;
    uint64_t most; /* 0 is the limit of its type */
    enum fio_treatment treatment;
    const char *idle; /* the values, parted by bars, at which it asks for nothing */
};

/* All of them, honoured ones first. */
const GPtrArray *fio_options(void);
/* By its name or alias. */
const struct fio_option *fio_option_find(const char *name, GError **error);
/* Whether it may stand without a value. */
bool fio_option_is_switch(const struct fio_option *option);
bool fio_option_is_idle(const struct fio_option *option, const char *value);
