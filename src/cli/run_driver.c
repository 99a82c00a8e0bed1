#include "cli/run_driver.h"

#include "base/list.h"
#include "base/text.h"
#include "os/platform.h"
#include "os/setting.h"
#include "workload/workload.h"

#include <string.h>

static bool check_either(const struct arguments *arguments, enum option option, const char *one,
                         const char *other, GError **error)
{
    const char *value = argument(arguments, option);

    return option_check(option,
                        !value || text_equal(value, one) || text_equal(value, other) ||
                            refuse(error, "'%s' is neither %s nor %s", value, one, other),
                        error);
}

static bool asks_for_cpu_cost(const struct arguments *arguments)
{
    FOR_EACH (const char, text, arguments->given[OPTION_EXPECT])
        if (strstr(text, "cpu_ns_per_") || strstr(text, "interrupts_per_op"))
            return true;
    return argument(arguments, OPTION_PROFILE);
}

static bool choose_completion(const struct arguments *arguments, struct setup_plan *setup,
                              GError **error)
{
    const char *given = argument(arguments, OPTION_COMPLETION);

    if (text_equal(given, "poll") && asks_for_cpu_cost(arguments))
        return refuse(error, "polling takes a whole CPU whatever the disk does, so it has no CPU "
                             "cost to give; use --completion interrupt");
    if (text_equal(given, "interrupt") || asks_for_cpu_cost(arguments))
        facts_set_text(setup->settings, "completion", "interrupt");
    return true;
}

static bool check_phase(const struct phase_plan *phase, GError **error)
{
    const char *engine = phase->load.engine;

    if (!(workload_of(phase)->uses & USES_ENGINE) || workload_of(phase)->shape.kind == OP_TRIM)
        return refuse(error, "it only reads, writes and flushes a disk, and cannot run %s",
                      phase->workload);
    if (engine && !engine_find(engine, NULL)->attach)
        return refuse(error,
                      "the %s engine is the kernel's; leave --engine out, or name an ata-* one",
                      engine);
    return phase->load.jobs == 1 || refuse(error, "it serves one job; use --depth for a queue");
}

/* Hooks and --prove go by the disk's name, which may meanwhile have become another disk's. */
static bool check_own(const struct arguments *arguments, const struct setup_plan *setup,
                      GError **error)
{
    if (setup_has_hooks(setup) || argument(arguments, OPTION_PROVE))
        return refuse(error, "the disk vanishes and may return under another name, so %s",
                      setup_has_hooks(setup) ? "hooks cannot be used" : "--prove cannot be used");
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (setting != SETTING_WRITE_CACHE && setting != SETTING_QUEUE_DEPTH &&
            facts_text(setup->settings, setting_names[setting]))
            return refuse(error, "%s is a setting of the kernel's block layer, which it goes past",
                          setting_names[setting]);
    FOR_EACH (const struct phase_plan, phase, setup->phases)
        if (!check_phase(phase, error))
            return false;
    return true;
}

bool driver_from_arguments(const struct arguments *arguments, struct setup_plan *setup,
                           GError **error)
{
    const char *typed = facts_text(setup->settings, "mode");
    g_autofree char *mode = typed ? g_ascii_strup(typed, -1) : NULL;

    if (!check_either(arguments, OPTION_DRIVER, "kernel", "own", error) ||
        !check_either(arguments, OPTION_COMPLETION, "poll", "interrupt", error))
        return false;
    if (!text_equal(argument(arguments, OPTION_DRIVER), "own"))
        return !mode || refuse(error, "the kernel fixes the transfer mode at boot, so --vary mode "
                                      "needs --driver own");
    if (!platform_require_linux("--driver own", error))
        return false;
    facts_set_text(setup->settings, "driver", "own");
    facts_set_text(setup->settings, "mode", mode);
    if (check_own(arguments, setup, error) && choose_completion(arguments, setup, error))
        return true;
    g_prefix_error(error, "--driver own: ");
    return false;
}

bool driver_check_plan(const struct arguments *arguments, const struct plan *plan, GError **error)
{
    return !argument(arguments, OPTION_COMPLETION) || plan_has_own_driver(plan) ||
           refuse(error, "--completion has a meaning only for --driver own");
}
