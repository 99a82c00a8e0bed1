#include "workload/dealer.h"

#include "base/random.h"
#include "base/units.h"

struct written {
    uint64_t offset;
    uint32_t length;
    uint32_t file;
};

uint64_t dealer_memory_bytes(const struct stream_plan *plan, struct lap lap)
{
    return stream_reads_back(plan)
               ? MIN(lap.ops, lap.bytes / stream_least_bytes(plan)) * sizeof(struct written)
               : 0;
}

struct dealer *dealer_new(const struct stream_plan *plan, const GArray *holdings,
                          const struct io_file *files, uint64_t *random, GError **error)
{
    struct dealer *dealer = g_new0(struct dealer, 1);

    dealer->plan = plan;
    dealer->files = g_new0(struct dealt_file, holdings->len);
    dealer->open = g_new(struct dealt_file *, holdings->len);
    dealer->random = random_next(random);
    dealer->paced = stream_is_paced(plan);
    dealer->written = g_array_new(false, false, sizeof(struct written));
    while (dealer->file_count < holdings->len) {
        const struct holding *holding =
            &g_array_index(holdings, struct holding, dealer->file_count);
        struct dealt_file *file = &dealer->files[dealer->file_count];

        file->io = &files[dealer->file_count++];
        file->start = holding->start + (holding->file ? holding->file->base : 0);
        file->only_filled = holding->file && !holding->file->written &&
                            holding->file->bytes > holding->file->held_bytes;
        if (!picker_init(&file->picker, plan, holding->bytes, &dealer->random)) {
            error_set(error, STATUS_REFUSED, "not enough memory for a map of %s of blocks",
                      format_size(holding->bytes).text);
            dealer_free(dealer);
            return NULL;
        }
    }
    return dealer;
}

void dealer_free(struct dealer *dealer)
{
    for (unsigned i = 0; i < dealer->file_count; i++)
        picker_clear(&dealer->files[i].picker);
    g_array_unref(dealer->written);
    g_free(dealer->files);
    g_free(dealer->open);
    g_free(dealer);
}

static void start_pass(struct dealer *dealer)
{
    for (unsigned i = 0; i < dealer->file_count; i++) {
        dealer->open[i] = &dealer->files[i];
        picker_rewind(&dealer->files[i].picker, &dealer->random);
    }
    dealer->open_count = dealer->file_count;
    dealer->current = dealer->file_count - 1;
    dealer->turn_left = 0;
}

void dealer_start_lap(struct dealer *dealer, struct lap lap, uint64_t own_ns, bool carries_on)
{
    dealer->left = lap;
    dealer->stamp.time = MAX(dealer->stamp.time + 1, own_ns / MILLISECOND);
    dealer->read_back = SIZE_MAX;
    g_array_set_size(dealer->written, 0);
    if (!carries_on)
        start_pass(dealer);
}

bool dealer_start_reading_back(struct dealer *dealer)
{
    if (dealer->read_back != SIZE_MAX || dealer->written->len == 0)
        return false;
    dealer->read_back = 0;
    return true;
}

static uint64_t choose_length(const struct flow *flow, uint64_t *random)
{
    const struct request_size *size = flow->sizes;
    const struct request_size *last = size + flow->size_count - 1;
    double chance = size < last ? random_fraction(random) : 0;

    while (size < last && (chance -= size->share) >= 0)
        size++;
    if (size->most_bytes == size->least_bytes)
        return size->least_bytes;
    return size->least_bytes * (1 + random_below(random, size->most_bytes / size->least_bytes));
}

static enum direction choose_direction(struct dealer *dealer)
{
    unsigned percent = dealer->plan->load.read_percent;

    if (percent == 0 || percent == 100)
        return percent ? DIRECTION_READ : DIRECTION_WRITE;
    return random_below(&dealer->random, 100) < percent ? DIRECTION_READ : DIRECTION_WRITE;
}

static struct dealt_file *choose_file(struct dealer *dealer)
{
    const struct filing *filing = &dealer->plan->filing;

    if (dealer->open_count <= 1)
        return dealer->open[dealer->current = 0];
    if (dealer->turn_left == 0) {
        dealer->current = filing->order == FILES_AT_RANDOM
                              ? (unsigned)random_below(&dealer->random, dealer->open_count)
                              : (dealer->current + 1) % dealer->open_count;
        dealer->turn_left =
            filing->order == FILES_ONE_BY_ONE ? UINT_MAX : MAX(filing->requests_per_turn, 1);
    }
    dealer->turn_left--;
    return dealer->open[dealer->current];
}

