#include "cli/run_plan.h"

#include "base/list.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/run_driver.h"
#include "cli/run_fio.h"
#include "cli/run_postmark.h"
#include "cli/substitute.h"
#include "cli/vary.h"
#include "model/address.h"
#include "workload/workload.h"

#include <string.h>

#define MOST_SETUPS 256
#define MOST_RUNS 100000

struct builder {
    const struct arguments *arguments;
    const GPtrArray *variations;
    guint target_count;
    guint combinations;
    struct plan *plan;
};

/* The first --vary changes slowest. */
static const char *value_in(const struct builder *builder, guint combination, guint index)
{
    const struct variation *variation = builder->variations->pdata[index];

    for (guint i = builder->variations->len - 1; i > index; i--)
        combination /= ((struct variation *)builder->variations->pdata[i])->values->len;
    return variation->values->pdata[combination % variation->values->len];
}

static char *setup_name(const struct builder *builder, const char *target, guint combination)
{
    GString *name =
        g_string_new(builder->target_count > 1 || !builder->variations->len ? target : "");

    FOR_EACH (const struct variation, variation, builder->variations)
        g_string_append_printf(
            name, "%s%s%s%s", name->len ? " " : "", variation->named_by_value ? "" : variation->key,
            variation->named_by_value ? "" : "=", value_in(builder, combination, variation_index));
    return g_string_free(name, false);
}

/* Otherwise the same command would run in the same place for each target. */
bool runs_in_target(const struct arguments *arguments)
{
    const char *command = argument(arguments, OPTION_COMMAND);

    return arguments->operands->len > 1 && command && !mentions(command, "target");
}

static bool uses_target(const struct arguments *arguments)
{
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
        if (mentions(argument(arguments, (enum option)(OPTION_SETUP + (int)hook)), "target"))
            return true;
    return mentions(argument(arguments, OPTION_COMMAND), "target");
}

/* After a symbolic link, only the file system knows where ".." leads. */
static char *absolute_path(const char *path)
{
    g_autofree char *here = g_get_current_dir();

    if (!strstr(path, ".."))
        return g_canonicalize_filename(path, here);
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);
}

static bool add_setup(const struct builder *builder, const char *pattern, guint combination,
                      GError **error)
{
    g_autoptr(arguments_t) arguments = arguments_copy(builder->arguments);
    g_autoptr(json_t) values = json_object();

    FOR_EACH (const struct variation, variation, builder->variations) {
        const char *value = value_in(builder, combination, variation_index);

        json_object_set_new(values, variation->key, json_from_text(value));
        if (variation->option < OPTION_COUNT)
            arguments_replace(arguments, variation->option, value);
    }

    g_autofree char *target = substitute_plainly(pattern, values);

    if (!postmark_choose_target(arguments, &target, error))
        return false;

    g_autofree char *host = arguments->operands->len ? address_host(target) : NULL;
    g_autofree char *absolute = host ? g_strdup(address_path(target, host)) : absolute_path(target);
    g_autofree char *name =
        setup_name(builder, builder->arguments->operands->len ? target : absolute, combination);
    struct setup_plan *setup =
        plan_add_setup(builder->plan,
                       output_label(arguments, builder->target_count * builder->combinations,
                                    builder->plan->setups->len, name),
                       target);

    setup->host = g_steal_pointer(&host);
    if (!g_path_is_absolute(absolute) && uses_target(arguments))
        return refuse(error, "{target} needs an absolute path, and %s has none", target);
    json_object_update(setup->varied, values);
    FOR_EACH (const struct variation, variation, builder->variations)
        if (variation->is_setting)
            facts_set_text(setup->settings, variation->key, facts_text(values, variation->key));
    /* Byte for byte: a path that was mended into UTF-8 would be another path. */
    if (!facts_text(values, "target"))
        json_object_set_new(values, "target", json_string_nocheck(absolute));
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++) {
        const char *command = argument(arguments, (enum option)(OPTION_SETUP + (int)hook));

        setup->hook_runs_in_target[hook] =
            runs_in_target(arguments) && !mentions(command, "target");
        setup->hooks[hook] =
            command ? substitute_in_command(command, values, &setup->environment) : NULL;
    }
    return phases_from_arguments(arguments, values, setup, error) &&
           driver_from_arguments(arguments, setup, error);
}

