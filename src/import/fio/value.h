/* Readers for the values of fio's options, one for each way of writing them. */
#pragma once

#include "import/fio/script.h"

struct fio_option;

/* One value on its way into a job's settings. */
struct fio_reading {
    const struct fio_option *option;
    struct fio_settings *settings;
    struct fio_script *script;
    bool bare_arithmetic;
};

/* `field` is the option's member of the settings. */
typedef bool fio_reader(const struct fio_reading *reading, const char *text, void *field,
                        GError **error);

/* Into a bool. A switch may stand without a value. */
fio_reader fio_read_switch, fio_read_bool, fio_read_negated;
/* Into a uint64_t, within the option's limits. */
fio_reader fio_read_number, fio_read_seconds, fio_read_microseconds, fio_read_complement;
/* Into an unsigned: the number of one of the option's choices. */
fio_reader fio_read_choice;
/* Into a bool, which the first of the option's choices makes false. */
fio_reader fio_read_either;
/* Into a const char *. That of a log may be empty. */
fio_reader fio_read_text, fio_read_name, fio_read_log_name;
fio_reader fio_read_amount, fio_read_range, fio_read_delay;
/* Into an array with one member for each direction. */
fio_reader fio_read_numbers, fio_read_ranges, fio_read_splits;
