/*
 * What holds one set-up back, where its own evidence is enough. Each words the finding and returns
 * whether it applies. In a comparison, a cause asks besides that the fast side is free of it.
 */
#pragma once

#include "analysis/gap.h"

bool limit_errors(const struct side *side, struct finding *finding);
bool limit_neighbours(const struct side *side, struct finding *finding);
bool limit_cap(const struct side *side, struct finding *finding);
bool limit_link(const struct side *side, struct finding *finding);
/* For pasted output, which has no fit: small requests, one at a time, straight to the disk. */
bool limit_small_requests(const struct side *side, struct finding *finding);
bool limit_fixed_cost(const struct side *side, struct finding *finding);

/* The part of the device's bytes that were not ours. */
double foreign_share(const struct side *side);
/* Like limit_cap, and tells a cap on bytes from one on requests. */
bool find_cap(const struct side *side, struct finding *finding, bool *by_bytes);
/* What the slowest link on the way to the disk carries, and its name; NAN if unknown. */
double link_bytes_per_s(const struct setup *setup, const char **name);
