#include "workload/eviction.h"

#include "base/list.h"
#include "os/signals.h"
#include "workload/player.h"

#define LOOK_NS (5 * MILLISECOND)
#define MOST_IDLE_LOOKS 200

void evict_players_files(const GPtrArray *players)
{
    FOR_EACH (const struct player, player, players)
        player_evict(player);
}

void evict_late_arrivals(const GPtrArray *players, uint64_t *stuck_pages)
{
    uint64_t fewest = UINT64_MAX;
    unsigned idle_looks = 0;

    while (!stop_requested()) {
        uint64_t pages = 0;

        FOR_EACH (const struct player, player, players)
            pages += player_pages_to_evict(player);
        idle_looks = pages < fewest ? 0 : idle_looks + 1;
        fewest = MIN(fewest, pages);
        if (idle_looks == MOST_IDLE_LOOKS)
            *stuck_pages = pages;
        if (pages <= *stuck_pages)
            return;
        clock_sleep_ns(LOOK_NS);
        evict_players_files(players);
    }
}
