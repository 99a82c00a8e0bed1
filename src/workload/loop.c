#include "workload/loop.h"

#include "base/random.h"
#include "os/signals.h"

#define INLINE static inline __attribute__((always_inline))

#define CACHED_BATCH_BYTES MIB

/* The loop is compiled once for each of these, so that what one does not need folds away. */
enum variant {
    PLAIN,   /* only reads, and neither checks, paces nor chains requests */
    GENERAL, /* any shape */
    DEALT,   /* whatever the job's dealer deals */
};

struct loop {
    const struct course *course;
    struct job *job;
    struct desk *desk;
    struct window *window;
    GError **error;
    unsigned idle;         /* slots on the desk's stack */
    unsigned in_flight;    /* operations, also those between their two requests */
    unsigned queued;       /* requests in desk->submit */
    unsigned cached_batch; /* 0 for direct I/O */
    uint64_t left;         /* operations that may still start */
    uint64_t now_ns;
    uint64_t look_up_ns; /* the deadline, or the recorder's next mark */
    uint64_t held_ns;    /* what the dealer last answered */
    struct slot *ahead;  /* made ready while the queue was full */
    bool slept;          /* we waited for the next operation to fall due */
    bool failed;
};

static bool verifies(const struct course *course)
{
    return course->dataset && course->dataset->ledgers[0];
}

void loop_prepare(const struct course *course, struct job *job)
{
    latencies_for(&job->tally.latencies, course->shape.kind);
    if (course->shape.mixed)
        latencies_for(&job->tally.latencies, OP_WRITE);
}

static void make_data(const struct course *course, struct job *job, struct request *request)
{
    const struct dataset *dataset = course->dataset;
    struct stamp stamp = {random_next(&job->random), request->offset, job->issued};

    if (verifies(course))
        stamp =
            ledger_stamp_write(dataset->ledgers[request->file->number], request->offset,
                               request->length, (clock_now_ns() - dataset->born_ns) / MILLISECOND);
    request->op = OP_WRITE;
    data_fill(request->buffer, request->length, stamp);
}

INLINE void place(struct loop *loop, struct slot *slot, bool plain)
{
    const struct course *course = loop->course;
    struct request *request = &slot->request;
    uint64_t offset;
    uint64_t file = 0;

    if (!plain && course->steering.place) {
        course->steering.place(course->steering.context, &offset, &request->length);
        file = offset / course->file_bytes;
        request->offset = offset % course->file_bytes;
    } else {
        struct pattern *pattern = &loop->job->pattern;
        uint64_t block =
            !plain && course->lane_blocks
                ? pattern_next_in_lane(pattern, slot->kind == OP_WRITE, course->lane_blocks)
                : pattern_next(pattern);

        if (course->file_count > 1) {
            file = block / course->blocks_per_file;
            block %= course->blocks_per_file;
        }
        request->offset = block * course->load.block_bytes;
        request->length = (uint32_t)course->load.block_bytes;
    }
    request->file = &loop->job->files[file];
}

INLINE struct slot *make_ready(struct loop *loop, bool plain)
{
    const struct course *course = loop->course;
    struct slot *slot = loop->desk->idle[--loop->idle];

    if (!plain)
        slot->kind = course->shape.mixed &&
                             random_below(&loop->job->random, 100) >= course->load.read_percent
                         ? OP_WRITE
                         : course->shape.kind;
    place(loop, slot, plain);
    slot->request.op = OP_READ;
    if (plain)
        return slot;
    if (slot->kind == OP_WRITE || slot->kind == OP_SYNC)
        make_data(course, loop->job, &slot->request);
    else if (slot->kind == OP_TRIM)
        slot->request.op = OP_TRIM;
    return slot;
}

/* Jobs take turns, and time between windows does not count. */
INLINE uint64_t due_ns(const struct loop *loop, uint64_t later)
{
    const struct course *course = loop->course;
    double turn = (double)(loop->job->issued + later) * course->load.jobs + loop->job->index;

    return loop->window->start_ns + (uint64_t)(turn * 1e9 / course->load.ops_per_s) -
           course->measured_ns;
}

/*
 * A device sees nothing of a batch until the kernel has prepared all of it, so a starving queue is
 * fed in small batches, and only a well-filled one in large. Requests still in flight show that
 * buffered I/O is reaching the device.
 */
