/* ioverdict fio: runs jobs where they say, once, and answers as fio does. */
#include "base/list.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/dry_run.h"
#include "cli/fio_output.h"
#include "cli/fio_world.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/run.h"
#include "import/fio/special.h"
#include "os/path.h"
#include "report/fio/reference.h"
#include "report/sections.h"

#include <errno.h>
#include <unistd.h>

struct session {
    struct fio_script *script;
    struct arguments *arguments; /* those of the flags that `run` has too */
    const char *output;          /* NULL is stdout */
    struct plan *plan;
    GPtrArray *clones;
    GPtrArray *logs;
    struct fio_kept *kept; /* NULL if no file gets output */
};

static void session_clear(struct session *session)
{
    g_clear_pointer(&session->kept, fio_kept_free);
    g_clear_pointer(&session->logs, g_ptr_array_unref);
    g_clear_pointer(&session->clones, g_ptr_array_unref);
    g_clear_pointer(&session->plan, plan_free);
    g_clear_pointer(&session->arguments, arguments_free);
    g_clear_pointer(&session->script, fio_script_free);
}

typedef struct session session_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(session_t, session_clear)

/* NULL, with no error, unless a flag asks for help of some kind. */
static char *help_asked_for(const struct fio_script *script, GError **error)
{
    const char *option = fio_flag(script, FIO_FLAG_CMDHELP);

    if (fio_flag(script, FIO_FLAG_HELP))
        return help_for(&command_fio);
    if (fio_flag(script, FIO_FLAG_VERSION))
        return g_strdup(FIO_VERSION "\n");
    if (fio_flag(script, FIO_FLAG_ENGHELP))
        return fio_reference_engines();
    if (option && *option && !text_equal(option, "all"))
        return fio_reference_entry(option, error);
    return option ? fio_reference_page() : NULL;
}

/* To fio itself, -o is short for --output. */
static void take_flags(struct session *session)
{
    const struct fio_script *script = session->script;

    session->output = fio_flag(script, FIO_FLAG_OUTPUT);
    session->arguments = arguments_new();
    arguments_replace(session->arguments, OPTION_JSON, fio_flag(script, FIO_FLAG_JSON));
    if (invoked_as_fio && fio_flag(script, FIO_FLAG_SAVE))
        session->output = fio_flag(script, FIO_FLAG_SAVE);
    else
        g_ptr_array_extend(session->arguments->given[OPTION_OUTPUT], script->flags[FIO_FLAG_SAVE],
                           NULL, NULL);
}

/* The facts in the result are those of the first file's device. */
static char *target_for(const struct fio_world *world, const struct fio_clone *first)
{
    const char *path = first->stream->filing.paths->pdata[0];
    const char *start = text_equal(first->stream->load.engine, "null") ? "." : path;

    return world->is_device(start) ? g_strdup(start) : path_nearest(start, G_FILE_TEST_IS_DIR);
}

static bool make_plan(struct session *session, const struct fio_world *world, GError **error)
{
    struct plan *plan = session->plan = plan_new();
    struct setup_plan *setup = plan_add_setup(plan, "", "");

    plan->runs = 1;
    plan->tolerance = DEFAULT_TOLERANCE;
    plan->seed = (uint64_t)g_random_int() << 32 | g_random_int();
    FOR_EACH (const char, path, session->script->flags[FIO_FLAG_DESTROY_DATA])
        g_ptr_array_add(plan->destroy_data, g_strdup(path));
    setup->files_as_named = true;
    if (!(session->clones = fio_plan(session->script, world, setup, error)))
        return false;
    g_free(setup->name);
    g_free(setup->target);
    setup->target = target_for(world, session->clones->pdata[0]);
    setup->name = g_canonicalize_filename(setup->target, NULL);
    return true;
}

/* A directory= that is missing is most often a disk that is not mounted. */
static bool check_directories(const struct fio_script *script, GError **error)
{
    FOR_EACH (const struct fio_job, job, script->jobs) {
        const char *given = job->settings.directory;
        g_autoptr(GPtrArray) directories = fio_split_paths(given ? given : "");

        FOR_EACH (const char, directory, directories)
            if (!g_file_test(directory, G_FILE_TEST_IS_DIR))
                return refuse(error, "%s: there is no directory %s", job->place, directory);
    }
    return true;
}

