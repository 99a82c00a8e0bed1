/* What a stream's writes carry, and whether its reads got that back. */
#pragma once

#include "model/stream_plan.h"
#include "workload/data.h"
#include "workload/desk.h"

/* Fills the buffers that writes will use again and again. */
void payload_prepare(const struct payload *payload, struct desk *desk, uint64_t *random);
/* Checked data is the same for a place throughout a lap, so its writes may overlap. */
void payload_make(const struct payload *payload, struct request *request, struct stamp lap,
                  uint64_t *random);
/* With no `lap`, any write of ours to that place will do; the layout only if it `takes_filling`. */
bool payload_check(const struct request *request, const struct stamp *lap, bool takes_filling,
                   GError **error);