/* Phases are run side by side, position by position. */
static bool align_phases(struct plan *plan, GError **error)
{
    const struct setup_plan *baseline = plan->setups->pdata[0];

    FOR_EACH (const struct setup_plan, setup, plan->setups) {
        if (setup->phases->len != baseline->phases->len)
            return refuse(error, "--vary gives the set-ups different numbers of workloads");
        FOR_EACH (struct phase_plan, phase, setup->phases) {
            struct phase_plan *first = baseline->phases->pdata[phase_index];

            if (phase->whole != first->whole ||
                (phase->primary != first->primary &&
                 !(workload_of(phase)->uses & workload_of(first)->uses & USES_BS)))
                return refuse(error, "%s and %s measure different things, and cannot be compared",
                              first->workload, phase->workload);
            first->primary = metric_across_sizes(first->primary, phase->load.block_bytes !=
                                                                     first->load.block_bytes);
        }
    }
    FOR_EACH (const struct setup_plan, setup, plan->setups)
        FOR_EACH (struct phase_plan, phase, setup->phases)
            phase->primary = ((struct phase_plan *)baseline->phases->pdata[phase_index])->primary;
    return true;
}

static bool read_run_options(const struct arguments *arguments, struct plan *plan, GError **error)
{
    const char *time = argument(arguments, OPTION_TIME);
    const char *runs = argument(arguments, OPTION_RUNS);

    plan->full_time = argument(arguments, OPTION_FULL_TIME);
    plan->sustained = argument(arguments, OPTION_SUSTAINED);
    plan->verify = argument(arguments, OPTION_VERIFY);
    plan->profile = argument(arguments, OPTION_PROFILE);
    plan->shared_file = argument(arguments, OPTION_SHARED_FILE);
    plan->tolerance = DEFAULT_TOLERANCE;
    plan->seed = (uint64_t)g_random_int() << 32 | g_random_int();
    FOR_EACH (const char, path, arguments->given[OPTION_DESTROY_DATA])
        g_ptr_array_add(plan->destroy_data, g_strdup(path));
    return (!time ||
            option_check(OPTION_TIME, parse_duration(time, &plan->time_ns, error), error)) &&
           (!runs || option_check(OPTION_RUNS, parse_count(runs, 1, MOST_RUNS, &plan->runs, error),
                                  error)) &&
           login_from_arguments(arguments, &plan->login, error) &&
           output_read_tolerance(arguments, &plan->tolerance, error);
}

/* hyperfine pairs each with a command. Here the last would silently stand for all. */
static bool check_one_of_each_hook(const struct arguments *arguments, GError **error)
{
    for (enum option option = OPTION_SETUP; option <= OPTION_CLEANUP; option++)
        if (arguments->given[option]->len > 1)
            return refuse(error,
                          "--%s takes one command, for all set-ups; join several with &&, or let "
                          "them differ by a {KEY} of --vary",
                          option_types[option].name);
    return true;
}

static bool count_setups(struct builder *builder, GError **error)
{
    double count = 1;

    FOR_EACH (const struct variation, variation, builder->variations)
        count *= variation->values->len;
    if (count * builder->target_count > MOST_SETUPS)
        return refuse(error, "that makes %.0f set-ups, and the limit is %d",
                      count * builder->target_count, MOST_SETUPS);
    builder->combinations = (guint)count;
    return output_check_labels(builder->arguments, builder->combinations * builder->target_count,
                               error);
}

static bool names_a_workload(const struct builder *builder)
{
    FOR_EACH (const struct variation, variation, builder->variations)
        if (variation->option <= OPTION_COMMAND)
            return true;
    return !wants_default_suite(builder->arguments);
}

struct plan *plan_from_arguments(const struct arguments *arguments, GError **error)
{
    g_autoptr(plan_t) plan = plan_new();
    g_autoptr(GPtrArray) variations = variations_read(arguments, error);
    const GPtrArray *targets = arguments->operands;
    struct builder builder = {arguments, variations, MAX(targets->len, 1), 1, plan};

    if (!variations || !check_one_of_each_hook(arguments, error) ||
        !read_run_options(arguments, plan, error) || !count_setups(&builder, error))
        return NULL;
    plan->default_suite = !names_a_workload(&builder);
    for (guint target = 0; target < builder.target_count; target++)
        for (guint combination = 0; combination < builder.combinations; combination++)
            if (!add_setup(&builder, targets->len ? targets->pdata[target] : ".", combination,
                           error))
                return NULL;
    fio_align_phases(plan);
    return driver_check_plan(arguments, plan, error) && align_phases(plan, error)
               ? g_steal_pointer(&plan)
               : NULL;
}
