#include "cli/run.h"

#include "analysis/analysis.h"
#include "analysis/flaws.h"
#include "analysis/gate.h"
#include "base/list.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/dry_run.h"
#include "cli/fio_world.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/prove.h"
#include "cli/run_plan.h"
#include "guard/journal.h"
#include "os/setting.h"
#include "os/signals.h"
#include "workload/workload.h"

#include <string.h>

static void announce(const struct intent *intent)
{
    g_autofree char *writes = describe_intent(intent);

    if (writes)
        console_say("will %s", writes);
}

/* A mistyped phase is better found before the run than after it. */
static bool check_expected_phases(const struct arguments *arguments, const struct plan *plan,
                                  GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    FOR_EACH (struct phase_plan, phase, ((struct setup_plan *)plan->setups->pdata[0])->phases)
        g_ptr_array_add(names, phase->name);
    FOR_EACH (const char, text, arguments->given[OPTION_EXPECT]) {
        struct expectation *expectation = expectation_parse(text, NULL);
        g_autofree char *name =
            expectation->phase ? g_strndup(expectation->phase, strcspn(expectation->phase, "/"))
                               : NULL;

        expectation_free(expectation);
        if (name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            return option_check(OPTION_EXPECT, refuse_unknown(error, "phase", name, names), error);
    }
    return true;
}

static bool check_outputs(const struct arguments *arguments, const struct plan *plan,
                          GError **error)
{
    g_autoptr(GPtrArray) targets = g_ptr_array_new();

    FOR_EACH (struct setup_plan, setup, plan->setups)
        g_ptr_array_add(targets, setup->target);
    g_ptr_array_extend(targets, (GPtrArray *)fio_files_read(), NULL, NULL);
    return output_check(arguments, plan->setups->len, targets, error) &&
           check_expected_phases(arguments, plan, error);
}

static void recover(void)
{
    g_autoptr(GPtrArray) undone = LIST_OF(g_free);

    journal_recover(undone);
    FOR_EACH (const char, line, undone)
        console_say("%s", line);
}

static struct run_listener listener_here(void)
{
    return (struct run_listener){announce, console_shows_progress() ? console_progress : NULL};
}

struct result *run_measure(const struct arguments *arguments, struct plan *plan, GError **error)
{
    const struct run_listener listener = listener_here();
    struct result *result = result_new();

    signals_install();
    recover();
    if (plan_has_own_driver(plan))
        console_say("our own driver has run only on emulated controllers. It takes the whole "
                    "controller, and each handover stops the disks that spin");
    result->partial = !run_plan(plan, &listener, result, error) || stop_requested();
    console_clear_progress();
    if (stop_requested()) {
        result->stopped_by =
            g_strdup_printf("signal %d (%s)", stop_requested(), g_strsignal(stop_requested()));
        /* A command that we stopped ourselves has not failed. */
        if (*error && (*error)->code == STATUS_SIGNAL_BASE)
            g_clear_error(error);
    } else if (result->partial) {
        result->stopped_by = g_strdup_printf(
            "an error: %.*s", (int)strcspn((*error)->message, "\n"), (*error)->message);
    }
    output_sign(arguments, result);
    if (!result_has_figures(result))
        return result;
    analyse(result);
    if (result->setups->len == 1)
        add_flaws(result);
    return result;
}

static enum exit_status measure(const struct arguments *arguments, struct plan *plan,
                                GError **error)
{
    const struct run_listener listener = listener_here();
    g_autoptr(result_t) result = run_measure(arguments, plan, error);

    if (!result_has_figures(result)) {
        if (!*error)
            console_say("stopped before anything was measured");
        return STATUS_FAILED;
    }

    bool fine = !result->partial && (!argument(arguments, OPTION_PROVE) ||
                                     prove(arguments, plan, &listener, result, error));

    if (!output_deliver(arguments, result, unless_set(error)) || !fine)
        return STATUS_FAILED;
    return output_gate(arguments, result);
}

static enum exit_status run(const struct arguments *arguments, GError **error)
{
    g_autoptr(plan_t) plan = plan_from_arguments(arguments, error);

    if (!plan || !check_outputs(arguments, plan, error))
        return STATUS_REFUSED;
    if (argument(arguments, OPTION_DRY_RUN))
        return dry_run(arguments, plan, NULL, error) ? STATUS_DONE : STATUS_REFUSED;
    return measure(arguments, plan, error);
}

static void list_workloads_and_settings(GString *text)
{
    g_string_append(
        text, "\nA target is a directory (scratch files are made in it), or a file or block\n"
              "device (only read, unless --destroy-data names it). HOST:PATH is one on another\n"
              "machine, over ssh.\n\nWorkloads:\n");
    for (const struct workload_type *const *type = workload_types; *type; type++)
        if ((*type)->summary)
            help_add_entry(text, (*type)->name, (*type)->summary);
    g_string_append(text, "\nDevice settings for --vary, restored afterwards:\n ");
    for (int i = 0; i < SETTING_COUNT; i++)
        g_string_append_printf(text, " %s", setting_names[i]);
    g_string_append(text, "\n  and, with --driver own, mode (such as PIO4 or UDMA5)\n");
}

const struct command_type command_run = {
    .name = "run",
    .id = COMMAND_RUN,
    .operands = "[TARGET...]",
    .summary = "measure; several targets or --vary make it a comparison",
    .examples = "  ioverdict run                       # default suite, current directory\n"
                "  ioverdict run /mnt/ext4 /mnt/xfs    # which is faster?\n"
                "  ioverdict run old:/data new:/data   # the same for two machines\n"
                "  ioverdict run /dev/sdb -w randread --vary depth=1,2,4,8,16,32\n"
                "  ioverdict run /mnt -w fsync --vary write-cache=on,off\n"
                "  ioverdict run /mnt/a /mnt/b --fio job.fio\n"
                "  ioverdict run --command 'make -j{n}' --vary n=2,8 --prepare 'make clean'\n"
                "  ioverdict run /mnt -o old/          # save it for 'ioverdict compare'\n",
    .perform = run,
    .more_help = list_workloads_and_settings,
};
