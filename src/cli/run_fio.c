#include "cli/run_fio.h"

#include "base/list.h"
#include "base/text.h"
#include "cli/fio_world.h"
#include "import/fio/options.h"
#include "import/fio/plan.h"

#include <string.h>

/* A comparison wants five repeats, and the last must still fit. */
#define REPEATS_IN_TIME 6

static bool is_honoured(const char *key)
{
    const struct fio_option *option = fio_option_find(key, NULL);

    return option && option->treatment == FIO_HONOURED;
}

static bool is_option_of_run(const char *key)
{
    for (int i = 0; i < OPTION_COUNT; i++)
        if (option_types[i].describes_setup && text_equal(key, option_types[i].name))
            return true;
    return false;
}

/* Reading may fail for want of the very variable, but by then the file that uses it is loaded. */
static bool is_variable(const char *path, const char *key)
{
    const struct fio_world world = fio_world_here(NULL);
    g_autoptr(fio_script_t) script =
        fio_script_read((char *[]){"--", (char *)path, NULL}, &world, NULL);
    g_autofree char *use = g_strdup_printf("${%s}", key);

    (void)script;
    FOR_EACH (const char, source, fio_files_read()) {
        g_autoptr(GString) text = world.load(source, NULL);

        if (strstr(text->str, use))
            return true;
    }
    return false;
}

bool fio_can_vary(const struct arguments *arguments, const char *key)
{
    const char *path = argument(arguments, OPTION_FIO);

    FOR_EACH (const char, text, arguments->given[OPTION_VARY])
        if (g_str_has_prefix(text, "fio="))
            return is_honoured(key);
    return path && (is_honoured(key) || is_variable(path, key));
}

static void add_override(GPtrArray *overrides, bool given, const char *name, uint64_t value)
{
    if (given)
        g_ptr_array_add(overrides, g_strdup_printf("%s=%" G_GUINT64_FORMAT, name, value));
}

static GPtrArray *list_overrides(const struct arguments *arguments, json_t *values,
                                 const struct load *load, uint64_t size_bytes)
{
    GPtrArray *overrides = LIST_OF(g_free);
    const char *key;
    json_t *value;

    add_override(overrides, load->block_bytes, "bs", load->block_bytes);
    add_override(overrides, size_bytes, "size", size_bytes);
    add_override(overrides, load->depth, "iodepth", load->depth);
    add_override(overrides, argument(arguments, OPTION_JOBS), "numjobs", load->jobs);
    add_override(overrides, argument(arguments, OPTION_READ_PERCENT), "rwmixread",
                 load->read_percent);
    add_override(overrides, load->cache != CACHE_BEST, "direct", load->cache == CACHE_DIRECT);
    /* The run has its own time, but a job needs some runtime to go round. */
    add_override(overrides, argument(arguments, OPTION_SUSTAINED), "time_based", 1);
    add_override(overrides, argument(arguments, OPTION_SUSTAINED), "runtime", 60);
    if (load->engine)
        g_ptr_array_add(overrides, g_strconcat("ioengine=", load->engine, NULL));
    json_object_foreach (values, key, value)
        if (is_honoured(key) && !is_option_of_run(key))
            g_ptr_array_add(overrides, g_strconcat(key, "=", json_string_value(value), NULL));
    g_ptr_array_add(overrides, NULL);
    return overrides;
}

static char **environment_with(json_t *values)
{
    char **environment = g_get_environ();
    const char *key;
    json_t *value;

    json_object_foreach (values, key, value)
        environment = g_environ_setenv(environment, key, json_string_value(value), true);
    return environment;
}

/* --rate is for the whole phase, where fio's rates are for each clone and direction. */
static void share_rate(struct phase_plan *phase, const struct wishes *wishes)
{
    FOR_EACH (struct stream_plan, stream, phase->streams) {
        double reads = stream->load.read_percent / 100.0;

        for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++) {
            double share = (direction == DIRECTION_READ ? reads : 1 - reads) / phase->streams->len;

            stream->flows[direction].ops_per_s = share * wishes->load.ops_per_s;
            stream->flows[direction].bytes_per_s = share * wishes->bytes_per_s;
        }
    }
    phase->primary = METRIC_LATENCY_MEAN_NS;
}

/* Scratch files that no job writes still hold the data that they were laid out with. */
static bool can_check_reads(const struct setup_plan *setup)
{
    FOR_EACH (const struct phase_plan, phase, setup->phases)
        FOR_EACH (const struct stream_plan, stream, phase->streams)
            if (stream_writes(stream))
                return false;
    return g_file_test(setup->target, G_FILE_TEST_IS_DIR);
}

/* Returns whether any job has data to check. */
static bool add_checks(struct phase_plan *phase, bool of_reads)
{
    bool any = false;

    FOR_EACH (struct stream_plan, stream, phase->streams) {
        if (of_reads || (stream_writes(stream) && !stream->trims)) {
            stream->payload = (struct payload){CONTENT_FRESH, .checking = CHECK_NOW};
            json_object_del(phase->config, "buffers");
            phase->whole = any = true;
        }
    }
    return any;
}

static bool adapt_phases(const struct arguments *arguments, const struct wishes *wishes,
                         struct setup_plan *setup, GError **error)
{
    bool verifies = false;

