/* Deals out a stream's requests one by one: which way, how long, to which file, and when. */
#pragma once

#include "workload/file_plan.h"
#include "workload/pace.h"
#include "workload/payload.h"
#include "workload/picker.h"

#define DEAL_AFTER_COMPLETION PACE_AFTER_COMPLETION
#define DEAL_OVER UINT64_MAX

struct dealt_file {
    const struct io_file *io;
    uint64_t start;
    bool only_filled; /* by this run, and no stream writes to it */
    struct picker picker;
};

/* How much a lap does. */
struct lap {
    uint64_t bytes;
    uint64_t ops;
    bool goes_round; /* covering the files does not end it */
};

struct dealer {
    const struct stream_plan *plan;
    struct dealt_file *files;
    unsigned file_count;
    struct dealt_file **open; /* those that this pass has not yet covered */
    unsigned open_count;
    unsigned current;
    unsigned turn_left;
    struct lap left;
    uint64_t random;
    uint64_t data_random;

    bool paced;
    struct pace pace;
    uint64_t clock_ns; /* the fast clock's reading, less the stream's own time */

    unsigned unsynced;
    const struct io_file *last_written;

    struct stamp stamp;
    bool shares_files; /* with a stream that writes at the same time */
    GArray *written;   /* in this lap, if they are to be read back */
    size_t read_back;  /* of those; SIZE_MAX while it is still writing */
};

/* `files` has one for each holding, and outlives the dealer. */
struct dealer *dealer_new(const struct stream_plan *plan, const GArray *holdings,
                          const struct io_file *files, uint64_t *random, GError **error);
void dealer_free(struct dealer *dealer);

/* Goes back to the start of the files, unless the lap only `carries_on` with new limits. */
void dealer_start_lap(struct dealer *dealer, struct lap lap, uint64_t own_ns, bool carries_on);
/* From now on it deals a read for each of the lap's writes. False if there are none to check. */
bool dealer_start_reading_back(struct dealer *dealer);

/* Fills in the slot and returns 0; or else the time at which to ask again, or a DEAL_ constant. */
uint64_t dealer_next(struct dealer *dealer, struct slot *slot, uint64_t now_ns, unsigned in_flight);
/* For each read that has ended. */
bool dealer_check(const struct dealer *dealer, const struct request *request, GError **error);

/* What reading back takes, at most. */
uint64_t dealer_memory_bytes(const struct stream_plan *plan, struct lap lap);
