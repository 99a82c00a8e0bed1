#include "workload/file_plan.h"

#include "base/list.h"
#include "base/random.h"
#include "base/text.h"
#include "engine/engine.h"
#include "workload/plot.h"

/* A device that is not opened is taken to be large enough. */
#define UNSEEN_DEVICE_BYTES (UINT64_C(1) << 50)
#define STRETCH_ALIGNMENT MIB

/* One path of one stream. */
struct claim {
    const struct setup_plan *setup;
    const struct stream_plan *stream;
    unsigned phase;
    unsigned index;
};

static void planned_file_free(struct planned_file *file)
{
    data_file_clear(&file->file);
    g_free(file);
}

struct file_plan *file_plan_new(const struct target *target, const GPtrArray *destroy_data,
                                bool as_named)
{
    struct file_plan *plan = g_new0(struct file_plan, 1);

    plan->target = target;
    plan->destroy_data = destroy_data;
    plan->as_named = as_named;
    plan->made = made_new();
    plan->files = LIST_OF(planned_file_free);
    plan->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    plan->directories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    plan->holdings = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    plan->permits =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; as_named && i < destroy_data->len; i++) {
        GPtrArray *permit = g_ptr_array_new();

        g_ptr_array_add(permit, destroy_data->pdata[i]);
        g_hash_table_insert(plan->permits, data_file_resolve(destroy_data->pdata[i]), permit);
    }
    return plan;
}

void file_plan_free(struct file_plan *plan)
{
    g_hash_table_unref(plan->holdings);
    g_hash_table_unref(plan->by_path);
    g_hash_table_unref(plan->directories);
    g_hash_table_unref(plan->permits);
    g_ptr_array_unref(plan->files);
    made_free(plan->made);
    g_free(plan->tree);
    g_free(plan);
}

static bool has_own_size(const struct filing *filing)
{
    return filing->size.bytes || filing->least_file_bytes;
}

/* Streams that take their size from the target all mean the whole of it. */
static char *key_for(const struct file_plan *plan, const struct claim *claim)
{
    const struct filing *filing = &claim->stream->filing;
    const char *name = filing->paths->pdata[claim->index];

    if (plan->as_named)
        return data_file_resolve_among(plan->directories, name);
    return g_strdup(file_plan_is_on_target(plan) && !has_own_size(filing) ? "" : name);
}

static struct planned_file *file_for(struct file_plan *plan, const struct claim *claim)
{
    const char *name = claim->stream->filing.paths->pdata[claim->index];
    g_autofree char *key = key_for(plan, claim);
    struct planned_file *file = g_hash_table_lookup(plan->by_path, key);

    if (file)
        return file;
    file = g_new0(struct planned_file, 1);
    file->first_phase = claim->phase;
    file->fresh = !plan->as_named && !file_plan_is_on_target(plan);
    if (plan->as_named)
        data_file_look(&file->file, name, key, plan->made);
    else
        file->file.name =
            file_plan_is_on_target(plan)
                ? g_strdup(plan->target->name)
                : g_strdup_printf("%s, scratch file %u", plan->target->name, plan->files->len + 1);
    file->held_bytes = file->seen_bytes = (uint64_t)file->file.status.st_size;
    g_ptr_array_add(plan->files, file);
    g_hash_table_insert(plan->by_path, g_steal_pointer(&key), file);
    return file;
}

static bool examine(const struct file_plan *plan, struct planned_file *file, GError **error)
{
    if (file->file.origin != ORIGIN_FOREIGN)
        return true;
    if (plan->objections) {
        if (block_is_device(&file->file.status))
            file->held_bytes = file->seen_bytes = UNSEEN_DEVICE_BYTES;
        return true;
    }
    if (!data_file_examine(&file->file, error))
        return false;
    file->held_bytes = file->seen_bytes = file->file.target->size_bytes;
    return true;
}

