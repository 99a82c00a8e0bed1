#include "analysis/analysis.h"
#include "analysis/combine.h"
#include "base/list.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/output.h"

#include <string.h>

#define MOST_SIDES 4096

/* Numbers are moved, not copied: there may be millions. */
static void take_numbers(struct result *result, struct setup *side, struct result *numbers)
{
    struct setup *source = numbers->setups->pdata[0];

    setup_put_phase(side, setup_take_phase(source, 0));
    FOR_EACH (const char, remark, numbers->remarks)
        text_add_once(result->remarks, remark);
}

static bool is_bare_column(const struct result *result)
{
    return result->design == DESIGN_NUMBERS && result->setups->len == 1 &&
           ((struct setup *)result->setups->pdata[0])->phases->len == 1;
}

/* A side is named by --label, or by the label that its first run was saved with, or by its path. */
static struct setup *add_side(const struct arguments *arguments, struct result *result,
                              const struct result *first)
{
    guint index = result->setups->len;
    g_autofree char *path = g_strdup(arguments->operands->pdata[index]);
    bool label_is_free = first->label && !result_find_setup(result, first->label);

    if (strlen(path) > 1 && g_str_has_suffix(path, "/"))
        path[strlen(path) - 1] = '\0';
    return result_add_setup(result, output_label(arguments, arguments->operands->len, index,
                                                 label_is_free           ? first->label
                                                 : text_equal(path, "-") ? "stdin"
                                                                         : path));
}

static bool read_side(const struct arguments *arguments, const char *path, struct result *result,
                      GError **error)
{
    g_autoptr(GPtrArray) files = input_list(path, error);
    struct setup *side = NULL;

    if (!files || !output_check(arguments, 2, files, error))
        return false;
    FOR_EACH (const char, file, files) {
        g_autoptr(result_t) run = input_load(arguments, file, error);

        if (!run)
            return false;

        enum design design = run->design == DESIGN_NUMBERS ? DESIGN_NUMBERS : DESIGN_RUNS;

        if (result->setups->len && design != result->design)
            return refuse(error, "%s: plain numbers and results cannot be compared with each other",
                          file);
        result->design = design;
        result->higher_is_better |= run->higher_is_better;
        side = side ? side : add_side(arguments, result, run);
        if (files->len == 1 && is_bare_column(run))
            take_numbers(result, side, run);
        else
            combine_add_run(result, side, run, file);
    }
    return true;
}

static struct result *gather(const struct arguments *arguments, GError **error)
{
    const GPtrArray *paths = arguments->operands;

    /* One saved comparison is judged again as it stands, perhaps by another tolerance. */
    if (paths->len == 1 && !g_file_test(paths->pdata[0], G_FILE_TEST_IS_DIR))
        return input_load(arguments, paths->pdata[0], error);

    g_autoptr(result_t) result = result_new();

    FOR_EACH (const char, path, paths)
        if (!read_side(arguments, path, result, error))
            return NULL;
    combine_finish(result);
    return g_steal_pointer(&result);
}

static bool check_operands(const struct arguments *arguments, GError **error)
{
    const GPtrArray *paths = arguments->operands;
    unsigned from_stdin = 0;

    FOR_EACH (const char, path, paths)
        from_stdin += text_equal(path, "-");
    if (paths->len == 0)
        return refuse(error, "compare needs result files, directories of them, or files of "
                             "numbers; - is standard input");
    if (paths->len > MOST_SIDES)
        return refuse(error,
                      "more than the limit of %d set-ups; put the runs of one into a directory",
                      MOST_SIDES);
    return (from_stdin <= 1 || refuse(error, "standard input can be read only once")) &&
           output_check_labels(arguments, paths->len, error);
}

static enum exit_status compare(const struct arguments *arguments, GError **error)
{
    g_autoptr(result_t) result = check_operands(arguments, error) ? gather(arguments, error) : NULL;

    if (!result || !output_read_tolerance(arguments, &result->tolerance, error) ||
        !output_check(arguments, result->setups->len, arguments->operands, error))
        return STATUS_REFUSED;
    result->higher_is_better |= argument(arguments, OPTION_HIGHER_IS_BETTER) != NULL;
    output_sign(arguments, result);
    analyse(result);
    if (result->setups->len > 1 && result->comparisons->len == 0) {
        error_set(error, STATUS_REFUSED,
                  "these have no phase and metric in common, so there is nothing to compare");
        return STATUS_REFUSED;
    }
    return output_deliver(arguments, result, error) ? output_gate(arguments, result)
                                                    : STATUS_FAILED;
}

const struct command_type command_compare = {
    .name = "compare",
    .id = COMMAND_COMPARE,
    .operands = "FILE|DIR...",
    .summary = "judge saved results, other tools' output or numbers against the first",
    .examples = "  ioverdict compare old new           # directories filled by 'run -o old/'\n"
                "  ioverdict compare a.txt b.txt       # a number on each line, or pasted output\n"
                "  ioverdict compare a.csv b.csv --column seconds --tolerance 0\n"
                "  ioverdict compare baseline/ today.json --fail-on-regression\n",
    .perform = compare,
};
