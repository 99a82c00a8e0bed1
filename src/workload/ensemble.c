/* The workload of a phase that has its own list of streams, which all run at once. */
#include "base/list.h"
#include "base/text.h"
#include "workload/eviction.h"
#include "workload/laps.h"
#include "workload/lead_in.h"
#include "workload/player.h"

struct ensemble {
    const struct site *site;
    GPtrArray *streams; /* those that have requests to make */
    GPtrArray *players; /* one for each; empty between whole repeats */
    struct block_stack *devices;
    uint64_t until_ns;   /* how far the players were last cued, in their own time */
    uint64_t opening_ns; /* that the meter last took to start */
    uint64_t stuck_pages;
    atomic_bool over;
};

static GArray *holdings_of(const struct ensemble *ensemble, const struct stream_plan *stream)
{
    return file_plan_holdings(ensemble->site->depot->plan, stream);
}

/* Each file that the phase uses, with the number of its holdings that are written. */
static GHashTable *count_writers(const struct ensemble *ensemble)
{
    GHashTable *writers = g_hash_table_new(NULL, NULL);

    FOR_EACH (const struct stream_plan, stream, ensemble->streams) {
        const GArray *holdings = holdings_of(ensemble, stream);

        for (guint i = 0; i < holdings->len; i++) {
            struct planned_file *file = g_array_index(holdings, struct holding, i).file;
            guint before = GPOINTER_TO_UINT(g_hash_table_lookup(writers, file));

            if (file)
                g_hash_table_insert(writers, file,
                                    GUINT_TO_POINTER(before + stream_writes(stream)));
        }
    }
    return writers;
}

static bool shares_files(const struct ensemble *ensemble, const struct stream_plan *stream,
                         GHashTable *writers)
{
    const GArray *holdings = holdings_of(ensemble, stream);

    for (guint i = 0; i < holdings->len; i++)
        if (GPOINTER_TO_UINT(
                g_hash_table_lookup(writers, g_array_index(holdings, struct holding, i).file)) > 1)
            return true;
    return false;
}

static bool ready_files(struct ensemble *ensemble, GHashTable *files, GError **error)
{
    const struct site *site = ensemble->site;
    const struct target *latest = NULL;
    GHashTableIter each;
    void *key;

    g_clear_pointer(&ensemble->devices, block_stack_free);
    ensemble->devices = block_stack_new();
    g_hash_table_iter_init(&each, files);
    while (g_hash_table_iter_next(&each, &key, NULL)) {
        const struct planned_file *file = key;
        const struct target *holder = depot_holder(site->depot, file);

        if (file->fresh && site->setup->phases->pdata[file->first_phase] == site->phase &&
            !depot_renew(file, error))
            return false;
        if (holder == latest)
            continue;
        latest = holder;
        ensemble->devices->number = holder->stack->number;
        FOR_EACH (const char, device, holder->stack->tops)
            block_stack_add(ensemble->devices, device);
    }
    return true;
}

static bool hire_players(struct ensemble *ensemble, GError **error)
{
    g_autoptr(GHashTable) writers = count_writers(ensemble);

    if (!ready_files(ensemble, writers, error))
        return false;
    ensemble->until_ns = 0;
    FOR_EACH (const struct stream_plan, stream, ensemble->streams) {
        struct player *player = player_new(ensemble->site, stream, !ensemble->site->phase->whole,
                                           shares_files(ensemble, stream, writers), error);

        if (!player)
            return false;
        g_ptr_array_add(ensemble->players, player);
    }
    return true;
}

/* An engine may hold the players' files, so it goes first. */
static void dismiss_players(struct ensemble *ensemble)
{
    if (ensemble->players->len)
        workshop_clear_desks(ensemble->site->workshop);
    g_ptr_array_set_size(ensemble->players, 0);
}

static void *prepare(const struct site *site, const struct workload_type *type, GError **error)
{
    struct ensemble *ensemble = g_new0(struct ensemble, 1);

    (void)type;
    (void)error;
    ensemble->site = site;
    ensemble->streams = g_ptr_array_new();
    ensemble->players = LIST_OF(player_free);
    FOR_EACH (struct stream_plan, stream, site->phase->streams)
        if (!stream->filing.lay_out_only)
            g_ptr_array_add(ensemble->streams, stream);
    return ensemble;
}

