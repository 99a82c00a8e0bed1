/* From what the formats found to a result: set-ups, the names of phases, and facts. */
#pragma once

#include "import/paste/reader.h"

/* As for paste_read. It takes the phases out of `paste`. */
struct result *assemble(struct paste *paste, GError **error);
