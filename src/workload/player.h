/* One stream of a phase that has several: its files, and its way through delay, ramp and laps. */
#pragma once

#include "workload/depot.h"
#include "workload/workload.h"

struct player;

/* What it is told when it is to play. */
struct cue {
    uint64_t until_ns; /* of its own time, which stands still in between */
    atomic_bool *over; /* shared by the phase's players */
};

/* An `endless` one goes round for as long as it is cued. */
struct player *player_new(const struct site *site, const struct stream_plan *plan, bool endless,
                          bool shares_files, GError **error);
void player_free(struct player *player);

/* Its delay and ramp. */
uint64_t player_lead_ns(const struct stream_plan *plan);
/* These two are for the thread that it runs on. */
bool player_equip(struct player *player, struct desk *desk, GError **error);
bool player_play(struct player *player, struct desk *desk, struct cue cue, GError **error);

/* Moves its figures into `whole`, and those that it counts itself into `part`, if there is one. */
void player_collect(struct player *player, struct reading *whole, struct reading *part);
/* Empties the page cache of its files, unless its job keeps that. */
void player_evict(const struct player *player);
uint64_t player_pages_to_evict(const struct player *player);
bool player_flush(const struct player *player, GError **error);