/* The size that shares are taken of. */
static uint64_t present_bytes(const struct file_plan *plan, const struct claim *claim,
                              const struct planned_file *file)
{
    uint64_t chosen = claim->setup->size_bytes;

    if (file_plan_is_on_target(plan))
        return chosen ? chosen : plan->target->size_bytes;
    if (plan->as_named || file->bytes)
        return MAX(plan->as_named ? file->held_bytes : file->whole_bytes, file->bytes);
    return (chosen ? chosen : USUAL_SIZE) / claim->stream->filing.paths->len;
}

static uint64_t round_down(uint64_t bytes, uint64_t unit)
{
    return bytes / unit * unit;
}

static uint64_t round_up(uint64_t bytes, uint64_t unit)
{
    return round_down(bytes + unit - 1, unit);
}

/* A file whose size is within the range keeps it. */
static uint64_t own_file_bytes(const struct claim *claim, uint64_t held_bytes)
{
    const struct filing *filing = &claim->stream->filing;
    uint64_t least = filing->least_file_bytes;
    uint64_t most = MAX(least, filing->most_file_bytes);
    uint64_t random = g_str_hash(filing->paths->pdata[claim->index]);

    if (held_bytes >= least && held_bytes <= most)
        return held_bytes;
    return least +
           round_down(random_below(&random, most - least + 1), stream_least_bytes(claim->stream));
}

static bool measure_out(const struct file_plan *plan, const struct claim *claim,
                        struct holding *holding, GError **error)
{
    const struct filing *filing = &claim->stream->filing;
    struct planned_file *file = holding->file;
    uint64_t unit = stream_least_bytes(claim->stream);
    uint64_t present = present_bytes(plan, claim, file);
    uint64_t end = filing->least_file_bytes ? own_file_bytes(claim, file->seen_bytes) : present;

    if (!has_own_size(filing) && !present)
        return refuse(error, "%s is missing or empty, so it needs a size in bytes",
                      file->file.name);
    if (!has_own_size(filing))
        file->whole_bytes = present;
    /* Upwards, as what lies before the offset must not be touched. */
    holding->start =
        filing->offset.bytes + round_up((uint64_t)(filing->offset.share * (double)present), unit);
    holding->bytes = end - MIN(end, holding->start);
    if (filing->size.bytes && !filing->least_file_bytes)
        holding->bytes = filing->size.bytes / filing->paths->len;
    else if (filing->size.share > 0)
        holding->bytes =
            MIN(holding->bytes, round_down((uint64_t)(filing->size.share * (double)end), unit));
    return holding->bytes >= unit ||
           refuse(error, "its part of %s is %s, which is less than one request of %s",
                  file->file.name, format_size(holding->bytes).text, format_size(unit).text);
}

static bool check_foreign(const struct file_plan *plan, const struct claim *claim,
                          const struct holding *holding, GError **error)
{
    struct planned_file *file = holding->file;
    uint64_t end = holding->start + holding->bytes;
    /* The guard looks at each name that it is given, and there may be thousands. */
    const GPtrArray *permit = g_hash_table_lookup(plan->permits, file->file.path);

    if (stream_writes(claim->stream) &&
        !data_file_allow_writes(&file->file, permit ? permit : plan->destroy_data, error))
        return false;
    return end <= file->held_bytes ||
           refuse(error, "it needs %s of %s, which holds %s%s", format_size(end).text,
                  file->file.name, format_size(file->held_bytes).text,
                  S_ISREG(file->file.status.st_mode)
                      ? ". ioverdict did not make this file, or it has changed since, so it is "
                        "not laid out anew"
                      : "");
}

