#include "workload/ledger.h"

#include "base/units.h"
#include "os/machine.h"

#include <inttypes.h>

#define MOST_FLIPPED_BITS 64

struct ledger {
    struct stamp origin;
    bool filled;
    uint32_t *times; /* one for each sector; NULL if all have the origin's */
    uint64_t first_sector;
    size_t times_bytes;
};

/* Some sectors as they were read. */
struct view {
    const struct ledger *ledger;
    const char *data;
    uint64_t first;
    uint64_t end;
};

struct ledger *ledger_new(struct stamp origin, uint64_t start_bytes, uint64_t file_bytes,
                          bool filled, GError **error)
{
    uint64_t bytes = (file_bytes / DATA_SECTOR_BYTES + 1) * sizeof(uint32_t);
    uint32_t *times = bytes <= memory_available_bytes() / 8 ? g_try_malloc0(bytes) : NULL;

    if (!times) {
        error_set(error, STATUS_REFUSED,
                  "--verify would need %s of memory to keep track of %s; "
                  "give a smaller --size",
                  format_size(bytes).text, format_size(file_bytes).text);
        return NULL;
    }

    struct ledger *ledger = g_new(struct ledger, 1);

    *ledger = (struct ledger){origin, filled, times, start_bytes / DATA_SECTOR_BYTES, bytes};
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    g_free(ledger->times);
    g_free(ledger);
}

void *ledger_times(const struct ledger *ledger, size_t *bytes)
{
    *bytes = ledger->times_bytes;
    return ledger->times;
}

static uint32_t *times_from(const struct ledger *ledger, uint64_t sector)
{
    return ledger->times + (sector - ledger->first_sector);
}

static uint64_t time_of(const struct ledger *ledger, uint64_t sector)
{
    return ledger->times ? *times_from(ledger, sector) : ledger->origin.time;
}

static struct stamp stamp_of(const struct ledger *ledger, uint64_t sector)
{
    return (struct stamp){ledger->origin.run, ledger->origin.place + sector * DATA_SECTOR_BYTES,
                          time_of(ledger, sector)};
}

static uint32_t latest(const struct ledger *ledger, uint64_t offset, size_t length)
{
    const uint32_t *times = times_from(ledger, offset / DATA_SECTOR_BYTES);
    uint32_t time = LEDGER_FILL_TIME;

    for (size_t i = 0; i < length / DATA_SECTOR_BYTES; i++)
        time = MAX(time, times[i]);
    return time;
}

struct stamp ledger_stamp_write(struct ledger *ledger, uint64_t offset, size_t length,
                                uint64_t now_ms)
{
    uint32_t *times = times_from(ledger, offset / DATA_SECTOR_BYTES);
    uint32_t time = latest(ledger, offset, length) + 1;

    time = MAX(time, (uint32_t)now_ms);
    for (size_t i = 0; i < length / DATA_SECTOR_BYTES; i++)
        times[i] = time;
    return stamp_of(ledger, offset / DATA_SECTOR_BYTES);
}

bool ledger_has_writes(const struct ledger *ledger, uint64_t offset, size_t length)
{
    return latest(ledger, offset, length) != LEDGER_FILL_TIME;
}

static const char *data_at(const struct view *view, uint64_t sector)
{
    return view->data + (sector - view->first) * DATA_SECTOR_BYTES;
}

/* The sectors must share one time. */
static bool matches(const struct view *view, uint64_t sector, size_t count)
{
    struct stamp stamp = stamp_of(view->ledger, sector);

    return (stamp.time == LEDGER_FILL_TIME && !view->ledger->filled) ||
           data_matches(data_at(view, sector), count * DATA_SECTOR_BYTES, stamp);
}

