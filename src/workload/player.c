#include "workload/player.h"

#include "base/random.h"
#include "os/machine.h"
#include "os/signals.h"
#include "os/thread.h"
#include "workload/laps.h"

#include <string.h>

/* Of the memory available, for each of a job's lists. */
#define LIST_SHARE 8

enum act {
    ACT_WAITING,
    ACT_RAMPING,
    ACT_COUNTING,
    ACT_DONE,
};

struct player {
    const struct stream_plan *plan;
    struct stream_files files;
    struct engine_extras extras;
    struct course course;
    struct job job;
    struct dealer *dealer;
    struct recorder recorder;
    bool endless;
    bool plain; /* simple enough for the loop to place its requests by itself */

    enum act act;
    uint64_t own_ns;
    uint64_t counts_from_ns;
    uint64_t laps;
    bool went_round;
    bool failed;
    uint64_t plain_ops_left;
    struct tally ramp;
    struct counters own; /* of its thread, while it counts */
};

static bool is_plain(const struct player *player)
{
    const struct stream_plan *plan = player->plan;
    const struct batching *batching = &plan->batching;
    enum walk walk = walk_of(plan, DIRECTION_READ);

    return !stream_writes(plan) && player->files.count == 1 && !stream_is_paced(plan) &&
           stream_least_bytes(plan) == stream_most_bytes(plan) &&
           (walk == WALK_SHUFFLED || (walk == WALK_IN_ORDER && !plan->placing.gap_bytes)) &&
           player->dealer->files[0].start % stream_least_bytes(plan) == 0 &&
           !plan->payload.checking && !plan->tracing.each_request && !player->recorder.splits &&
           !(batching->submit || batching->reap_least || batching->reap_most || batching->spin);
}

static bool check_lists(struct player *player, GError **error)
{
    const struct stream_plan *plan = player->plan;
    uint64_t needed = dealer_memory_bytes(plan, lap_first(&player->files));
    uint64_t room = needed || plan->tracing.each_request
                        ? MIN(memory_available_bytes() / LIST_SHARE, UINT32_MAX)
                        : 0;

    player->recorder.most_requests = room / sizeof(struct trace_entry);
    return needed <= room || refuse(error,
                                    "job '%s' would need %s of memory to keep track of what it is "
                                    "to verify; give a smaller size or larger blocks",
                                    plan->name, format_size(needed).text);
}

static bool set_up(struct player *player, const struct site *site, GError **error)
{
    const struct stream_plan *plan = player->plan;
    uint64_t *random = &site->workshop->random;
    /* Set-ups that kept in step on one file would find each other's blocks in the disk's cache. */
    uint64_t seed = plan->seed && site->setup->files_as_named ? plan->seed : random_next(random);

    if (!stream_files_open(&player->files, site->depot, plan, error) ||
        !(player->dealer =
              dealer_new(plan, player->files.holdings, player->files.of, &seed, error)))
        return false;
    player->dealer->data_random = random_next(random);
    player->dealer->stamp.run = random_next(random);
    player->plain = is_plain(player);
    player->job.random = random_next(&seed);
    player->job.files[0] = player->files.of[0];
    player->job.dealer = player->plain ? NULL : player->dealer;
    player->extras = (struct engine_extras){plan->ring};
    player_evict(player);
    return check_lists(player, error);
}

struct player *player_new(const struct site *site, const struct stream_plan *plan, bool endless,
                          bool shares_files, GError **error)
{
    struct player *player = g_new0(struct player, 1);

    player->plan = plan;
    player->endless = endless;
    player->own = counters_unknown();
    player->recorder.tracing = plan->tracing;
    player->course = (struct course){
        .load = {.cache = plan->load.cache, .block_bytes = stream_most_bytes(plan), .jobs = 1},
        .batching = plan->batching,
        .engine = engine_find(plan->load.engine, NULL),
        .file_count = 1,
        .clock = site->workshop->clock,
    };
    player->recorder.splits = plan->tracing.interval_ns && player->course.engine->queues &&
                              !player->course.engine->touches_nothing;
    if (set_up(player, site, error)) {
        player->dealer->shares_files = shares_files;
        return player;
    }
    player_free(player);
    return NULL;
}