static bool check_outputs(struct session *session, GError **error)
{
    session->logs = fio_log_files(session->clones);
    if (!session->output && !session->logs->len && !argument(session->arguments, OPTION_OUTPUT))
        return true;

    const struct fio_kept *kept = session->kept = fio_kept_new(session->clones);

    if (session->output && !fio_output_check(kept, session->output, error))
        return false;
    FOR_EACH (const struct fio_log_file, file, session->logs)
        if (!fio_output_check(kept, file->path, error))
            return false;
    FOR_EACH (const char, path, session->arguments->given[OPTION_OUTPUT])
        if (!output_names_directory(path) && !fio_output_check(kept, path, error))
            return false;
    return output_check(session->arguments, 1, fio_files_read(), error);
}

static bool rehearse(struct session *session, GError **error)
{
    g_autoptr(GPtrArray) remarks = LIST_OF(g_free);
    g_autoptr(GError) problem = NULL;

    if (!check_directories(session->script, &problem) || !check_outputs(session, &problem))
        g_ptr_array_add(remarks, g_strdup_printf("It would refuse: %s.", problem->message));
    if (session->logs && session->logs->len)
        g_ptr_array_add(remarks,
                        g_strdup_printf("It would write %u log%s, beginning with %s.",
                                        session->logs->len, session->logs->len > 1 ? "s" : "",
                                        ((struct fio_log_file *)session->logs->pdata[0])->path));
    return dry_run(session->arguments, session->plan, remarks, error);
}

/* Wrappers read stderr along with the JSON or terse output, and expect nothing after it. */
static bool keeps_silent(const struct session *session)
{
    bool person_listens = isatty(STDERR_FILENO) && (session->output || !isatty(STDOUT_FILENO));

    return session->script->formats != FIO_FORMAT_NORMAL && !person_listens;
}

static struct document *notes_on(const struct result *result)
{
    struct document *notes = document_new();

    if (result->setups->len)
        report_notes(&(struct report){result, result->setups->pdata[0], notes});
    return notes;
}

/* Standard output is kept to what fio would print, unless people read it. */
static bool tell_notes(const struct session *session, const struct document *notes, GError **error)
{
    if (keeps_silent(session) || notes->blocks->len == 0)
        return true;
    if (session->script->formats == FIO_FORMAT_NORMAL && !session->output)
        return console_print("\n", error) && console_print_document(notes, error);
    FOR_EACH (const struct block, block, notes->blocks) {
        g_autofree char *line = fio_note_line(block);

        console_say("%s", line);
    }
    return true;
}

static bool write_logs(const struct session *session, const struct fio_sheet *sheet, GError **error)
{
    FOR_EACH (const struct fio_clone, clone, session->clones) {
        const struct phase *part = fio_part_of(sheet->result, clone);

        if (part && part->trace && part->trace->requests_left_out)
            console_say("job '%s': for want of memory its logs leave out the last %s requests; "
                        "log_avg_msec needs next to none",
                        clone->stream->name,
                        format_value((double)part->trace->requests_left_out, UNIT_COUNT).text);
    }
    FOR_EACH (const struct fio_log_file, file, session->logs)
        if (!fio_output_write_log(session->kept, sheet, file, error))
            return false;
    return true;
}

/* Each is tried even if another fails. */
static bool deliver(const struct session *session, const struct fio_sheet *sheet, GError **error)
{
    bool as_ours = argument(session->arguments, OPTION_JSON);
    g_autofree char *text = fio_render(sheet);
    bool fine = write_logs(session, sheet, unless_set(error));

    fine &= (as_ours ? output_deliver : output_save)(session->arguments, sheet->result,
                                                     unless_set(error));
    if (!as_ours || session->output)
        fine &= fio_output_write(session->kept, session->output, text, unless_set(error));
    return (as_ours || tell_notes(session, sheet->occasion.notes, unless_set(error))) && fine;
}

