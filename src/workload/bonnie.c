/* bonnie's six figures on one file, and bonnie++'s six on many. */
#include "workload/bonnie.h"

/* The other parts grow with the size, which is smaller on a slow device. */
#define SIZE_PER_CHARACTER (4 * KIB)
#define SIZE_PER_SEEK (256 * KIB)
#define SIZE_PER_FILE (64 * KIB)
#define FEWEST_CHARACTERS (64 * KIB)
#define MOST_CHARACTERS MIB
#define FEWEST_SEEKS 256
#define MOST_SEEKS 8192
#define FEWEST_FILES 1024
#define MOST_FILES 16384

#define STREAMS METRIC_BYTES_PER_S, bonnie_open_data, bonnie_stream
#define NAMES METRIC_OPS_PER_S, bonnie_order_names, bonnie_visit_names

static const struct bonnie_part parts[] = {
    {"char-output", OP_WRITE, STREAMS, .by_character = true},
    {"block-output", OP_WRITE, STREAMS},
    {"rewrite", OP_REWRITE, STREAMS},
    {"char-input", OP_READ, STREAMS, .by_character = true},
    {"block-input", OP_READ, STREAMS},
    {"seeks", OP_READ, METRIC_OPS_PER_S, bonnie_open_data, bonnie_seek, .random = true},
    {"seq-create", OP_CREATE, NAMES},
    {"seq-stat", OP_STAT, NAMES},
    {"seq-delete", OP_DELETE, NAMES},
    {"random-create", OP_CREATE, NAMES, .random = true},
    {"random-stat", OP_STAT, NAMES, .random = true},
    {"random-delete", OP_DELETE, NAMES, .random = true},
};

static struct bonnie_work work_of(const struct setup_plan *setup, const struct phase_plan *phase)
{
    uint64_t size = setup->size_bytes;
    uint64_t blocks = size / phase->load.block_bytes;
    uint64_t seeks = CLAMP(size / SIZE_PER_SEEK, FEWEST_SEEKS, MOST_SEEKS);

    return (struct bonnie_work){
        .block_bytes = phase->load.block_bytes,
        .blocks = blocks,
        .characters = CLAMP(size / SIZE_PER_CHARACTER, FEWEST_CHARACTERS, MOST_CHARACTERS),
        .seeks = (unsigned)MIN(seeks, blocks),
        .files = (unsigned)CLAMP(size / SIZE_PER_FILE, FEWEST_FILES, MOST_FILES),
    };
}

/* Each series of names gets an empty directory. The data files go before the first. */
static bool needs_new_tree(const struct bonnie *bonnie)
{
    return !bonnie->tree || bonnie->part->kind == OP_CREATE;
}

static bool get_ready(struct bonnie *bonnie, GError **error)
{
    const struct target *target = bonnie->site->target;

    if (stop_requested())
        return interrupted(error);
    if (needs_new_tree(bonnie)) {
        g_clear_pointer(&bonnie->tree, tree_free);
        bonnie->tree = tree_new(target, NULL, error);
    }
    bonnie->flush_ns = NAN;
    hands_prepare(bonnie->hands, 1U << bonnie->part->kind | 1U << OP_REWRITE);
    return bonnie->tree && write_back_target(target, error) &&
           bonnie->part->get_ready(bonnie, error);
}

static bool measure(struct bonnie *bonnie, struct outcome *outcome, GError **error)
{
    struct meter *meter = bonnie->site->workshop->meter;
    struct reading *reading = outcome_part(outcome, bonnie->part->name);

    meter_start(meter, bonnie->site->target->stack, false);

    bool fine = bonnie->part->perform(bonnie, error);

    meter_stop(meter, &reading->counters);
    reading->counters.of[COUNTER_FLUSH_NS] = bonnie->flush_ns;
    /* The whole takes the time and its costs. A sum of such different operations means nothing. */
    counters_merge(&outcome_whole(outcome)->counters, &reading->counters);
    hands_collect(bonnie->hands, reading);
    reading->primary = bonnie->part->primary;
    return fine;
}

static bool run_part(struct bonnie *bonnie, struct outcome *outcome, GError **error)
{
    bool fine = get_ready(bonnie, error) && measure(bonnie, outcome, error);

    while (bonnie->open_count > 0)
        fine = file_close(&bonnie->files[--bonnie->open_count], fine, error);
    return fine;
}

static bool run(void *state, struct slice_limit limit, struct outcome *outcome, GError **error)
{
    const struct site *site = state;
    struct bonnie_work work = work_of(site->setup, site->phase);
    g_autoptr(GPtrArray) hands = hands_new(site->workshop, BONNIE_SEEKERS, work.block_bytes, error);
    g_autofree uint64_t *seek_blocks = g_new(uint64_t, work.seeks);
    g_autofree struct bonnie_name *names = g_new0(struct bonnie_name, work.files);
    struct bonnie bonnie = {site, work, .hands = hands, .seek_blocks = seek_blocks, .names = names};
    bool fine = hands != NULL;

    (void)limit;
    for (bonnie.part = parts; fine && bonnie.part < parts + G_N_ELEMENTS(parts); bonnie.part++)
        fine = run_part(&bonnie, outcome, error);
    g_clear_pointer(&bonnie.tree, tree_free);
    reading_is_one_repeat(outcome_whole(outcome));
    return fine;
}

static uint64_t room_bytes(const struct setup_plan *setup, const struct phase_plan *phase)
{
    struct bonnie_work work = work_of(setup, phase);

    return MAX(plot_file_bytes(setup->size_bytes) + plot_file_bytes(work.characters),
               work.files * plot_file_bytes(0));
}

static uint64_t repeat_bytes(const struct setup_plan *setup, const struct phase_plan *phase)
{
    struct bonnie_work work = work_of(setup, phase);

    return (2 * work.blocks + work.seeks / BONNIE_SEEKS_PER_REWRITE + 1) * work.block_bytes +
           work.characters;
}

const struct workload_type workload_bonnie = {
    .name = "bonnie",
    .summary = "bonnie++'s output, input, seeks, and file creation",
    .uses = USES_RUNS | USES_SIZE | USES_BS,
    .block_bytes = 8 * KIB,
    .run = run,
    .room_bytes = room_bytes,
    .repeat_bytes = repeat_bytes,
    REPEATS_IN_TREES,
};