void player_evict(const struct player *player)
{
    if (!player->plan->keeps_cache)
        stream_files_evict(&player->files);
}

uint64_t player_pages_to_evict(const struct player *player)
{
    return player->plan->keeps_cache ? 0 : stream_files_cached_pages(&player->files);
}

void player_free(struct player *player)
{
    stream_files_close(&player->files);
    g_clear_pointer(&player->dealer, dealer_free);
    g_clear_pointer(&player->recorder.trace, trace_unref);
    tally_clear(&player->job.tally);
    tally_clear(&player->ramp);
    g_free(player);
}

uint64_t player_lead_ns(const struct stream_plan *plan)
{
    return plan->timing.delay_ns + plan->timing.ramp_ns;
}

static void prepare_tally(struct player *player)
{
    const struct stream_plan *plan = player->plan;
    struct latencies *latencies = &player->job.tally.latencies;

    if (stream_reads(plan) || plan->payload.checking == CHECK_NOW)
        latencies_for(latencies, OP_READ);
    if (stream_writes(plan))
        latencies_for(latencies, plan->trims ? OP_TRIM : OP_WRITE);
    if (plan->syncing.every_writes)
        latencies_for(latencies, OP_SYNC);
}

static bool has_ring_options(const struct ring_options *ring)
{
    return ring->poll_device || ring->submit_thread || ring->async_every;
}

bool player_equip(struct player *player, struct desk *desk, GError **error)
{
    const struct stream_plan *plan = player->plan;
    const struct engine_type *engine = player->course.engine;
    struct desk_shape shape = {engine, engine->queues ? MAX(plan->load.depth, 1) : 1,
                               stream_most_bytes(plan), plan->load.cache == CACHE_DIRECT,
                               has_ring_options(&plan->ring) ? &player->extras : NULL};

    prepare_tally(player);
    if (!desk_equip(desk, shape, player->files.of, player->files.count, error))
        return false;
    if (stream_writes(plan))
        payload_prepare(&plan->payload, desk, &player->dealer->data_random);
    return true;
}

bool player_flush(const struct player *player, GError **error)
{
    return stream_files_flush(&player->files, error);
}

static uint64_t own_now_ns(const struct player *player)
{
    return fast_clock_ns(&player->course.clock) - player->dealer->clock_ns;
}

static void start_lap(struct player *player, struct lap lap, bool carries_on)
{
    dealer_start_lap(player->dealer, lap, own_now_ns(player), carries_on);
    if (!player->plain)
        return;

    uint64_t unit = player->course.load.block_bytes;
    uint64_t blocks = stream_files_holding(&player->files, 0)->bytes / unit;
    uint64_t ops = MIN(lap.ops, lap.bytes / unit + (lap.bytes % unit > 0));

    if (!carries_on)
        pattern_init(&player->job.pattern, player->dealer->files[0].start / unit, blocks,
                     stream_is_random(player->plan), random_next(&player->job.random));
    player->plain_ops_left =
        lap.goes_round ? ops : MIN(ops, pattern_left_in_pass(&player->job.pattern));
}

static void count_plain_requests(struct player *player, uint64_t ops)
{
    struct lap *left = &player->dealer->left;

    player->plain_ops_left -= ops;
    left->ops -= ops;
    left->bytes -= MIN(left->bytes, ops * player->course.load.block_bytes);
}

