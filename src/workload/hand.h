/* One thread of a workload that makes its own system calls: its buffer, its data and its tally. */
#pragma once

#include "os/call.h"
#include "os/signals.h"
#include "workload/plot.h"
#include "workload/workload.h"

struct hand {
    struct tally tally;
    struct fast_clock clock;
    uint64_t mark_ns; /* when the operation under way began */
    char *buffer;
    size_t buffer_bytes;
    struct stamp stamp;
};

/* A file that is open in a tree. */
struct open_file {
    const struct tree *tree;
    const char *name;
    int fd;
};

/* `count` of them, each with a buffer for requests of up to `bytes`. */
GPtrArray *hands_new(struct workshop *workshop, unsigned count, size_t bytes, GError **error);
/* Allocates the histograms for these kinds, a set of 1 << kind. */
void hands_prepare(const GPtrArray *hands, unsigned kinds);
/* Moves their tallies into one repeat's reading. */
void hands_collect(const GPtrArray *hands, struct reading *reading);

static inline void reading_is_one_repeat(struct reading *reading)
{
    reading->counters.of[COUNTER_REPEATS] = 1;
    reading->totals_per_repeat = true;
}

static inline void hand_start(struct hand *hand)
{
    hand->mark_ns = fast_clock_ns(&hand->clock);
}

/* Counts an operation as done. The next one begins at the same reading of the clock. */
static inline void hand_count(struct hand *hand, enum op_kind kind)
{
    uint64_t now_ns = fast_clock_ns(&hand->clock);
    uint64_t ns = now_ns > hand->mark_ns ? now_ns - hand->mark_ns : 0;

    hand->mark_ns = now_ns;
    hand->tally.ops[kind]++;
    hand->tally.latency_ns[kind] += ns;
    histogram_add(hand->tally.latencies.of[kind], ns);
}

/* Puts data into the buffer that was never written before. */
static inline void hand_refill(struct hand *hand, size_t bytes)
{
    hand->stamp.time++;
    data_fill(hand->buffer, bytes, hand->stamp);
}

/* What file_put and file_get do about a signal, or a call that returned `done` and fell short. */
bool file_finish_put(const struct open_file *file, const char *data, size_t bytes, int64_t done,
                     GError **error);
bool file_get_failed(const struct open_file *file, size_t expected, int64_t done, GError **error);

/* This and the next work at the file's own position, and fail once a signal has come. */
static inline bool file_put(const struct open_file *file, const char *data, size_t bytes,
                            GError **error)
{
    int64_t done = call_write(file->fd, data, bytes);

    return G_LIKELY(done == (int64_t)bytes && !stop_requested()) ||
           file_finish_put(file, data, bytes, done, error);
}

static inline bool file_get(const struct open_file *file, char *buffer, size_t asked,
                            size_t expected, GError **error)
{
    int64_t done = call_read(file->fd, buffer, asked);

    return G_LIKELY(done == (int64_t)expected && !stop_requested()) ||
           file_get_failed(file, expected, done, error);
}

bool file_open(struct open_file *file, int flags, GError **error);
/* Returns `fine`, unless closing fails. */
bool file_close(const struct open_file *file, bool fine, GError **error);

/* The `prepare` of a workload that keeps nothing between repeats: its state is a copy of `site`. */
void *keep_site(const struct site *site, const struct workload_type *type, GError **error);

/* The rest of such a workload's row in the table. */
#define REPEATS_IN_TREES                                                                           \
    .footing = ON_DIRECTORY, .writes = true, .primary = METRIC_REAL_S, .least_repeats = 1,         \
    .prepare = keep_site, .release = g_free
