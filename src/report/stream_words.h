/* What a phase's streams would do, in words. */
#pragma once

#include "model/plan.h"
#include "report/document.h"

/* A line for each job. Paths are left out unless the very files that are named would be used. */
void document_add_streams(struct document *document, const struct phase_plan *phase,
                          bool files_as_named);
