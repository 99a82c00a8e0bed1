/* What --cmdhelp and --enghelp print, from the table of fio's options. */
#pragma once

#include "base/error.h"

/* docs/fio-options.md. */
char *fio_reference_page(void);
char *fio_reference_entry(const char *name, GError **error);
char *fio_reference_engines(void);