static unsigned count_flipped_bits(const struct view *view, uint64_t sector, size_t *first_byte)
{
    _Alignas(64) char expected[DATA_SECTOR_BYTES];
    unsigned bits = 0;

    data_fill(expected, sizeof expected, stamp_of(view->ledger, sector));
    for (size_t i = sizeof expected; i-- > 0;) {
        unsigned char difference = (unsigned char)(expected[i] ^ data_at(view, sector)[i]);

        bits += (unsigned)__builtin_popcount(difference);
        if (difference)
            *first_byte = i;
    }
    return bits;
}

/* Whether another sector of the same write did arrive. */
static bool write_partly_arrived(const struct view *view, uint64_t sector, size_t write_bytes)
{
    uint64_t sectors = MAX(write_bytes / DATA_SECTOR_BYTES, 1);
    uint64_t start = sector - sector % sectors;

    for (uint64_t i = MAX(start, view->first); i < MIN(start + sectors, view->end); i++)
        if (time_of(view->ledger, i) == time_of(view->ledger, sector) && matches(view, i, 1))
            return true;
    return false;
}

static struct short_text describe_age(struct stamp stamp, struct stamp expected)
{
    struct short_text out = {"an earlier run"};

    if (stamp.run == expected.run && stamp.time == LEDGER_FILL_TIME)
        g_strlcpy(out.text, "the first filling", sizeof out.text);
    else if (stamp.run == expected.run)
        g_snprintf(out.text, sizeof out.text, "the write at %.3f s", (double)stamp.time / 1000);
    return out;
}

static bool diagnose(const struct view *view, uint64_t sector, size_t write_bytes, GError **error)
{
    const struct stamp expected = stamp_of(view->ledger, sector);
    const uint64_t offset = sector * DATA_SECTOR_BYTES;
    const char *data = data_at(view, sector);
    size_t first_byte = 0;
    unsigned bits = count_flipped_bits(view, sector, &first_byte);
    struct stamp found;
    bool stamped = data_read_stamp(data, &found);

    if (bits <= MOST_FLIPPED_BITS)
        return fail(error, "%u flipped bit%s at offset %" PRIu64, bits, bits == 1 ? "" : "s",
                    offset + first_byte);
    if (data_is_zero(data, DATA_SECTOR_BYTES))
        return fail(error, "zeroed block at offset %" PRIu64, offset);
    if (stamped && found.place != expected.place)
        return fail(
            error, "misplaced block at offset %" PRIu64 ": it was written for offset %" PRIu64 "%s",
            offset, data_place_offset(found.place),
            found.place - data_place_offset(found.place) == view->ledger->origin.place
                ? ""
                : " of another file");
    if (!stamped || (found.run == expected.run && found.time == expected.time))
        return fail(error, "corrupt block at offset %" PRIu64 ": it holds data that we never wrote",
                    offset);
    if (write_partly_arrived(view, sector, write_bytes))
        return fail(
            error,
            "torn block at offset %" PRIu64 ": only part of %s arrived, and this sector is from %s",
            offset, describe_age(expected, expected).text, describe_age(found, expected).text);
    return fail(error, "stale block at offset %" PRIu64 ": it is from %s, and %s was lost", offset,
                describe_age(found, expected).text, describe_age(expected, expected).text);
}

bool ledger_check(const struct ledger *ledger, const void *buffer, uint64_t offset, size_t length,
                  size_t write_bytes, GError **error)
{
    const struct view view = {ledger, buffer, offset / DATA_SECTOR_BYTES,
                              (offset + length) / DATA_SECTOR_BYTES};

    for (uint64_t sector = view.first; sector < view.end;) {
        size_t count = 1;

        while (sector + count < view.end &&
               time_of(ledger, sector + count) == time_of(ledger, sector))
            count++;
        if (!matches(&view, sector, count)) {
            while (matches(&view, sector, 1))
                sector++;
            return diagnose(&view, sector, write_bytes, error);
        }
        sector += count;
    }
    return true;
}

bool ledger_check_against(struct stamp origin, const void *buffer, uint64_t offset, size_t length,
                          GError **error)
{
    return ledger_check(&(struct ledger){origin, true}, buffer, offset, length, length, error);
}
