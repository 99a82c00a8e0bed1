/* Readers for those of fio's options that have a way of writing all their own. */
#pragma once

#include "import/fio/value.h"

fio_reader fio_read_rw, fio_read_engine, fio_read_filename, fio_read_distribution,
    fio_read_file_service, fio_read_percentiles, fio_read_cpus, fio_read_cpumask;

/* The names in filename= or directory=, where "\:" is a colon within one. */
GPtrArray *fio_split_paths(const char *text);
/* The numbers in a list such as "0,2-3", as an array of unsigned; NULL if it is no such list. */
GArray *fio_cpus_in(const char *list);