INLINE unsigned batch_limit(const struct loop *loop)
{
    return loop->cached_batch && !loop->in_flight ? loop->cached_batch : 2 + loop->in_flight / 16;
}

/* What the page cache answers ends at once, and a small batch's buffers stay in the CPU's cache. */
static unsigned cached_batch_of(const struct course *course, const struct desk *desk)
{
    if (course->engine->touches_nothing)
        return desk->shape.depth;
    return course->load.cache == CACHE_DIRECT
               ? 0
               : (unsigned)CLAMP(CACHED_BATCH_BYTES / course->load.block_bytes, 1,
                                 desk->shape.depth);
}

INLINE unsigned room_of(const struct loop *loop)
{
    return (unsigned)MIN(loop->desk->shape.depth - loop->in_flight, loop->left);
}

/* Under a fixed rate, time counts from when a request was due, unless it was our sleep that was
 * late. */
INLINE uint64_t start_of(struct loop *loop, unsigned later, bool plain)
{
    if (plain || loop->course->load.ops_per_s == 0 || (later == 0 && loop->slept))
        return loop->now_ns;
    return due_ns(loop, later);
}

INLINE void count_started(struct loop *loop, unsigned count)
{
    loop->job->issued += count;
    loop->queued += count;
    loop->in_flight += count;
    loop->left -= count;
    if (loop->job->recorder)
        loop->job->tally.depths[MIN(g_bit_storage(loop->in_flight), TRACE_DEPTH_LEVELS) - 1] +=
            count;
}

INLINE void start_dealt(struct loop *loop)
{
    struct desk *desk = loop->desk;
    unsigned limit =
        loop->course->batching.submit ? loop->course->batching.submit : batch_limit(loop);
    unsigned most = MIN(room_of(loop), limit);
    unsigned count = 0;

    for (loop->held_ns = 0; count < most; count++) {
        struct slot *slot = desk->idle[loop->idle - 1];

        loop->held_ns = dealer_next(loop->job->dealer, slot, loop->now_ns, loop->in_flight + count);
        if (loop->held_ns)
            break;
        desk->submit[count] = &slot->request;
        loop->idle--;
    }
    if (count)
        loop->now_ns = fast_clock_ns(&loop->course->clock);
    for (unsigned i = 0; i < count; i++)
        ((struct slot *)desk->submit[i])->started_ns = loop->now_ns;
    count_started(loop, count);
    if (loop->held_ns == DEAL_OVER) {
        loop->window->dealt_out = true;
        loop->left = 0;
    }
}

INLINE void start_operations(struct loop *loop, bool plain)
{
    struct request **submit = loop->desk->submit + loop->queued;
    unsigned room = room_of(loop);
    unsigned limit = batch_limit(loop);
    unsigned count = MIN(room, limit);

    while (!plain && loop->course->load.ops_per_s > 0 && count &&
           due_ns(loop, count - 1) > loop->now_ns)
        count--;
    for (unsigned i = 0; i < count; i++) {
        struct slot *slot =
            !plain && loop->ahead ? g_steal_pointer(&loop->ahead) : make_ready(loop, plain);

        slot->started_ns = loop->now_ns;
        submit[i] = &slot->request;
    }
    /* Making and checking data is no part of a request's time. */
    if (!plain && count) {
        loop->now_ns = fast_clock_ns(&loop->course->clock);
        for (unsigned i = 0; i < count; i++)
            ((struct slot *)submit[i])->started_ns = start_of(loop, i, plain);
        loop->slept = false;
    }
    count_started(loop, count);
}

INLINE bool wants_look_ahead(const struct loop *loop, bool plain)
{
    const struct course *course = loop->course;

    return !plain && !loop->ahead && loop->left && course->shape.kind == OP_WRITE &&
           course->load.block_bytes >= LOOK_AHEAD_BYTES && course->load.cache == CACHE_DIRECT &&
           course->engine->queues && course->dataset && course->load.ops_per_s == 0;
}

INLINE uint64_t wait_until(const struct loop *loop, uint64_t until_ns)
{
    until_ns = MIN(until_ns, loop->look_up_ns);
    return CLAMP(until_ns - MIN(until_ns, loop->now_ns), 1, LONGEST_SLEEP_NS);
}

