#include "workload/workload.h"

#include "base/list.h"
#include "base/text.h"

#include <errno.h>
#include <unistd.h>

const struct workload_type *const workload_types[] = {
    &workload_read,
    &workload_write,
    &workload_rewrite,
    &workload_randread,
    &workload_randwrite,
    &workload_rw,
    &workload_randrw,
    &workload_fsync,
    &workload_trim,
    &workload_overhead,
    &workload_seek,
    &workload_zones,
    &workload_bonnie,
    &workload_postmark,
    &workload_command,
    &workload_fio,
    NULL,
};

const struct workload_type *workload_find(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const struct workload_type *const *type = workload_types; *type; type++) {
        if (text_equal(name, (*type)->name))
            return *type;
        if ((*type)->summary)
            g_ptr_array_add(names, (char *)(*type)->name);
    }
    refuse_unknown(error, "workload", name, names);
    return NULL;
}

static bool touches_files(const struct load *load)
{
    return !load->engine || !engine_find(load->engine, NULL)->touches_nothing;
}

bool phase_touches_target(const struct phase_plan *phase)
{
    FOR_EACH (const struct stream_plan, stream, phase->streams)
        if (touches_files(&stream->load))
            return true;
    return phase->streams->len == 0 && touches_files(&phase->load);
}

bool phase_needs_dataset(const struct phase_plan *phase)
{
    return workload_of(phase)->footing == ON_DATASET && phase_touches_target(phase);
}

bool phase_writes(const struct phase_plan *phase)
{
    FOR_EACH (const struct stream_plan, stream, phase->streams)
        if (stream_writes(stream) && touches_files(&stream->load))
            return true;
    return workload_of(phase)->writes && phase_touches_target(phase);
}

bool setup_has_streams(const struct setup_plan *setup)
{
    FOR_EACH (const struct phase_plan, phase, setup->phases)
        if (phase->streams->len)
            return true;
    return false;
}

/* The parameters are those of the load that all ranks make together. */
static void add_up_ranks(unsigned ranks, json_t *params)
{
    static const char *const keys[] = {"jobs", "size", "rate"};

    facts_set_number(params, "ranks", ranks);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        facts_set_number(params, keys[i], ranks * facts_number(params, keys[i]));
}

void phase_describe(const struct setup_plan *setup, const struct phase_plan *phase,
                    const char *part, json_t *params)
{
    const struct load *load = &phase->load;
    unsigned uses = workload_of(phase)->uses;

    if (uses & USES_BS)
        facts_set_number(params, "bs", (double)load->block_bytes);
    if (uses & USES_ENGINE) {
        facts_set_number(params, "depth", load->depth);
        facts_set_text(params, "engine", load->engine);
    }
    if (setup_has_own_driver(setup)) {
        const char *completion = facts_text(setup->settings, "completion");

        facts_set_text(params, "driver", "own");
        facts_set_text(params, "completion", completion ? completion : "poll");
    }
    if (uses & (USES_JOBS | USES_ENGINE))
        facts_set_number(params, "jobs", load->jobs);
    if (uses & USES_CACHE)
        facts_set_text(params, "cache", cache_mode_names[load->cache]);
    if (uses & USES_SIZE)
        facts_set_number(params, "size", (double)setup->size_bytes);
    if (uses & USES_MIX)
        facts_set_number(params, "read_percent", load->read_percent);
    if (load->ops_per_s > 0)
        facts_set_number(params, "rate", load->ops_per_s);
    if (workload_of(phase)->describe)
        workload_of(phase)->describe(phase, part, params);
    json_object_update(params, phase->config);
    if (setup->ranks)
        add_up_ranks(setup->ranks, params);
}

bool write_back_target(const struct target *target, GError **error)
{
    return (target->kind == TARGET_DEVICE ? fsync(target->fd) == 0 : filesystem_sync(target->fd)) ||
           fail(error, "%s: writing back failed: %s", target->name, g_strerror(errno));
}

void count_write_back(const struct meter *meter, uint64_t start_ns, struct counters *counters)
{
    if (!filesystem_sync_waits)
        return;
    counters_add(counters, COUNTER_SETTLE_NS, (double)(clock_now_ns() - start_ns));
    counters_add(counters, COUNTER_SETTLE_BYTES, meter_bytes_written_since(meter));
}
