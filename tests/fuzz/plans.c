/* The targets that end in a plan: the options of `run`, fio's flags and jobs, PostMark's configs.
 */
#include "analysis/gate.h"
#include "base/list.h"
#include "base/text.h"
#include "cli/run_plan.h"
#include "fuzz.h"
#include "import/postmark.h"
#include "report/fio/sheet.h"
#include "workload/postmark_script.h"
#include "workload/workload.h"

#include <string.h>

/* The input under way, split at form feeds. */
static char **parts;

/* Part N is the file "N", and there are no others. */
static GString *load_part(const char *path, GError **error)
{
    unsigned index;

    return parse_count(path, 0, g_strv_length(parts) - 1, &index, error)
               ? g_string_new(parts[index])
               : NULL;
}

static void split(const GString *input)
{
    g_strfreev(parts);
    parts = g_strsplit(input->str[0] ? input->str : "\f", "\f", -1);
}

static char **words_of(const char *text)
{
    g_autofree char *copy = g_strdup(text);

    return g_strsplit(g_strchomp(copy), "\n", -1);
}

static void check_expectations(const struct arguments *arguments)
{
    FOR_EACH (const char, text, arguments->given[OPTION_EXPECT]) {
        g_autoptr(GError) error = NULL;
        struct expectation *expectation = expectation_parse(text, &error);

        if (check_answer(expectation, error))
            expectation_free(expectation);
    }
}

/* One word on each line. */
bool fuzz_options(const GString *input)
{
    static const char job[] = "[a]\nrw=randrw\nsize=8m\nbs=${B}4k\n[b]\nstonewall\nsize=1m\n";
    static const char config[] = "set number 20\nrun\nset size 1 9\nrun\n";
    g_autofree char *text = g_strdup(input->str);
    g_autoptr(GError) error = NULL;

    fuzz_put_file("job", job, strlen(job));
    fuzz_put_file("config", config, strlen(config));
    /* These options name files to read, which must be the two above. */
    if (strstr(text, "fio") || strstr(text, "postmark"))
        g_strdelimit(text, "/", '_');

    g_auto(GStrv) words = words_of(text);
    g_autoptr(arguments_t) arguments = arguments_parse(COMMAND_RUN, words, &error);
    g_autoptr(plan_t) plan = arguments ? plan_from_arguments(arguments, &error) : NULL;

    check_answer(plan, error);
    if (!plan)
        return false;
    check_expectations(arguments);
    check_plan(plan);
    return true;
}

static bool is_device(const char *path)
{
    return g_str_has_prefix(path, "/dev/");
}

/* As after a run that was stopped at once. */
static void check_fio_output(const struct fio_script *script, const GPtrArray *clones)
{
    g_autoptr(result_t) result = result_new();

    result_add_setup(result, "jobs");

    g_autoptr(document_t) notes = document_new();
    g_autoptr(fio_sheet_t) sheet =
        fio_sheet_new(script, clones, result, (struct fio_occasion){.notes = notes});

    g_free(fio_render(sheet));
}

static bool plan_jobs(struct fio_script *script, const struct fio_world *world, bool as_named)
{
    g_autoptr(plan_t) plan = plan_new();
    g_autoptr(GError) error = NULL;
    struct setup_plan *setup = plan_add_setup(plan, "jobs", ".");

    setup->files_as_named = as_named;

    g_autoptr(GPtrArray) clones = fio_plan(script, world, setup, &error);

    if (!check_answer(clones, error))
        return false;
    if (as_named && clones->len <= 8)
        check_fio_output(script, clones);
    check_plan(plan);
    return true;
}

/* The command line, with one word on each line; then the job files 1, 2 and so on. */
bool fuzz_fio(const GString *input)
{
    const struct fio_world world = {
        load_part, is_device, (char *[]){"N=4", "SELF=${SELF}", "EMPTY=", NULL}, 4096, 8 * GIB, 4};

    split(input);

    g_auto(GStrv) words = words_of(parts[0]);
    g_autoptr(GError) error = NULL;
    g_autoptr(fio_script_t) script = fio_script_read(words, &world, &error);

    return check_answer(script, error) && script->jobs->len && plan_jobs(script, &world, true) &&
           plan_jobs(script, &world, false);
}

/* The config, then the files 1, 2 and so on that it may load. */
bool fuzz_postmark(const GString *input)
{
    split(input);

    g_autoptr(GPtrArray) remarks = LIST_OF(g_free);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) runs = postmark_read("0", load_part, remarks, &error);

    if (!check_answer(runs, error))
        return false;

    g_autoptr(plan_t) plan = plan_new();
    struct setup_plan *setup = plan_add_setup(plan, "config", ".");

    FOR_EACH (const struct postmark_run, run, runs) {
        struct phase_plan *phase = plan_add_phase(setup, "postmark", workload_postmark.name);

        phase->whole = true;
        phase->load.jobs = 1;
        postmark_config_save(&run->config, phase->config);
        g_assert_cmpuint(run->locations->len, ==, run->config.location_count);
        FOR_EACH (const struct postmark_location, location, run->locations)
            phase_add_plot(phase, location->path);
        script_forecast(&run->config, phase->load.jobs, phase->plots);
    }
    check_plan(plan);
    return true;
}
