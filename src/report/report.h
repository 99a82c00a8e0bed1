/* What a result says, as a document: the answer first, then the figures, then how far to trust
 * them. */
#pragma once

#include "model/result.h"
#include "report/document.h"

enum layout {
    LAYOUT_TERMINAL,
    LAYOUT_MESSAGE, /* the same, for a reader who did not see the command typed */
    LAYOUT_PAGE,
    LAYOUT_VALUES,
};

struct document *report_build(const struct result *result, enum layout layout, bool verbose);