static enum exit_status measure(const struct session *session, GError **error)
{
    double started_s = (double)g_get_real_time() / 1e6;

    if (keeps_silent(session))
        console_hide_progress();

    g_autoptr(result_t) result = run_measure(session->arguments, session->plan, error);

    if (*error && (*error)->code == STATUS_REFUSED && !result_has_figures(result))
        return STATUS_REFUSED;

    g_autoptr(document_t) notes = notes_on(result);
    int cause = *error ? EIO : result->partial ? EINTR : 0;
    g_autoptr(fio_sheet_t) sheet =
        fio_sheet_new(session->script, session->clones, result,
                      (struct fio_occasion){started_s, getpid(), cause, notes});

    return deliver(session, sheet, error) && !result->partial ? STATUS_DONE : STATUS_FAILED;
}

static enum exit_status fio(const struct arguments *arguments, GError **error)
{
    g_auto(GStrv) environment = g_get_environ();
    const struct fio_world world = fio_world_here(environment);
    g_autoptr(GPtrArray) words = g_ptr_array_copy(arguments->operands, NULL, NULL);
    g_auto(session_t) session = {0};

    g_ptr_array_add(words, NULL);
    if (!(session.script = fio_script_read((char **)words->pdata, &world, error)))
        return STATUS_REFUSED;

    g_autofree char *help = help_asked_for(session.script, error);

    if (help || *error)
        return help && console_print(help, error) ? STATUS_DONE : STATUS_REFUSED;
    take_flags(&session);
    if (!make_plan(&session, &world, error))
        return STATUS_REFUSED;
    if (!keeps_silent(&session) || fio_flag(session.script, FIO_FLAG_DRY_RUN))
        fio_tell_notices(session.script);
    if (fio_flag(session.script, FIO_FLAG_PARSE_ONLY))
        return STATUS_DONE;
    if (fio_flag(session.script, FIO_FLAG_DRY_RUN))
        return rehearse(&session, error) ? STATUS_DONE : STATUS_REFUSED;
    if (!check_directories(session.script, error) || !check_outputs(&session, error))
        return STATUS_REFUSED;
    return measure(&session, error);
}

static void list_flags(GString *text)
{
    static const char *const flags[][2] = {
        {"--name=NAME", "start a job; any option of a job file may follow as a flag"},
        {"--section=NAME", "run only this section; repeatable"},
        {"--readonly", "refuse jobs that write, and make no files"},
        {"--output=FILE", "write the output there"},
        {"--output-format=LIST", "normal, json, json+ or terse"},
        {"--minimal", "the same as terse"},
        {"--terse-version=N", "3 (default), 4 or 5"},
        {"--parse-only", "check the jobs, and stop"},
        {"--cmdhelp[=OPTION]", "say which options are honoured, ignored or refused"},
        {"--enghelp", "list the engines"},
    };

    help_add_entry(text, "-o FILE|DIR/", "save our result or report, as 'run' does");
    g_string_append(text, "\nfio's flags, with one dash or two:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        help_add_entry(text, flags[i][0], flags[i][1]);
    g_string_append(text,
                    "\nData files are kept unless unlink=1. A device, or a file that ioverdict "
                    "did not\nmake, is only read unless --destroy-data names it. Linked under "
                    "the name fio,\nthe program takes these arguments directly.\n");
}

const struct command_type command_fio = {
    .name = "fio",
    .id = COMMAND_FIO,
    .operands = "JOBFILE|FLAGS...",
    .summary = "run fio jobs as fio would, with its output",
    .examples = "  ioverdict fio --dry-run job.fio     # what would it touch?\n"
                "  ioverdict fio job.fio --output-format=json\n"
                "  ioverdict fio --name=wal --rw=write --bs=2300 --size=22m --fdatasync=1\n"
                "  ioverdict run /mnt/a /mnt/b --fio job.fio   # compare, with a verdict\n",
    .perform = fio,
    .more_help = list_flags,
    .reads_own_options = true,
};
