/* How a stream's limits divide its work into laps, as fio does. Each starts at the files' start. */
#pragma once

#include "workload/dealer.h"
#include "workload/stream_files.h"
#include "workload/tally.h"

bool laps_drop_cache(const struct stream_plan *plan);
/* After each lap. Going by time, fio closes files only once it has run through several in order. */
bool laps_sync(const struct stream_files *files);

struct lap lap_first(const struct stream_files *files);
/* `done` is all that the stream has counted, with what it read back. */
struct lap lap_after(const struct stream_files *files, const struct tally *done);
bool laps_are_over(const struct stream_files *files, const struct tally *done, uint64_t laps_done);