/* How long to wait for a completion: not at all while there is something better to do. */
INLINE uint64_t choose_wait(struct loop *loop, bool plain)
{
    if (!room_of(loop))
        return wants_look_ahead(loop, plain) ? 0 : WAIT_FOREVER;
    if (plain || loop->course->load.ops_per_s == 0 || due_ns(loop, 0) <= loop->now_ns)
        return 0;
    loop->slept = true;
    return wait_until(loop, due_ns(loop, 0));
}

INLINE void choose_dealt_wait(const struct loop *loop, struct batch *batch)
{
    const struct batching *batching = &loop->course->batching;

    if (loop->queued && loop->job->recorder && loop->job->recorder->splits)
        batch->submitted = recorder_note_submission;
    batch->clock = &loop->course->clock;
    batch->most = batching->reap_most;
    if (loop->held_ns && loop->held_ns < DEAL_AFTER_COMPLETION) {
        batch->wait_ns = wait_until(loop, loop->held_ns);
    } else if ((loop->held_ns || !room_of(loop)) && loop->in_flight && !batching->spin) {
        batch->wait_ns = WAIT_FOREVER;
        batch->least = MIN(batching->reap_least, loop->in_flight);
        batch->most = batch->most ? MAX(batch->most, batch->least) : 0;
    }
}

INLINE void stop_starting(struct loop *loop)
{
    /* A block made ready has its place in the pattern and the ledger, so it must go out. */
    loop->left = loop->ahead != NULL;
}

/* Only the first error is kept. */
static GError **note_failure(struct loop *loop)
{
    loop->failed = true;
    stop_starting(loop);
    return unless_set(loop->error);
}

/* Checks what was read, and queues an operation's second request. False if it is not over. */
static bool follow_up(struct loop *loop, struct slot *slot)
{
    const struct course *course = loop->course;
    struct request *request = &slot->request;
    GError *mismatch = NULL;

    if (request->op == OP_READ && verifies(course) &&
        !dataset_check_read(course->dataset, request, &mismatch))
        g_propagate_error(note_failure(loop), mismatch);
    if (loop->failed)
        return true;
    if (slot->kind == OP_REWRITE && request->op == OP_READ)
        make_data(course, loop->job, request);
    else if (slot->kind == OP_SYNC && request->op == OP_WRITE)
        request->op = OP_SYNC;
    else
        return true;
    loop->desk->submit[loop->queued++] = request;
    return false;
}

INLINE bool succeeded(const struct request *request, bool plain)
{
    return !plain && request->op == OP_SYNC ? request->result >= 0
                                            : request->result == request->length;
}

static bool finish_dealt(struct loop *loop, const struct request *request, uint64_t latency_ns)
{
    struct recorder *recorder = loop->job->recorder;
    GError *mismatch = NULL;

    if (request->op == OP_READ && !dealer_check(loop->job->dealer, request, &mismatch))
        g_propagate_error(note_failure(loop), mismatch);
    if (recorder && (recorder->splits || recorder->tracing.each_request))
        recorder_add_request(recorder, (const struct slot *)request, loop->now_ns, latency_ns);
    return true;
}

INLINE void finish_operations(struct loop *loop, unsigned count, enum variant variant)
{
    const struct steering *steering = &loop->course->steering;
    struct tally *tally = &loop->job->tally;
    struct request *const *done = loop->desk->done;
    uint64_t plain_latency_ns = 0;
    uint64_t plain_reads = 0;

    for (unsigned i = 0; i < count; i++) {
        struct slot *slot = (struct slot *)done[i];
        uint64_t latency_ns = loop->now_ns - MIN(slot->started_ns, loop->now_ns);

        if (G_UNLIKELY(!succeeded(&slot->request, variant == PLAIN))) {
            request_failed(&slot->request, note_failure(loop));
        } else if (variant == PLAIN) {
            histogram_add(tally->latencies.of[OP_READ], latency_ns);
            plain_latency_ns += latency_ns;
            plain_reads++;
        } else if (variant == DEALT ? finish_dealt(loop, &slot->request, latency_ns)
                                    : follow_up(loop, slot)) {
            histogram_add(tally->latencies.of[slot->kind], latency_ns);
            tally->ops[slot->kind]++;
            tally->bytes[slot->kind] += slot->request.length;
            tally->latency_ns[slot->kind] += latency_ns;
            if (variant == GENERAL && steering->done)
                steering->done(steering->context, latency_ns);
        } else {
            continue;
        }
        loop->desk->idle[loop->idle++] = slot;
        loop->in_flight--;
    }
    tally->latency_ns[OP_READ] += plain_latency_ns;
    tally->ops[OP_READ] += plain_reads;
    tally->bytes[OP_READ] += plain_reads * loop->course->load.block_bytes;
}