/* `ended` says whether it ran out of requests before it ran out of time. */
static bool run_requests(struct player *player, struct desk *desk, struct cue cue, bool *ended,
                         GError **error)
{
    uint64_t clock_ns = player->dealer->clock_ns;
    uint64_t issued = player->job.issued;
    struct window window = {
        .deadline_ns = cue.until_ns == UINT64_MAX ? UINT64_MAX : cue.until_ns + clock_ns,
        .most_ops = player->plain ? player->plain_ops_left : UINT64_MAX,
        .over = cue.over,
    };
    bool fine = loop_run(&player->course, &player->job, desk, &window, error);

    if (player->plain)
        count_plain_requests(player, player->job.issued - issued);
    *ended = player->plain ? player->plain_ops_left == 0 : window.dealt_out;
    return fine;
}

static bool read_back(struct player *player, struct desk *desk, GError **error)
{
    uint64_t start_ns = own_now_ns(player);
    atomic_bool never_called = false;
    bool ended;

    if (!player_flush(player, error))
        return false;
    stream_files_evict(&player->files);

    bool fine = run_requests(player, desk, (struct cue){UINT64_MAX, &never_called}, &ended, error);

    if (player->recorder.trace)
        player->recorder.trace->read_back_ns += own_now_ns(player) - start_ns;
    return fine;
}

/* What was written is checked even if the time is up. */
static bool end_lap(struct player *player, struct desk *desk, bool syncs, GError **error)
{
    if (syncs && !player_flush(player, error))
        return false;
    return stop_requested() || !dealer_start_reading_back(player->dealer) ||
           read_back(player, desk, error);
}

static bool is_called_off(struct cue cue)
{
    return stop_requested() || atomic_load(cue.over);
}

/* Returns when the time is up, or with `done` set when the laps are. */
static bool run_laps(struct player *player, struct desk *desk, struct cue cue, bool *done,
                     GError **error)
{
    const struct stream_files *files = &player->files;
    const struct tally *tally = &player->job.tally;
    bool counts = player->act == ACT_COUNTING;
    bool ended = true;

    while (ended && own_now_ns(player) < cue.until_ns && !is_called_off(cue)) {
        if (!run_requests(player, desk, cue, &ended, error))
            return false;
        if (!ended)
            break;
        if (!end_lap(player, desk, laps_sync(files), error))
            return false;
        *done = counts && laps_are_over(files, tally, ++player->laps);
        if (*done)
            break;
        if (laps_drop_cache(player->plan))
            stream_files_evict(files);
        player->went_round = true;
        start_lap(player, counts ? lap_after(files, tally) : lap_first(files), false);
    }
    return true;
}

static void wait_for_start(struct player *player, struct cue cue)
{
    uint64_t until_ns = MIN(cue.until_ns, player->plan->timing.delay_ns);

    for (uint64_t now_ns; (now_ns = own_now_ns(player)) < until_ns && !is_called_off(cue);)
        clock_sleep_ns(MIN(until_ns - now_ns, LONGEST_SLEEP_NS));
    if (cue.until_ns <= player->plan->timing.delay_ns)
        return;
    player->act = ACT_RAMPING;
    pace_start(&player->dealer->pace, player->plan, own_now_ns(player), player->job.random);
    start_lap(player, lap_first(&player->files), false);
}

static void start_counting(struct player *player)
{
    const struct stream_plan *plan = player->plan;

    player->act = ACT_COUNTING;
    if (plan->timing.ramp_ns) {
        player->ramp = player->job.tally;
        player->job.tally = (struct tally){0};
        prepare_tally(player);
        /* As in fio the rest of a first pass is what counts; that of a later one could be tiny. */
        start_lap(player, lap_first(&player->files),
                  (plan->timing.by_time || !player->went_round) && !plan->payload.checking);
    }
    if (plan->tracing.interval_ns || plan->tracing.each_request) {
        player->job.recorder = &player->recorder;
        recorder_start(&player->recorder, &player->job.tally, fast_clock_ns(&player->course.clock));
    }
    player->counts_from_ns = own_now_ns(player);
    pace_start(&player->dealer->pace, plan, player->counts_from_ns, player->job.random);
}