/* The first stream that finds a file too short decides how it is laid out. */
static void plan_layout(const struct file_plan *plan, const struct claim *claim,
                        const struct holding *holding)
{
    const struct stream_plan *stream = claim->stream;
    struct planned_file *file = holding->file;
    uint64_t end = holding->start + holding->bytes;
    bool fills = stream_reads(stream) || stream->trims || stream->filing.fill;
    bool needs_size = engine_find(stream->load.engine, NULL)->maps;

    /* Scratch files may be laid out again between two phases, and must never be read unwritten. */
    file->fill |= fills && (end > file->seen_bytes || !plan->as_named);
    file->fresh &= !fills || claim->phase != file->first_phase;
    if (end <= file->seen_bytes)
        return;
    file->reserve = needs_size && stream->filing.reserve != RESERVE_BLOCKS ? RESERVE_SIZE_ONLY
                                                                           : stream->filing.reserve;
    if (file->fill || file->reserve == RESERVE_BLOCKS || file->reserve == RESERVE_SIZE_ONLY)
        file->seen_bytes = MAX(end, file->bytes);
}

static bool add_holding(struct file_plan *plan, const struct claim *claim, GArray *holdings,
                        GError **error)
{
    const struct stream_plan *stream = claim->stream;
    struct planned_file *file = file_for(plan, claim);
    struct holding holding = {file};

    if (plan->as_named && file->file.origin == ORIGIN_ABSENT) {
        if (!data_file_may_be_made(&file->file, error))
            return false;
        if (stream->filing.must_exist && !file->bytes)
            return refuse(error, "%s does not exist, and it may not make files", file->file.name);
    }
    if (!examine(plan, file, error) || !measure_out(plan, claim, &holding, error) ||
        (file->file.origin == ORIGIN_FOREIGN && !check_foreign(plan, claim, &holding, error)))
        return false;
    if (stream->filing.never_laid_out && holding.start + holding.bytes > file->held_bytes)
        return refuse(error, "%s is missing or too short, and --readonly forbids laying it out",
                      file->file.name);
    plan_layout(plan, claim, &holding);
    file->bytes = MAX(file->bytes, holding.start + holding.bytes);
    file->unlink |= stream->filing.unlink;
    file->written |= stream_writes(stream) && !stream->filing.lay_out_only;
    g_array_append_val(holdings, holding);
    return true;
}

/* With the null engine, files are only sizes. */
static bool add_pretended_holding(const struct claim *claim, GArray *holdings, GError **error)
{
    static const struct target nowhere = {.kind = TARGET_DIRECTORY};
    struct planned_file file = {.file.name = "its file"};
    struct holding holding = {&file};

    if (!measure_out(&(struct file_plan){.target = &nowhere}, claim, &holding, error))
        return false;
    holding.file = NULL;
    g_array_append_val(holdings, holding);
    return true;
}

static bool add_stream(struct file_plan *plan, struct claim *claim, GError **error)
{
    const struct stream_plan *stream = claim->stream;
    GArray *holdings = g_array_new(false, false, sizeof(struct holding));
    bool pretends = engine_find(stream->load.engine, NULL)->touches_nothing;

    g_hash_table_insert(plan->holdings, (void *)stream, holdings);
    for (claim->index = 0; claim->index < stream->filing.paths->len; claim->index++) {
        if (pretends ? add_pretended_holding(claim, holdings, error)
                     : add_holding(plan, claim, holdings, error))
            continue;
        g_prefix_error(error, "job '%s': ", stream->name);
        return false;
    }
    return true;
}

/* Each set-up's files begin at the start of the target, whatever those of others take. */
static bool line_up_on_target(struct file_plan *plan, const struct setup_plan *setup,
                              guint first_file, GError **error)
{
    const struct planned_file *whole = g_hash_table_lookup(plan->by_path, "");
    uint64_t room = setup->size_bytes ? setup->size_bytes : plan->target->size_bytes;
    uint64_t end = 0;

    FOR_EACH (struct planned_file, file, plan->files) {
        if (file == whole || file_index < first_file)
            continue;
        file->base = round_up(end, STRETCH_ALIGNMENT);
        end = file->base + file->bytes;
    }
    g_hash_table_remove_all(plan->by_path);
    return end <= room || refuse(error, "the job's files take %s side by side, and %s has %s",
                                 format_size(end).text, plan->target->name, format_size(room).text);
}