INLINE bool is_called_off(const struct loop *loop)
{
    return stop_requested() || atomic_load_explicit(loop->window->over, memory_order_relaxed);
}

INLINE void plan_to_look_up(struct loop *loop)
{
    const struct recorder *recorder = loop->job->recorder;

    loop->look_up_ns = MIN(loop->window->deadline_ns, recorder ? recorder->due_ns : UINT64_MAX);
}

INLINE void look_up(struct loop *loop)
{
    struct recorder *recorder = loop->job->recorder;

    if (recorder && loop->now_ns >= recorder->due_ns)
        recorder_mark(recorder, &loop->job->tally, loop->now_ns);
    plan_to_look_up(loop);
    if (loop->left && (loop->now_ns >= loop->window->deadline_ns || is_called_off(loop)))
        stop_starting(loop);
}

INLINE bool run(struct loop *loop, enum variant variant)
{
    const struct course *course = loop->course;
    struct desk *desk = loop->desk;
    bool plain = variant == PLAIN;

    loop->now_ns = fast_clock_ns(&course->clock);
    plan_to_look_up(loop);
    while (loop->left || loop->in_flight) {
        struct batch batch = {.submit = desk->submit, .done = desk->done};
        int count = 0;

        if (variant == DEALT) {
            start_dealt(loop);
            choose_dealt_wait(loop, &batch);
        } else {
            if (!loop->queued && loop->in_flight == desk->shape.depth &&
                wants_look_ahead(loop, plain))
                loop->ahead = make_ready(loop, plain);
            start_operations(loop, plain);
            batch.wait_ns = choose_wait(loop, plain);
        }
        batch.count = loop->queued;
        if (plain || loop->in_flight)
            count = course->engine->exchange(desk->engine, &batch);
        else if (batch.wait_ns)
            clock_sleep_ns(batch.wait_ns);
        loop->queued = 0;
        loop->now_ns = fast_clock_ns(&course->clock);
        if (G_UNLIKELY(count < 0))
            return fail(note_failure(loop), "%s: %s failed: %s", loop->job->files[0].name,
                        course->engine->name, g_strerror(-count));
        finish_operations(loop, (unsigned)count, variant);
        if (G_UNLIKELY(loop->now_ns >= loop->look_up_ns || is_called_off(loop)))
            look_up(loop);
    }
    return !loop->failed;
}

bool loop_run(const struct course *course, struct job *job, struct desk *desk,
              struct window *window, GError **error)
{
    bool plain = course->shape.kind == OP_READ && !course->shape.mixed && !verifies(course) &&
                 !course->steering.place && course->load.ops_per_s == 0;
    uint64_t in_pass = window->one_pass ? pattern_left_in_pass(&job->pattern) : UINT64_MAX;
    struct loop loop = {
        .course = course,
        .job = job,
        .desk = desk,
        .window = window,
        .error = error,
        .cached_batch = cached_batch_of(course, desk),
        .left = MIN(window->most_ops, in_pass),
    };

    for (; loop.idle < desk->slot_count; loop.idle++) {
        desk->idle[loop.idle] = &desk->slots[desk->slot_count - 1 - loop.idle];
        desk->idle[loop.idle]->request.result = 0;
    }
    if (course->load.ops_per_s > 0 || (job->dealer && job->dealer->paced))
        clock_sharpen_sleeps();

    bool fine = job->dealer ? run(&loop, DEALT) : plain ? run(&loop, PLAIN) : run(&loop, GENERAL);

    /* Closing the engine is the only way to be rid of requests that it still holds. */
    if (loop.in_flight)
        desk_clear(desk);
    return fine;
}
