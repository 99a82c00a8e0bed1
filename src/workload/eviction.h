/* Empties the page cache of what a list of players has read. */
#pragma once

#include <glib.h>
#include <stdint.h>

void evict_players_files(const GPtrArray *players);

/*
 * Waits for what is still being read ahead, which cannot be evicted until it is there.
 * `stuck_pages` remembers how many never went, so that pages in other hands cost one wait only.
 */
void evict_late_arrivals(const GPtrArray *players, uint64_t *stuck_pages);
