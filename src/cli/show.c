#include "analysis/analysis.h"
#include "analysis/flaws.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/output.h"
#include "model/about.h"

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
    if (!result->judged && !result_about(result) && result->comparisons->len == 0)
        analyse(result);
    if ((result_is_about(result, ABOUT_IDENTIFY) || result_is_about(result, ABOUT_PASTE)) &&
        result->findings->len == 0)
        add_flaws(result);
    output_deliver(arguments, result, error);
    return STATUS_DONE;
}

const struct command_type command_show = {
    .name = "show",
    .id = COMMAND_SHOW,
    .operands = "FILE",
    .summary = "print a saved result, other tools' output, numbers or an IDENTIFY dump",
    .examples = "  ioverdict show result.json\n"
                "  ioverdict show result.json -v       # with every percentile and fact\n"
                "  ioverdict show mail.txt             # dd, time, fio, dmesg and more, as pasted\n"
                "  hdparm --Istdout /dev/sda | ioverdict show -\n",
    .perform = show,
};
