/* PostMark: a pool of small files that is created, put through transactions and deleted. */
#include "base/list.h"
#include "workload/postmark_step.h"

#include <sys/stat.h>

/* Steps are dealt out to the jobs in batches, long enough that waiting for the last is lost. */
#define BATCH_STEPS 4096

static const char *const act_names[ACT_COUNT] = {"create", "transactions", "delete"};

static const struct {
    enum op_kind kind;
    enum counter counter;
} file_counts[] = {
    {OP_CREATE, COUNTER_FILES_CREATED},
    {OP_READ, COUNTER_FILES_READ},
    {OP_APPEND, COUNTER_FILES_APPENDED},
    {OP_DELETE, COUNTER_FILES_DELETED},
};

struct batch_of_steps {
    unsigned count;
    struct step steps[BATCH_STEPS];
};

/* One repeat. */
struct postmark {
    const struct site *site;
    struct postmark_config config;
    struct script *script;
    GPtrArray *hands;
    struct batch_of_steps *batches; /* one for each hand */
    struct location locations[POSTMARK_MOST_LOCATIONS];
    struct block_stack *devices; /* under all locations */
    atomic_bool failed;
};

static bool make_subdirectories(const struct tree *tree, int count, GError **error)
{
    for (int i = 0; count > 1 && i < count && !stop_requested(); i++) {
        g_autofree char *name = g_strdup_printf("s%d", i);

        if (mkdirat(tree->fd, name, 0700) != 0)
            return tree_failed(tree, "create", name, error);
    }
    return true;
}

static bool make_locations(struct postmark *postmark, GError **error)
{
    for (unsigned i = 0; i < postmark->config.location_count; i++) {
        const struct plot *plot = postmark->site->phase->plots->pdata[i];
        struct location *location = &postmark->locations[i];

        location->tree = tree_new(postmark->site->target, plot->directory, error);
        if (!location->tree ||
            !make_subdirectories(location->tree, postmark->config.subdirectories, error))
            return false;
        location->stdio_bytes = step_stdio_bytes(location->tree);
        FOR_EACH (const char, device, location->tree->parent->stack->tops)
            block_stack_add(postmark->devices, device);
    }
    return true;
}

static bool is_first_on_its_filesystem(const struct location *locations, unsigned index)
{
    for (unsigned i = 0; i < index; i++)
        if (locations[i].tree->filesystem == locations[index].tree->filesystem)
            return false;
    return true;
}

static bool write_back(const struct postmark *postmark, GError **error)
{
    if (stop_requested())
        return interrupted(error);
    for (unsigned i = 0; i < postmark->config.location_count; i++)
        if (is_first_on_its_filesystem(postmark->locations, i) &&
            !write_back_target(postmark->locations[i].tree->parent, error))
            return false;
    return true;
}

/* Counts the files or transactions in `dealt`. False once the act has no more. */
static bool deal(struct postmark *postmark, enum script_act act, uint64_t *dealt)
{
    struct step steps[SCRIPT_MOST_STEPS];
    unsigned count;

    for (bool full = false; !full && !stop_requested(); ++*dealt) {
        if (!script_next(postmark->script, act, steps, &count))
            return false;
        for (const struct step *step = steps; step < steps + count; step++) {
            struct batch_of_steps *batch = &postmark->batches[step_job(step, postmark->hands->len)];

            batch->steps[batch->count++] = *step;
            full |= batch->count + SCRIPT_MOST_STEPS > BATCH_STEPS;
        }
    }
    return !stop_requested();
}

static bool work_off_batch(void *context, unsigned worker, GError **error)
{
    struct postmark *postmark = context;
    struct hand *hand = postmark->hands->pdata[worker];
    struct batch_of_steps *batch = &postmark->batches[worker];

    hand_start(hand);
    for (unsigned i = 0; i < batch->count && !postmark->failed; i++) {
        if (!step_perform(&batch->steps[i], &postmark->config, postmark->locations, hand, error)) {
            postmark->failed = true;
            return false;
        }
        hand_count(hand, batch->steps[i].kind);
    }
    batch->count = 0;
    return true;
}

