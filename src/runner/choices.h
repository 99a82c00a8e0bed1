/* Settles what a plan left open, for all set-ups alike, and refuses what cannot work. */
#pragma once

#include "runner/stage.h"

/* Chooses cache modes and engines. Adds a line to `remarks` wherever it took the next best. */
bool choose_methods(struct plan *plan, const struct stage *stage, const struct survey *surveys,
                    GPtrArray *remarks, GError **error);

/* Gives each set-up the largest size that it may use, and says how its data is to be laid out. */
bool choose_sizes(struct plan *plan, const struct survey *surveys, struct data_plan *data,
                  GError **error);

/* The space that a set-up takes in a directory at its fullest. */
uint64_t setup_room_bytes(const struct setup_plan *setup);
bool setup_needs_dataset(const struct setup_plan *setup);
/* Whether a workload makes files of the default size itself, so that a fill must find that size. */
bool setup_needs_trial(const struct setup_plan *setup);
/* What all repeats of a phase write on one set-up; UINT64_MAX if the time decides their number. */
uint64_t bytes_of_repeats(const struct plan *plan, const struct phase_plan *phase,
                          uint64_t repeat_bytes);