static void release(void *state)
{
    struct ensemble *ensemble = state;

    if (ensemble->site->depot->last_user == ensemble)
        ensemble->site->depot->last_user = NULL;
    dismiss_players(ensemble);
    g_ptr_array_unref(ensemble->players);
    g_ptr_array_unref(ensemble->streams);
    g_clear_pointer(&ensemble->devices, block_stack_free);
    g_free(ensemble);
}

static bool equip(void *context, unsigned worker, struct desk *desk, GError **error)
{
    return player_equip(((struct ensemble *)context)->players->pdata[worker], desk, error);
}

static bool play(void *context, unsigned worker, GError **error)
{
    struct ensemble *ensemble = context;

    return player_play(ensemble->players->pdata[worker],
                       ensemble->site->workshop->desks->pdata[worker],
                       (struct cue){ensemble->until_ns, &ensemble->over}, error);
}

static bool play_until(struct ensemble *ensemble, uint64_t until_ns, GError **error)
{
    ensemble->over = false;
    ensemble->until_ns = until_ns;
    return crew_run(ensemble->site->workshop->crew, ensemble->players->len, play, ensemble, error);
}

static bool reads_ahead(const struct phase_plan *phase)
{
    FOR_EACH (const struct stream_plan, stream, phase->streams)
        if (stream_reads(stream) && laps_drop_cache(stream) && !stream_is_random(stream) &&
            !stream_is_paced(stream))
            return true;
    return false;
}

/* A whole repeat is metered once any stream counts; slices only once all do. */
static bool lead_in(struct ensemble *ensemble, uint64_t slice_ns, GError **error)
{
    bool whole = ensemble->site->phase->whole;
    uint64_t lead_ns = whole ? UINT64_MAX : 0;
    g_auto(outcome_t) uncounted;

    outcome_init(&uncounted);
    FOR_EACH (const struct stream_plan, stream, ensemble->streams)
        lead_ns =
            whole ? MIN(lead_ns, player_lead_ns(stream)) : MAX(lead_ns, player_lead_ns(stream));
    /* Writes that did not count would still be written back on the clock. */
    if (!whole && !phase_writes(ensemble->site->phase) && reads_ahead(ensemble->site->phase))
        lead_ns = MAX(lead_ns, ensemble->until_ns) +
                  (uint64_t)lead_in_ns((double)slice_ns, ensemble->opening_ns);
    if (lead_ns <= ensemble->until_ns)
        return true;
    if (!play_until(ensemble, lead_ns, error))
        return false;
    FOR_EACH (struct player, player, ensemble->players)
        player_collect(player, outcome_whole(&uncounted), NULL);
    return true;
}

static bool keeps_a_queue(const struct ensemble *ensemble)
{
    const struct stream_plan *first = ensemble->streams->pdata[0];

    return ensemble->streams->len > 1 || first->load.depth > 1;
}

static void collect(struct ensemble *ensemble, struct outcome *outcome)
{
    const struct site *site = ensemble->site;

    FOR_EACH (const struct stream_plan, stream, ensemble->streams) {
        player_collect(ensemble->players->pdata[stream_index], outcome_whole(outcome),
                       stream->part ? outcome_part(outcome, g_intern_string(stream->part)) : NULL);
        if (!engine_find(stream->load.engine, NULL)->touches_nothing)
            desk_sample_zeros(site->workshop->desks->pdata[stream_index],
                              &outcome_whole(outcome)->counters);
    }
    FOR_EACH (struct reading, reading, outcome->readings)
        if (site->phase->whole)
            reading->counters.of[COUNTER_REPEATS] = 1;
}

/* Set-ups and phases that take turns on the same files would read what the last one had cached. */
static void take_over_files(struct ensemble *ensemble)
{
    struct depot *depot = ensemble->site->depot;
    struct ensemble *last = depot->last_user;

    depot->last_user = ensemble;
    if (!last || last == ensemble)
        return;
    /* Only it can let go of the pages that it has mapped. */
    evict_players_files(last->players);
    if (reads_ahead(last->site->phase) && !mount_is_memory(&last->site->target->mount))
        evict_late_arrivals(last->players, &last->stuck_pages);
    evict_players_files(ensemble->players);
}