static void record_act(const struct postmark *postmark, struct reading *part, uint64_t dealt,
                       struct reading *whole)
{
    FOR_EACH (const struct hand, hand, postmark->hands)
        for (size_t i = 0; i < G_N_ELEMENTS(file_counts); i++)
            counters_add(&part->counters, file_counts[i].counter,
                         (double)hand->tally.ops[file_counts[i].kind]);
    hands_collect(postmark->hands, part);
    counters_merge(&whole->counters, &part->counters);
    latencies_merge(&whole->latencies, &part->latencies);
    /* PostMark's best-known figure counts a transaction once, though it has two steps. */
    part->counters.of[COUNTER_OPS] = (double)dealt;
    part->primary = METRIC_OPS_PER_S;
}

static bool play_act(struct postmark *postmark, enum script_act act, struct outcome *outcome,
                     GError **error)
{
    struct workshop *workshop = postmark->site->workshop;
    struct counters counters = counters_unknown();
    uint64_t dealt = 0;
    bool fine = true;

    for (size_t i = 0; i < G_N_ELEMENTS(file_counts); i++)
        hands_prepare(postmark->hands, 1U << file_counts[i].kind);
    meter_start(workshop->meter, postmark->devices, false);
    for (bool more = true; fine && more;) {
        more = deal(postmark, act, &dealt);
        fine = crew_run(workshop->crew, postmark->hands->len, work_off_batch, postmark, error);
    }
    meter_stop(workshop->meter, &counters);
    if (fine && dealt > 0) {
        struct reading *part = outcome_part(outcome, act_names[act]);

        part->counters = counters;
        record_act(postmark, part, dealt, outcome_whole(outcome));
    }
    return fine;
}

static bool play(struct postmark *postmark, struct outcome *outcome, GError **error)
{
    struct reading *whole = outcome_whole(outcome);

    if (!make_locations(postmark, error) || !write_back(postmark, error))
        return false;
    for (enum script_act act = 0; act < ACT_COUNT; act++)
        if (!play_act(postmark, act, outcome, error))
            return false;
    reading_is_one_repeat(whole);

    uint64_t start_ns = clock_now_ns();

    if (!write_back(postmark, error))
        return false;
    count_write_back(postmark->site->workshop->meter, start_ns, &whole->counters);
    return true;
}

/* Nothing outlasts a repeat, so set-ups that wait their turn hold neither memory nor files. */
static bool run(void *state, struct slice_limit limit, struct outcome *outcome, GError **error)
{
    const struct site *site = state;
    struct postmark_config config = postmark_config_load(site->phase->config);
    unsigned jobs = site->phase->load.jobs;
    g_autoptr(script_t) script = script_new(&config);
    g_autoptr(GPtrArray) hands = hands_new(site->workshop, jobs, step_buffer_bytes(&config), error);
    g_autofree struct batch_of_steps *batches = g_new0(struct batch_of_steps, jobs);
    g_autoptr(block_stack_t) devices = block_stack_new();
    struct postmark postmark = {site, config, script, hands, batches, .devices = devices};
    bool fine = hands && (script || interrupted(error)) && play(&postmark, outcome, error);

    (void)limit;
    for (unsigned i = 0; i < postmark.config.location_count; i++)
        g_clear_pointer(&postmark.locations[i].tree, tree_free);
    return fine;
}

static uint64_t room_bytes(const struct setup_plan *setup, const struct phase_plan *phase)
{
    uint64_t bytes = 0;

    (void)setup;
    FOR_EACH (const struct plot, plot, phase->plots)
        bytes += plot->directory ? 0 : plot->room_bytes;
    return bytes;
}

static uint64_t repeat_bytes(const struct setup_plan *setup, const struct phase_plan *phase)
{
    uint64_t bytes = 0;

    (void)setup;
    FOR_EACH (const struct plot, plot, phase->plots)
        bytes += plot->directory ? 0 : plot->written_bytes;
    return MAX(bytes, 1);
}

const struct workload_type workload_postmark = {
    .name = "postmark",
    .summary = "PostMark's small files; --postmark FILE configures it",
    .uses = USES_RUNS | USES_JOBS,
    .run = run,
    .room_bytes = room_bytes,
    .repeat_bytes = repeat_bytes,
    REPEATS_IN_TREES,
};