static bool object(struct file_plan *plan, GError *problem, GError **error)
{
    if (!plan->objections) {
        g_propagate_error(error, problem);
        return false;
    }

    g_autofree char *line = g_strdup_printf("It would refuse %s.", problem->message);

    text_add_once(plan->objections, line);
    g_error_free(problem);
    return true;
}

bool file_plan_add(struct file_plan *plan, const struct setup_plan *setup, GError **error)
{
    guint first_file = plan->files->len;

    FOR_EACH (const struct phase_plan, phase, setup->phases) {
        FOR_EACH (const struct stream_plan, stream, phase->streams) {
            struct claim claim = {setup, stream, phase_index};
            GError *problem = NULL;

            if (!file_plan_holdings(plan, stream) && !add_stream(plan, &claim, &problem) &&
                !object(plan, problem, error))
                return false;
        }
    }
    return !file_plan_is_on_target(plan) || line_up_on_target(plan, setup, first_file, error);
}

uint64_t scratch_bytes_of(const struct setup_plan *setup)
{
    static const struct target directory = {.name = "", .kind = TARGET_DIRECTORY};
    g_autoptr(file_plan_t) plan = file_plan_new(&directory, NULL, false);
    uint64_t bytes = 0;

    file_plan_add(plan, setup, NULL);
    FOR_EACH (const struct planned_file, file, plan->files)
        bytes += MIN(plot_file_bytes(file->bytes), UINT64_MAX - bytes);
    return bytes;
}

struct holding stretch_over_both(struct holding a, struct holding b)
{
    if (!a.bytes || !b.bytes)
        return b.bytes ? b : a;

    uint64_t start = MIN(a.start, b.start);

    return (struct holding){.start = start,
                            .bytes = MAX(a.start + a.bytes, b.start + b.bytes) - start};
}

static void widen(struct holding *stretch, const GArray *holdings)
{
    for (guint i = 0; i < holdings->len; i++) {
        struct holding holding = g_array_index(holdings, struct holding, i);

        if (!holding.file)
            continue;
        holding.start += holding.file->base;
        *stretch = stretch_over_both(*stretch, holding);
    }
}

struct holding stretch_written_by(const struct setup_plan *setup)
{
    const struct target device = {
        .name = "", .kind = TARGET_DEVICE, .size_bytes = setup->size_bytes};
    g_autoptr(file_plan_t) plan = file_plan_new(&device, NULL, false);
    struct holding stretch = {0};

    if (!file_plan_add(plan, setup, NULL))
        return (struct holding){.bytes = setup->size_bytes};
    FOR_EACH (const struct phase_plan, phase, setup->phases)
        FOR_EACH (const struct stream_plan, stream, phase->streams)
            if (stream_writes(stream) && !stream->filing.lay_out_only)
                widen(&stretch, file_plan_holdings(plan, stream));
    return stretch;
}

void file_plan_describe(const struct file_plan *plan, GPtrArray *lines)
{
    const struct planned_file *first = NULL;
    uint64_t bytes = 0;
    unsigned count = 0;
    bool keeps = false;

    FOR_EACH (const struct planned_file, file, plan->files) {
        if (file->file.origin == ORIGIN_FOREIGN && file->written)
            g_ptr_array_add(lines, g_strdup_printf("overwrite data in %s", file->file.name));
        if (file->file.origin == ORIGIN_FOREIGN && file->unlink)
            g_ptr_array_add(
                lines, g_strdup_printf("not unlink %s, which it did not make", file->file.name));
        if (!planned_file_needs_layout(file))
            continue;
        first = first ? first : file;
        bytes += file->bytes;
        keeps |= !file->unlink;
        count++;
    }
    if (!first)
        return;

    g_autofree char *more = g_strdup_printf(" and %u more file%s", count - 1, count > 2 ? "s" : "");

    g_ptr_array_add(lines, g_strdup_printf("make %s%s, of %s%s, and %s %s", first->file.name,
                                           count > 1 ? more : "", format_size(bytes).text,
                                           count > 1 ? " in all" : "", keeps ? "keep" : "remove",
                                           count > 1 ? "them" : "it"));
}
