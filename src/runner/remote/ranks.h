/* Both ends of a link to all ranks. Calls go down a tree from rank 0, and replies merge on the way
 * up. */
#pragma once

#include "runner/remote/link.h"

/* Gives the plan its number of ranks, and refuses what they cannot do together. */
bool ranks_fit_plan(struct plan *plan, GError **error);

/* On rank 0, which answers too. */
struct link *ranks_connect(void);
void ranks_dismiss(void);
/* On every other rank, until it is dismissed. */
void ranks_serve(void);
