#include "cli/run_postmark.h"

#include "base/list.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/input.h"
#include "import/postmark.h"
#include "workload/postmark_script.h"
#include "workload/workload.h"

static GString *load_text(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return input_read_text(path, path, POSTMARK_MOST_TEXT_BYTES, error);
    error_set(error, STATUS_REFUSED, "%s is a directory, not a PostMark config", path);
    return NULL;
}

/* Each config is read once and kept: all set-ups must see the same, and it may be a pipe. */
static const GPtrArray *runs_in(const char *path, GError **error)
{
    static GHashTable *known;
    g_autoptr(GPtrArray) remarks = LIST_OF(g_free);

    known = known ? known : g_hash_table_new(g_str_hash, g_str_equal);

    GPtrArray *runs = g_hash_table_lookup(known, path);

    if (!runs && (runs = postmark_read(path, load_text, remarks, error)))
        g_hash_table_insert(known, g_strdup(path), runs);
    FOR_EACH (const char, remark, remarks)
        console_say("%s", remark);
    return runs;
}

static const char *path_of(const GPtrArray *locations, guint index)
{
    return ((const struct postmark_location *)locations->pdata[index])->path;
}

/* Here the line is still known. A hook may yet make the directory, and the run checks again. */
static bool check_locations(const struct arguments *arguments, const GPtrArray *runs,
                            GError **error)
{
    if (argument(arguments, OPTION_SETUP) || argument(arguments, OPTION_PREPARE))
        return true;
    FOR_EACH (const struct postmark_run, run, runs)
        FOR_EACH (const struct postmark_location, location, run->locations)
            if (location->place && !g_file_test(location->path, G_FILE_TEST_IS_DIR))
                return refuse(error, "%s: there is no directory %s; a TARGET overrides it",
                              location->place, location->path);
    return true;
}

bool postmark_choose_target(const struct arguments *arguments, char **target, GError **error)
{
    const char *path = argument(arguments, OPTION_POSTMARK);

    if (!path || arguments->operands->len)
        return true;

    const GPtrArray *runs = runs_in(path, error);

    if (!runs || !check_locations(arguments, runs, error))
        return false;
    g_free(*target);
    *target = g_strdup(path_of(((struct postmark_run *)runs->pdata[0])->locations, 0));
    return true;
}

/* With `locations` NULL, all of them lie in the target. */
static void plan_run(const struct setup_plan *setup, struct phase_plan *phase,
                     const struct postmark_config *config, const GPtrArray *locations)
{
    postmark_config_save(config, phase->config);
    for (unsigned i = 0; i < config->location_count; i++) {
        bool elsewhere = locations && !text_equal(path_of(locations, i), setup->target);

        phase_add_plot(phase, elsewhere ? path_of(locations, i) : NULL);
    }
    script_forecast(config, phase->load.jobs, phase->plots);
}

static struct phase_plan *add_further_phase(struct setup_plan *setup,
                                            const struct phase_plan *first, unsigned number)
{
    g_autofree char *name = g_strdup_printf("%s-%u", first->name, number);
    struct phase_plan *phase = plan_add_phase(setup, name, first->workload);

    phase->load = first->load;
    phase->primary = first->primary;
    phase->whole = first->whole;
    phase->warmups = first->warmups;
    phase->least_repeats = first->least_repeats;
    return phase;
}

bool postmark_plan_phases(const struct arguments *arguments, struct setup_plan *setup,
                          GError **error)
{
    const char *path = argument(arguments, OPTION_POSTMARK);
    struct phase_plan *first = NULL;

    FOR_EACH (struct phase_plan, phase, setup->phases)
        if (workload_of(phase) == &workload_postmark)
            first = phase;
    if (first && !path)
        plan_run(setup, first, &postmark_defaults, NULL);
    if (!first || !path)
        return true;
    if (arguments->given[OPTION_POSTMARK]->len > 1)
        return refuse(error, "--postmark takes one config; --vary postmark=A,B compares several");

    const GPtrArray *runs = runs_in(path, error);

    if (!runs)
        return false;
    FOR_EACH (const struct postmark_run, run, runs)
        plan_run(setup, run_index ? add_further_phase(setup, first, run_index + 1) : first,
                 &run->config, arguments->operands->len ? NULL : run->locations);
    return true;
}
