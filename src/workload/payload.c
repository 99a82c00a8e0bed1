#include "workload/payload.h"

#include "base/random.h"
#include "workload/ledger.h"

#include <inttypes.h>
#include <string.h>

void payload_prepare(const struct payload *payload, struct desk *desk, uint64_t *random)
{
    for (unsigned i = 0; i < desk->slot_count && !payload->checking; i++) {
        void *buffer = desk->slots[i].request.buffer;

        if (payload->content == CONTENT_REUSED)
            data_fill(buffer, desk->shape.block_bytes, (struct stamp){random_next(random)});
        else if (payload->content == CONTENT_ZEROS)
            memset(buffer, 0, desk->shape.block_bytes);
    }
}

static void touch_each_sector(const struct request *request, uint64_t mark)
{
    for (size_t at = 0; at < request->length; at += DATA_SECTOR_BYTES)
        *(uint64_t *)((char *)request->buffer + at) = mark + at;
}

static void zero_part_of_each_chunk(const struct payload *payload, const struct request *request)
{
    size_t chunk = payload->zero_chunk_bytes ? payload->zero_chunk_bytes : request->length;
    size_t kept = chunk * (100 - payload->zero_percent) / 100;

    for (size_t at = kept; at < request->length; at += chunk)
        memset((char *)request->buffer + at, 0, MIN(chunk - kept, request->length - at));
}

void payload_make(const struct payload *payload, struct request *request, struct stamp lap,
                  uint64_t *random)
{
    lap.place = request->offset;
    if (payload->checking) {
        data_fill(request->buffer, request->length, lap);
    } else if (payload->content == CONTENT_REUSED) {
        touch_each_sector(request, random_next(random));
    } else if (payload->content == CONTENT_FRESH) {
        lap.run = random_next(random);
        data_fill(request->buffer, request->length, lap);
        if (payload->zero_percent)
            zero_part_of_each_chunk(payload, request);
    } else if (!data_is_zero(request->buffer, MIN(request->length, DATA_SECTOR_BYTES))) {
        /* A read has used the buffer. */
        memset(request->buffer, 0, request->length);
    }
}

static bool check_any(const char *sector, uint64_t offset, bool takes_filling, GError **error)
{
    struct stamp found;

    if (!data_read_stamp(sector, &found))
        return fail(error,
                    "%s block at offset %" PRIu64
                    ", or one that no verifying job of ioverdict wrote",
                    data_is_zero(sector, DATA_SECTOR_BYTES) ? "zeroed" : "corrupt", offset);
    if (found.time == LEDGER_FILL_TIME && !takes_filling)
        return fail(error,
                    "stale block at offset %" PRIu64
                    ": no write has reached it since the file was laid out",
                    offset);
    found.place = 0;
    return ledger_check_against(found, sector, offset, DATA_SECTOR_BYTES, error);
}

static bool is_all_one_write(const struct request *request, bool takes_filling)
{
    struct stamp found;

    return data_read_stamp(request->buffer, &found) && found.place == request->offset &&
           (takes_filling || found.time != LEDGER_FILL_TIME) &&
           data_matches(request->buffer, request->length, found);
}

bool payload_check(const struct request *request, const struct stamp *lap, bool takes_filling,
                   GError **error)
{
    bool fine = !lap || ledger_check_against(*lap, request->buffer, request->offset,
                                             request->length, error);

    if (!lap && !is_all_one_write(request, takes_filling))
        for (size_t at = 0; fine && at < request->length; at += DATA_SECTOR_BYTES)
            fine =
                check_any((char *)request->buffer + at, request->offset + at, takes_filling, error);
    if (!fine)
        g_prefix_error(error, "%s: data mismatch: ", request->file->name);
    return fine;
}
