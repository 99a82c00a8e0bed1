/* Data among ranks: each writes its own, and reads what the rank before it wrote. */
#pragma once

#include "workload/dataset.h"

/* Gives every other rank's dataset, which has no file yet, the one that rank 0 has made. */
bool sharing_join_file(struct dataset *dataset, GError **error);

/*
 * Makes `borrowed` the data of the rank before this one as it now stands, with its ledger.
 * All ranks call it at once. It starts as NULL, and is freed before `own`.
 */
bool sharing_borrow(struct dataset *own, struct dataset **borrowed, GError **error);
