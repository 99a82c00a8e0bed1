#include "workload/postmark_script.h"

#include "base/list.h"
#include "os/signals.h"
#include "workload/plot.h"

#include <gsl/gsl_rng.h>

#define WORD_BITS 64

struct file {
    uint32_t name;
    uint32_t size;
};

struct script {
    struct postmark_config config;
    gsl_rng *generator;
    uint32_t total_weight;
    uint32_t slot_count;
    uint64_t *used;     /* a bit for each slot, so that picking stays within the CPU's cache */
    struct file *files; /* by slot, as is the next */
    uint32_t *folders;  /* NULL if there is only one */
    uint32_t file_count;
    uint32_t last_name;
    uint32_t cursor;
    uint32_t full_below; /* no slot below this one is free */
    uint32_t progress[ACT_COUNT];
};

static uint32_t draw(struct script *script, uint32_t limit)
{
    const gsl_rng *generator = script->generator;

    return limit ? (uint32_t)generator->type->get(generator->state) % limit : 0;
}

struct script *script_new(const struct postmark_config *config)
{
    g_autoptr(script_t) script = g_new0(struct script, 1);

    script->config = *config;
    script->slot_count = 2 * (uint32_t)config->number;
    script->used = g_new0(uint64_t, script->slot_count / WORD_BITS + 1);
    script->files = g_new0(struct file, script->slot_count);
    if (config->location_count * script_subdirectories(config) > 1)
        script->folders = g_new0(uint32_t, script->slot_count);
    for (unsigned i = 0; i < config->location_count; i++)
        script->total_weight += (uint32_t)config->weights[i];
    script->generator = gsl_rng_alloc(gsl_rng_mt19937_1999);
    gsl_rng_set(script->generator, (unsigned long)config->seed);
    /* PostMark spends these on the text that it writes. */
    for (int i = 0; i < 2 * config->size_high && !stop_requested(); i++)
        gsl_rng_get(script->generator);
    return stop_requested() ? NULL : g_steal_pointer(&script);
}

void script_free(struct script *script)
{
    gsl_rng_free(script->generator);
    g_free(script->used);
    g_free(script->files);
    g_free(script->folders);
    g_free(script);
}

static bool is_used(const struct script *script, uint32_t slot)
{
    return script->used[slot / WORD_BITS] >> slot % WORD_BITS & 1;
}

static void flip(struct script *script, uint32_t slot)
{
    script->used[slot / WORD_BITS] ^= UINT64_C(1) << slot % WORD_BITS;
}

static uint32_t free_slot(struct script *script)
{
    uint32_t word = script->full_below / WORD_BITS;

    if (script->cursor < script->slot_count && !is_used(script, script->cursor))
        return script->cursor;
    while (script->used[word] == UINT64_MAX)
        word++;
    return script->full_below = word * WORD_BITS + (uint32_t)__builtin_ctzll(~script->used[word]);
}

static uint32_t pick(struct script *script)
{
    for (;;) {
        uint32_t slot = draw(script, script->slot_count);

        if (is_used(script, slot))
            return slot;
    }
}

static uint32_t draw_folder(struct script *script)
{
    const struct postmark_config *config = &script->config;
    uint32_t subdirectories = script_subdirectories(config);
    int ticket = config->location_count > 1 ? (int)draw(script, script->total_weight) : 0;
    uint32_t location = 0;

    while (location + 1 < config->location_count && ticket >= config->weights[location])
        ticket -= config->weights[location++];
    return location * subdirectories + (subdirectories > 1 ? draw(script, subdirectories) : 0);
}

static struct step step_on(const struct script *script, uint32_t slot, enum op_kind kind,
                           uint32_t bytes)
{
    return (struct step){script->files[slot].name, script->folders ? script->folders[slot] : 0,
                         bytes, script->files[slot].size, kind};
}

/* This and the next three return the number of steps that they made. */
static unsigned create_file(struct script *script, struct step *step)
{
    const struct postmark_config *config = &script->config;

    if (script->file_count == script->slot_count)
        return 0;

    uint32_t slot = free_slot(script);

    flip(script, slot);
    script->cursor = slot + 1;
    script->file_count++;
    script->files[slot] = (struct file){++script->last_name, 0};
    if (script->folders)
        script->folders[slot] = draw_folder(script);
    *step = step_on(script, slot, OP_CREATE,
                    (uint32_t)config->size_low +
                        draw(script, (uint32_t)(config->size_high - config->size_low)));
    script->files[slot].size = step->bytes;
    return 1;
}

