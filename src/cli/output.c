#include "cli/output.h"

#include "analysis/gate.h"
#include "base/list.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "guard/target.h"
#include "model/result_file.h"
#include "os/path.h"
#include "report/format.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

bool output_read_tolerance(const struct arguments *arguments, double *tolerance, GError **error)
{
    const char *text = argument(arguments, OPTION_TOLERANCE);
    double percent;

    if (!text)
        return true;
    if (!option_check(OPTION_TOLERANCE, parse_percent(text, &percent, error), error))
        return false;
    *tolerance = percent / 100;
    return true;
}

bool output_check_labels(const struct arguments *arguments, guint setup_count, GError **error)
{
    guint count = arguments->given[OPTION_LABEL]->len;

    return count <= 1 || count == setup_count ||
           refuse(error, "%u labels for %u set-ups: give --label once, or once for each", count,
                  setup_count);
}

const char *output_label(const struct arguments *arguments, guint setup_count, guint index,
                         const char *otherwise)
{
    const GPtrArray *labels = arguments->given[OPTION_LABEL];

    return labels->len == setup_count && *(char *)labels->pdata[index] ? labels->pdata[index]
                                                                       : otherwise;
}

bool output_names_directory(const char *path)
{
    return g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR);
}

static bool check_replaceable(const char *path, const GPtrArray *inputs, GError **error)
{
    struct stat ours;
    struct stat theirs;

    if (stat(path, &ours) != 0)
        return true;
    if (!S_ISREG(ours.st_mode))
        return refuse(error, "-o %s: it is not a regular file", path);
    FOR_EACH (const char, input, inputs)
        if (stat(input, &theirs) == 0 && same_object(&ours, &theirs))
            return refuse(error, "-o %s would replace %s, which is being read", path, input);
    return true;
}

static bool check_path(const char *path, const GPtrArray *inputs, GError **error)
{
    bool is_directory = output_names_directory(path);
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    /* A directory of results is made when it is first needed. */
    g_autofree char *folder =
        is_directory ? path_nearest(whole, G_FILE_TEST_EXISTS) : g_path_get_dirname(path);

    if (!is_directory && !format_of_name(path))
        return refuse(error,
                      "-o %s: the name must end in .json, .html, .md or .csv, or in / for a "
                      "directory of results",
                      path);

    g_autofree char *inside = g_build_filename(folder, ".", NULL);

    if (access(inside, W_OK) != 0)
        return refuse(error, "-o %s: cannot write to %s: %s", path, folder, g_strerror(errno));
    return is_directory || check_replaceable(path, inputs, error);
}

bool output_check(const struct arguments *arguments, guint setup_count, const GPtrArray *inputs,
                  GError **error)
{
    FOR_EACH (const char, path, arguments->given[OPTION_OUTPUT])
        if (!check_path(path, inputs, error))
            return false;
    FOR_EACH (const char, text, arguments->given[OPTION_EXPECT]) {
        struct expectation *expectation = expectation_parse(text, error);

        if (!option_check(OPTION_EXPECT, expectation, error))
            return false;
        expectation_free(expectation);
    }
    return !argument(arguments, OPTION_FAIL_ON_REGRESSION) || setup_count > 1 ||
           refuse(error,
                  "--fail-on-regression needs two set-ups to compare; for one, use --expect");
}

void output_sign(const struct arguments *arguments, struct result *result)
{
    facts_set_text(result->run, "version", IOVERDICT_VERSION);
    facts_set_text(result->run, "command", invocation);
    if (arguments->given[OPTION_LABEL]->len == 1) {
        g_free(result->label);
        result->label = g_strdup(argument(arguments, OPTION_LABEL));
    }
}

/* Sorts by time, and cannot meet the name of another. */
static char *new_name_in(const char *directory)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S-%f");
    g_autofree char *name = g_strdup_printf("%s-%08x.json", time, g_random_int());

    return g_build_filename(directory, name, NULL);
}

static bool save(const char *wanted, const char *text, GError **error)
{
    bool in_directory = output_names_directory(wanted);
    g_autofree char *path = in_directory ? new_name_in(wanted) : g_strdup(wanted);
    g_autoptr(GError) problem = NULL;

    if (in_directory && g_mkdir_with_parents(wanted, 0777) != 0)
        return fail(error, "cannot make %s: %s", wanted, g_strerror(errno));
    if (!g_file_set_contents_full(path, text, -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  0666, &problem))
        return fail(error, "cannot save %s: %s", path, problem->message);
    if (in_directory)
        console_say("saved %s", path);
    return true;
}

bool output_save(const struct arguments *arguments, const struct result *result, GError **error)
{
    bool verbose = argument(arguments, OPTION_VERBOSE);
    bool fine = true;

    FOR_EACH (const char, path, arguments->given[OPTION_OUTPUT]) {
        g_autofree char *content = output_names_directory(path)
                                       ? result_to_text(result)
                                       : format_write(format_of_name(path), result, verbose);

        fine &= save(path, content, unless_set(error));
    }
    return fine;
}

bool output_deliver(const struct arguments *arguments, const struct result *result, GError **error)
{
    bool as_json = argument(arguments, OPTION_JSON);
    g_autofree char *text = as_json ? result_to_text(result) : NULL;
    g_autoptr(document_t) document =
        as_json ? NULL : report_build(result, LAYOUT_TERMINAL, argument(arguments, OPTION_VERBOSE));
    /* Saving comes first, since printing can block on a pipe. */
    bool fine = output_save(arguments, result, error);

    fine &= as_json ? console_print(text, unless_set(error))
                    : console_print_document(document, unless_set(error));
    return fine;
}

/* A finding of fault outranks a doubt, and a test that could not be made outranks both. */
static enum exit_status graver(enum exit_status a, enum exit_status b)
{
    if (a == STATUS_DONE || a == STATUS_UNDECIDED)
        return b == STATUS_DONE ? a : b;
    return b == STATUS_REFUSED ? b : a;
}

enum exit_status output_gate(const struct arguments *arguments, const struct result *result)
{
    g_autoptr(GPtrArray) reasons = LIST_OF(g_free);
    enum exit_status status = STATUS_DONE;

    FOR_EACH (const char, text, arguments->given[OPTION_EXPECT]) {
        struct expectation *expectation = expectation_parse(text, NULL);

        status = graver(status, gate_expectation(result, expectation, reasons));
        expectation_free(expectation);
    }
    if (argument(arguments, OPTION_FAIL_ON_REGRESSION))
        status = graver(status, gate_regression(result, reasons));
    FOR_EACH (const char, reason, reasons)
        console_say("%s", reason);
    return status;
}
