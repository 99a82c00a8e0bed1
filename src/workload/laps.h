/* How a stream's limits divide its work into laps, and into passes over its files, as fio does. */
#pragma once

#include "workload/dealer.h"
#include "workload/stream_files.h"

bool laps_drop_cache(const struct stream_plan *plan);
/* Laps that each stop short of the files' end take up where the last one stopped. */
bool laps_carry_on(const struct stream_files *files);
uint64_t lap_count(const struct stream_files *files);
/* fio opens the files afresh for each pass, which empties their cache and may sync them. */
bool lap_has_passes(const struct stream_files *files);
/* After each pass. Going by time, fio closes files only once it has run through several in order.
 */
bool laps_sync(const struct stream_files *files);
struct lap lap_whole(const struct stream_files *files);