static unsigned read_file(struct script *script, uint32_t slot, struct step *step)
{
    *step = step_on(script, slot, OP_READ, script->files[slot].size);
    return 1;
}

static unsigned append_to_file(struct script *script, uint32_t slot, struct step *step)
{
    uint32_t room = (uint32_t)script->config.size_high - script->files[slot].size;

    if (room == 0)
        return 0;
    *step = step_on(script, slot, OP_APPEND, draw(script, room) + 1);
    script->files[slot].size += step->bytes;
    return 1;
}

static unsigned delete_file(struct script *script, uint32_t slot, struct step *step)
{
    *step = step_on(script, slot, OP_DELETE, 0);
    flip(script, slot);
    script->file_count--;
    script->full_below = MIN(script->full_below, slot);
    return 1;
}

static bool favours(struct script *script, int bias)
{
    return (int)draw(script, POSTMARK_BIAS_SCALE) < bias;
}

static unsigned transact(struct script *script, struct step *steps)
{
    const struct postmark_config *config = &script->config;
    unsigned count = 0;

    if (config->bias_read != POSTMARK_NO_STEP)
        count += favours(script, config->bias_read) ? read_file(script, pick(script), steps)
                                                    : append_to_file(script, pick(script), steps);
    if (config->bias_create != POSTMARK_NO_STEP)
        count += favours(script, config->bias_create)
                     ? create_file(script, steps + count)
                     : delete_file(script, pick(script), steps + count);
    return count;
}

bool script_next(struct script *script, enum script_act act, struct step *steps, unsigned *count)
{
    uint32_t *progress = &script->progress[act];

    if (act == ACT_CREATE && *progress < (uint32_t)script->config.number) {
        *count = create_file(script, steps);
    } else if (act == ACT_TRANSACTIONS && script->file_count > 0 &&
               *progress < (uint32_t)script->config.transactions) {
        *count = transact(script, steps);
    } else if (act == ACT_DELETE && script->file_count > 0) {
        while (!is_used(script, *progress))
            ++*progress;
        *count = delete_file(script, *progress, steps);
    } else {
        return false;
    }
    ++*progress;
    return true;
}

/* What one job has in one location, now and at most. */
struct holding {
    uint64_t bytes;
    uint64_t files;
    uint64_t most_bytes;
    uint64_t most_files;
};

/* Jobs run ahead of each other, so a location must have room for all of their peaks at once. */
static void hold(const struct step *step, struct holding *holding, struct plot *plot)
{
    if (step->kind == OP_READ)
        return;
    holding->bytes -= step->kind == OP_CREATE ? 0 : plot_file_bytes(step->size);
    holding->bytes += step->kind == OP_DELETE ? 0 : plot_file_bytes(step->size + step->bytes);
    holding->files += step->kind == OP_CREATE;
    holding->files -= step->kind == OP_DELETE;
    plot->written_bytes += step->bytes;
    if (holding->bytes > holding->most_bytes) {
        plot->room_bytes += holding->bytes - holding->most_bytes;
        holding->most_bytes = holding->bytes;
    }
    if (holding->files > holding->most_files) {
        plot->files++;
        holding->most_files++;
    }
}

void script_forecast(const struct postmark_config *config, unsigned jobs, GPtrArray *plots)
{
    g_autoptr(script_t) script = script_new(config);
    g_autofree struct holding *holdings = g_new0(struct holding, (size_t)plots->len * jobs);
    uint32_t subdirectories = script_subdirectories(config);
    struct step steps[SCRIPT_MOST_STEPS];
    unsigned count;

    FOR_EACH (struct plot, plot, plots) {
        plot->files = 1 + (subdirectories > 1 ? subdirectories : 0);
        plot->room_bytes = plot->files * plot_file_bytes(1);
    }
    for (enum script_act act = 0; script && act < ACT_DELETE; act++) {
        while (script_next(script, act, steps, &count)) {
            for (const struct step *step = steps; step < steps + count; step++) {
                uint32_t location = plots->len > 1 ? step->folder / subdirectories : 0;

                hold(step, &holdings[location * jobs + step_job(step, jobs)],
                     plots->pdata[location]);
            }
        }
    }
}
