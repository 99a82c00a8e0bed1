/* Numbers as fio writes them: its units, and arithmetic. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct fio_notation {
    bool decimal_units;    /* k is 1000 and KiB is 1024, and not the other way round */
    bool bare_arithmetic;  /* operators need no brackets, as beside a keyword */
    uint64_t time_unit_ns; /* of a number with no suffix; 0 if this is no time */
};

/* Fractions of a byte or a nanosecond are cut off. */
bool fio_number(const char *text, struct fio_notation notation, uint64_t *number, GError **error);
/* A plain decimal number, with no unit. */
bool fio_real(const char *text, double least, double most, double *number, GError **error);

/* The parts of `text`, split at any of `separators` outside brackets. At least one. */
char **fio_split(const char *text, const char *separators);