static void add_own_figures(struct player *player, uint64_t since_ns, struct thread_usage before)
{
    struct thread_usage after = thread_usage_read();
    struct counters *own = &player->own;

    counters_add(own, COUNTER_SECONDS, (double)(own_now_ns(player) - since_ns) / 1e9);
    counters_add(own, COUNTER_USER_CPU_NS, after.user_ns - before.user_ns);
    counters_add(own, COUNTER_SYSTEM_CPU_NS, after.system_ns - before.system_ns);
    counters_add(own, COUNTER_CONTEXT_SWITCHES, after.context_switches - before.context_switches);
    own->of[COUNTER_PROCESS_CPU_NS] = own->of[COUNTER_USER_CPU_NS] + own->of[COUNTER_SYSTEM_CPU_NS];
    if (player->recorder.trace) {
        player->recorder.trace->major_faults = after.major_faults - before.major_faults;
        player->recorder.trace->minor_faults = after.minor_faults - before.minor_faults;
    }
}

static bool count(struct player *player, struct desk *desk, struct cue cue, GError **error)
{
    const struct timing *timing = &player->plan->timing;
    struct thread_usage before = thread_usage_read();
    uint64_t since_ns = own_now_ns(player);
    bool done = false;

    if (timing->run_ns && !player->endless)
        cue.until_ns = player->counts_from_ns + timing->run_ns;

    bool fine = run_laps(player, desk, cue, &done, error);

    fine = fine && (done || end_lap(player, desk, player->plan->syncing.at_end, error));
    if (timing->ends_all && !player->endless)
        atomic_store(cue.over, true);
    add_own_figures(player, since_ns, before);
    if (!player->endless)
        player->act = ACT_DONE;
    return fine;
}

static bool play(struct player *player, struct desk *desk, struct cue cue, GError **error)
{
    uint64_t lead_ns = player_lead_ns(player->plan);
    bool done = false;

    if (player->act == ACT_WAITING)
        wait_for_start(player, cue);
    if (player->act == ACT_RAMPING &&
        !run_laps(player, desk, (struct cue){MIN(cue.until_ns, lead_ns), cue.over}, &done, error))
        return false;
    if (player->act == ACT_RAMPING && cue.until_ns > lead_ns && !is_called_off(cue))
        start_counting(player);
    return player->act != ACT_COUNTING || count(player, desk, cue, error);
}

bool player_play(struct player *player, struct desk *desk, struct cue cue, GError **error)
{
    const char *cpus = player->plan->cpus;
    bool fine = !cpus || thread_pin(cpus, error);

    player->dealer->clock_ns = fast_clock_ns(&player->course.clock) - player->own_ns;
    fine = fine && play(player, desk, cue, error);
    player->own_ns = cue.until_ns;
    if (cpus)
        thread_unpin();
    if (!fine) {
        player->failed = true;
        atomic_store(cue.over, true);
        g_prefix_error(error, "job '%s': ", player->plan->name);
    }
    return fine;
}

/* Streams of one part run side by side, so its time is the longest of theirs. */
static void add_to_part(struct player *player, struct reading *part)
{
    double seconds = fmax(part->counters.of[COUNTER_SECONDS], player->own.of[COUNTER_SECONDS]);

    counters_merge(&part->counters, &player->own);
    part->counters.of[COUNTER_SECONDS] = seconds;
    tally_add_to(&player->job.tally, part);
    if (!player->recorder.trace || part->trace)
        return;
    part->trace = g_rc_box_acquire(player->recorder.trace);
    part->trace->failed = player->failed;
    memcpy(part->trace->depths, player->job.tally.depths, sizeof part->trace->depths);
}

void player_collect(struct player *player, struct reading *whole, struct reading *part)
{
    if (part && player->act >= ACT_COUNTING)
        add_to_part(player, part);
    tally_collect(&player->ramp, whole);
    tally_collect(&player->job.tally, whole);
    prepare_tally(player);
    player->own = counters_unknown();
}