    FOR_EACH (struct phase_plan, phase, setup->phases) {
        if (phase->streams->len == 0)
            continue;
        if (argument(arguments, OPTION_RATE))
            share_rate(phase, wishes);
        verifies |= argument(arguments, OPTION_VERIFY) && add_checks(phase, can_check_reads(setup));
        phase->whole |= argument(arguments, OPTION_RUNS) || argument(arguments, OPTION_WARMUP);
        phase->warmups = wishes->warmups;
    }
    return verifies || !argument(arguments, OPTION_VERIFY) ||
           refuse(error, "--verify checks only data of our own, and %s writes none to %s",
                  argument(arguments, OPTION_FIO), setup->target);
}

/* An option that changes nothing would leave the user believing that it did. */
static bool check_mix(const struct arguments *arguments, const struct fio_script *script,
                      GError **error)
{
    FOR_EACH (const struct fio_job, job, script->jobs)
        if (job->settings.rw->mixed)
            return true;
    return !argument(arguments, OPTION_READ_PERCENT) ||
           refuse(error, "--read-percent has no meaning for %s, which has no rw=rw or rw=randrw",
                  argument(arguments, OPTION_FIO));
}

static void tell_what_is_left(struct fio_script *script)
{
    FOR_EACH (const struct fio_job, job, script->jobs) {
        const struct fio_settings *settings = &job->settings;

        if (settings->files || settings->directory)
            fio_notice(script, "the job's filename and directory are not touched: it runs on each "
                               "TARGET, or in the current directory");
        if (fio_keeps_logs(settings))
            fio_notice(script, "the job's logs are written only by 'ioverdict fio'");
    }
}

bool fio_plan_phases(const struct arguments *arguments, json_t *values, const struct wishes *wishes,
                     struct setup_plan *setup, GError **error)
{
    const char *path = argument(arguments, OPTION_FIO);

    if (!path)
        return true;
    if (arguments->given[OPTION_FIO]->len > 1)
        return refuse(error, "--fio takes one job file; --vary fio=A,B compares several");
    if (wishes->load.cache == CACHE_WARM)
        return refuse(error, "--cache warm has no meaning for a fio job; give it invalidate=0");

    g_auto(GStrv) environment = environment_with(values);
    g_autoptr(GPtrArray) overrides =
        list_overrides(arguments, values, &wishes->load, setup->size_bytes);
    struct fio_world world = fio_world_here(environment);

    world.overrides = (const char *const *)overrides->pdata;

    g_autoptr(fio_script_t) script =
        fio_script_read((char *[]){"--", (char *)path, NULL}, &world, error);
    g_autoptr(GPtrArray) clones = script ? fio_plan(script, &world, setup, error) : NULL;

    if (!clones || !check_mix(arguments, script, error) ||
        !adapt_phases(arguments, wishes, setup, error))
        return false;
    /* Each job has taken --size for its own, so it does not also bound them all together. */
    if (!argument(arguments, OPTION_WORKLOAD))
        setup->size_bytes = 0;
    tell_what_is_left(script);
    fio_tell_notices(script);
    return true;
}

static bool is_checked_later(const struct setup_plan *setup)
{
    bool checks = false;
    bool writes = false;

    FOR_EACH (const struct phase_plan, phase, setup->phases)
        FOR_EACH (const struct stream_plan, stream, phase->streams) {
            checks |= stream->payload.checking && !stream_writes(stream);
            writes |= stream_writes(stream);
        }
    return checks && writes;
}

/* A job that must write all of its file for a later one to check cannot be cut short. */
static void fit_into_time(const struct plan *plan, const struct setup_plan *setup,
                          struct phase_plan *phase)
{
    unsigned repeats = plan->runs ? plan->runs : plan->setups->len > 1 ? REPEATS_IN_TIME : 1;
    uint64_t most_ns = MAX(plan->time_ns / repeats, 1);

    if (!plan->time_ns || !phase->whole || is_checked_later(setup))
        return;
    FOR_EACH (struct stream_plan, stream, phase->streams)
        if (!stream->timing.run_ns || stream->timing.run_ns > most_ns)
            stream->timing.run_ns = most_ns;
}

/* Makes two phases agree, if both are fio's. */
static void reconcile(struct phase_plan *first, struct phase_plan *other)
{
    if (first->streams->len == 0 || other->streams->len == 0)
        return;
    if (first->primary != other->primary)
        first->primary = other->primary = METRIC_BYTES_PER_S;
    first->whole = other->whole = first->whole || other->whole;
}

void fio_align_phases(struct plan *plan)
{
    const struct setup_plan *baseline = plan->setups->pdata[0];

    /* The second pass hands on what the first gathered in the baseline. */
    for (int pass = 0; pass < 2; pass++)
        FOR_EACH (const struct setup_plan, setup, plan->setups)
            for (guint i = 0; i < MIN(setup->phases->len, baseline->phases->len); i++)
                reconcile(baseline->phases->pdata[i], setup->phases->pdata[i]);
    FOR_EACH (const struct setup_plan, setup, plan->setups)
        FOR_EACH (struct phase_plan, phase, setup->phases)
            fit_into_time(plan, setup, phase);
}
