#include "workload/hand.h"

#include "base/list.h"
#include "base/random.h"
#include "os/machine.h"
#include "workload/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void hand_free(struct hand *hand)
{
    latencies_clear(&hand->tally.latencies);
    if (hand->buffer)
        memory_unmap(hand->buffer, hand->buffer_bytes);
    g_free(hand);
}

GPtrArray *hands_new(struct workshop *workshop, unsigned count, size_t bytes, GError **error)
{
    g_autoptr(GPtrArray) hands = LIST_OF(hand_free);
    bool fits = (uint64_t)count * bytes <= memory_available_bytes() / 2;

    while (fits && hands->len < count) {
        struct hand *hand = g_new0(struct hand, 1);

        g_ptr_array_add(hands, hand);
        hand->clock = workshop->clock;
        hand->stamp.run = random_next(&workshop->random);
        hand->buffer_bytes = data_room(bytes);
        hand->buffer = memory_map(hand->buffer_bytes);
        fits = hand->buffer != NULL;
    }
    if (fits)
        return g_steal_pointer(&hands);
    error_set(error, STATUS_REFUSED, "%u buffers of %s need more than half of the memory available",
              count, format_size(bytes).text);
    return NULL;
}

void hands_prepare(const GPtrArray *hands, unsigned kinds)
{
    FOR_EACH (struct hand, hand, hands)
        for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++)
            if (kinds & 1U << kind)
                latencies_for(&hand->tally.latencies, kind);
}

void hands_collect(const GPtrArray *hands, struct reading *reading)
{
    double *of = reading->counters.of;

    FOR_EACH (struct hand, hand, hands)
        tally_collect(&hand->tally, reading);
    /* Work on names alone has no throughput, rather than one of 0. */
    if (of[COUNTER_BYTES] == 0)
        of[COUNTER_BYTES] = NAN;
    reading_is_one_repeat(reading);
}

/* A short write is followed by another, which finishes it or tells the cause. */
bool file_finish_put(const struct open_file *file, const char *data, size_t bytes, int64_t done,
                     GError **error)
{
    while (done > 0 && (size_t)done < bytes && !stop_requested()) {
        data += done;
        bytes -= (size_t)done;
        done = call_write(file->fd, data, bytes);
    }
    if (stop_requested())
        return interrupted(error);
    errno = done < 0 ? (int)-done : ENOSPC;
    return done == (int64_t)bytes || tree_failed(file->tree, "write", file->name, error);
}

bool file_get_failed(const struct open_file *file, size_t expected, int64_t done, GError **error)
{
    if (stop_requested())
        return interrupted(error);
    if (done >= 0)
        return fail(error, "%s: a read of scratch file '%s' gave %zu bytes where %zu were written",
                    file->tree->parent->name, file->name, (size_t)done, expected);
    errno = (int)-done;
    return tree_failed(file->tree, "read", file->name, error);
}

bool file_open(struct open_file *file, int flags, GError **error)
{
    file->fd = openat(file->tree->fd, file->name, flags | O_CLOEXEC, 0600);
    return file->fd >= 0 ||
           tree_failed(file->tree, flags & O_CREAT ? "create" : "open", file->name, error);
}

bool file_close(const struct open_file *file, bool fine, GError **error)
{
    return close(file->fd) == 0 ? fine
                                : fine && tree_failed(file->tree, "close", file->name, error);
}

void *keep_site(const struct site *site, const struct workload_type *type, GError **error)
{
    (void)type;
    (void)error;
    return g_memdup2(site, sizeof *site);
}