static bool run(void *state, struct slice_limit limit, struct outcome *outcome, GError **error)
{
    struct ensemble *ensemble = state;
    struct workshop *workshop = ensemble->site->workshop;
    bool whole = ensemble->site->phase->whole;

    if (ensemble->streams->len == 0)
        return true;
    if (whole)
        dismiss_players(ensemble);
    take_over_files(ensemble);
    if ((ensemble->players->len == 0 && !hire_players(ensemble, error)) ||
        !workshop_equip(workshop, ensemble->players->len, equip, ensemble, error) ||
        !lead_in(ensemble, limit.ns, error))
        return false;

    uint64_t ready_ns = clock_now_ns();

    meter_start(workshop->meter, ensemble->devices, keeps_a_queue(ensemble));
    ensemble->opening_ns = clock_now_ns() - ready_ns;

    bool fine = play_until(ensemble, whole ? UINT64_MAX : ensemble->until_ns + limit.ns, error);

    meter_stop(workshop->meter, &outcome_whole(outcome)->counters);
    FOR_EACH (const struct stream_plan, stream, ensemble->streams)
        if (stream->ring.poll_device)
            meter_forget_cpu(&outcome_whole(outcome)->counters);
    collect(ensemble, outcome);
    return fine;
}

/* A job that is run as written leaves its writes where they are. */
static bool settle(void *state, struct counters *counters, GError **error)
{
    struct ensemble *ensemble = state;
    const struct site *site = ensemble->site;
    bool fine = true;

    if (!site->setup->files_as_named && phase_writes(site->phase)) {
        uint64_t start_ns = clock_now_ns();

        FOR_EACH (const struct player, player, ensemble->players)
            fine = fine && player_flush(player, error);
        counters_add(counters, COUNTER_SETTLE_NS, (double)(clock_now_ns() - start_ns));
    }
    if (site->phase->whole)
        dismiss_players(ensemble);
    return fine;
}

static uint64_t room_bytes(const struct setup_plan *setup, const struct phase_plan *phase)
{
    (void)phase;
    return setup->files_as_named ? 0 : scratch_bytes_of(setup);
}

static json_t *params_of(const struct stream_plan *stream)
{
    json_t *params = json_object();

    if (stream_least_bytes(stream) == stream_most_bytes(stream))
        facts_set_number(params, "bs", (double)stream_least_bytes(stream));
    facts_set_number(params, "depth", MAX(stream->load.depth, 1));
    facts_set_text(params, "engine", stream->load.engine);
    facts_set_text(params, "cache", cache_mode_names[stream->load.cache]);
    if (stream->filing.size.bytes)
        facts_set_number(params, "size", (double)stream->filing.size.bytes);
    if (stream_reads(stream) && stream_writes(stream))
        facts_set_number(params, "read_percent", stream->load.read_percent);
    if (stream_is_random(stream))
        facts_set_flag(params, "random", true);
    if (stream_writes(stream) && stream->syncing.every_writes)
        facts_set_number(params, "sync_every", stream->syncing.every_writes);
    if (stream_writes(stream) && stream->syncing.through)
        facts_set_flag(params, "write_through", true);
    return params;
}

/* Only what all of the streams agree on. */
static void describe(const struct phase_plan *phase, const char *part, json_t *params)
{
    unsigned jobs = 0;
    bool paced = false;

    FOR_EACH (const struct stream_plan, stream, phase->streams) {
        if (part && !text_equal(stream->part, part))
            continue;

        g_autoptr(json_t) own = params_of(stream);
        const char *key;
        json_t *value;
        void *next;

        if (jobs++ == 0)
            json_object_update(params, own);
        json_object_foreach_safe(params, next, key, value)
        {
            if (!json_equal(value, json_object_get(own, key)))
                json_object_del(params, key);
        }
        paced |= stream_is_paced(stream);
    }
    facts_set_number(params, "jobs", jobs);
    if (paced)
        facts_set_flag(params, "paced", true);
}

const struct workload_type workload_fio = {
    .name = "fio",
    .footing = ON_NAMED_FILES,
    .least_repeats = 1,
    .prepare = prepare,
    .run = run,
    .settle = settle,
    .release = release,
    .room_bytes = room_bytes,
    .describe = describe,
};
