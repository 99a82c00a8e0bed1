/* What a result says, as a document: the answer first, then the figures, then how far to trust
 * them. */
#pragma once

#include "model/result.h"
#include "report/document.h"

struct document *report_build(const struct result *result, bool verbose);
