#include "analysis/analysis.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/output.h"

static enum exit_status show(const struct arguments *arguments, GError **error)
{
    if (arguments->operands->len != 1) {
        error_set(error, STATUS_REFUSED, "show takes one file; 'ioverdict compare' takes several");
        return STATUS_REFUSED;
    }
    if (!output_check(arguments, 1, arguments->operands, error))
        return STATUS_REFUSED;

    g_autoptr(result_t) result = input_load(arguments, arguments->operands->pdata[0], error);

    if (!result)
        return STATUS_REFUSED;
    /* A saved result is shown as it was judged. */
    if (result->design == DESIGN_NUMBERS)
        add_findings(result);
    output_deliver(arguments, result, error);
    return STATUS_DONE;
}

const struct command_type command_show = {
    .name = "show",
    .id = COMMAND_SHOW,
    .operands = "FILE",
    .summary = "print a saved result, or sum up a column of numbers",
    .examples = "  ioverdict show result.json\n"
                "  ioverdict show result.json -v       # with every percentile and fact\n",
    .perform = show,
};