/* Files taken one by one keep their order; the others' does not matter once they begin to end. */
static void retire_file(struct dealer *dealer)
{
    dealer->turn_left = 0;
    dealer->open_count--;
    if (dealer->plan->filing.order == FILES_ONE_BY_ONE) {
        dealer->open[0] =
            &dealer->files[MIN(dealer->file_count - dealer->open_count, dealer->file_count - 1)];
        dealer->current = 0;
        dealer->turn_left = UINT_MAX;
    } else {
        dealer->open[dealer->current] = dealer->open[dealer->open_count];
    }
}

static bool place(struct dealer *dealer, enum direction direction, struct request *request)
{
    uint64_t length = choose_length(&dealer->plan->flows[direction], &dealer->random);

    for (bool may_rewind = dealer->left.goes_round; dealer->open_count || may_rewind;) {
        if (!dealer->open_count) {
            start_pass(dealer);
            may_rewind = false;
        }

        struct dealt_file *file = choose_file(dealer);

        if (picker_place(&file->picker, direction, &dealer->random, &request->offset, &length)) {
            request->file = file->io;
            request->offset += file->start;
            request->length = (uint32_t)length;
            return true;
        }
        retire_file(dealer);
    }
    return false;
}

static void make_write(struct dealer *dealer, struct request *request)
{
    const struct stream_plan *plan = dealer->plan;

    request->op = plan->trims ? OP_TRIM : OP_WRITE;
    if (plan->trims)
        return;
    payload_make(&plan->payload, request, dealer->stamp, &dealer->data_random);
    dealer->unsynced++;
    dealer->last_written = request->file;
    if (plan->payload.checking == CHECK_NOW)
        g_array_append_vals(
            dealer->written,
            &(struct written){request->offset, request->length, request->file->number}, 1);
}

static uint64_t deal_read_back(struct dealer *dealer, struct request *request)
{
    if (dealer->read_back == dealer->written->len)
        return DEAL_OVER;

    const struct written *written =
        &g_array_index(dealer->written, struct written, dealer->read_back++);

    *request = (struct request){OP_READ, written->length, dealer->files[written->file].io,
                                written->offset, request->buffer};
    return 0;
}

static uint64_t deal(struct dealer *dealer, struct request *request, uint64_t now_ns,
                     unsigned in_flight)
{
    unsigned sync_after = dealer->plan->syncing.every_writes;

    if (dealer->read_back != SIZE_MAX)
        return deal_read_back(dealer, request);
    if (!dealer->left.bytes || !dealer->left.ops)
        return DEAL_OVER;
    if (sync_after && dealer->unsynced >= sync_after) {
        dealer->unsynced = 0;
        *request = (struct request){OP_SYNC, 0, dealer->last_written, 0, request->buffer};
        return 0;
    }

    enum direction direction = choose_direction(dealer);
    uint64_t held = dealer->paced
                        ? pace_hold(&dealer->pace, &direction, now_ns - dealer->clock_ns, in_flight)
                        : 0;

    if (held)
        return held == DEAL_AFTER_COMPLETION ? held : held + dealer->clock_ns;
    if (!place(dealer, direction, request))
        return DEAL_OVER;
    dealer->left.bytes -= MIN(dealer->left.bytes, request->length);
    dealer->left.ops--;
    if (dealer->paced)
        pace_count(&dealer->pace, direction, request->length);
    request->op = OP_READ;
    if (direction == DIRECTION_WRITE)
        make_write(dealer, request);
    return 0;
}

uint64_t dealer_next(struct dealer *dealer, struct slot *slot, uint64_t now_ns, unsigned in_flight)
{
    uint64_t held = deal(dealer, &slot->request, now_ns, in_flight);

    slot->kind = slot->request.op;
    return held;
}

/* The reads of a mix may come upon blocks that it has not written yet. */
bool dealer_check(const struct dealer *dealer, const struct request *request, GError **error)
{
    if (dealer->read_back != SIZE_MAX)
        return payload_check(request, dealer->shares_files ? NULL : &dealer->stamp, false, error);
    return dealer->plan->payload.checking != CHECK_NOW || stream_writes(dealer->plan) ||
           payload_check(request, NULL, dealer->files[request->file->number].only_filled, error);
}
