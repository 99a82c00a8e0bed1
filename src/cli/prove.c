#include "cli/prove.h"

#include "analysis/analysis.h"
#include "analysis/proof.h"
#include "base/list.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/run_plan.h"
#include "os/signals.h"

#define MOST_EXPERIMENTS 4
/* A small change cannot close much of a wide gap, and need not be resolved. */
#define WIDEST_TOLERANCE 0.1
#define TOLERANCE_OF_GAP 0.1

/* Moves a fresh copy of one set-up into `plan`, with the choices that the first run settled. */
static struct setup_plan *add_again(const struct arguments *arguments, const struct plan *first,
                                    guint index, const struct experiment *experiment,
                                    struct plan *plan)
{
    g_autoptr(plan_t) fresh = plan_from_arguments(arguments, NULL);
    const struct setup_plan *settled = first->setups->pdata[index];

    if (!fresh)
        return NULL;

    struct setup_plan *setup = g_ptr_array_steal_index(fresh->setups, index);

    g_ptr_array_add(plan->setups, setup);
    setup->size_bytes = settled->size_bytes;
    for (guint i = setup->phases->len; i-- > 0;) {
        struct phase_plan *phase = setup->phases->pdata[i];

        FOR_EACH (const struct phase_plan, earlier, settled->phases)
            if (text_equal(earlier->name, phase->name))
                phase->load = earlier->load;
        if (!g_ptr_array_find_with_equal_func(experiment->phases, phase->name, g_str_equal, NULL))
            g_ptr_array_remove_index(setup->phases, i);
    }
    return setup->phases->len ? setup : NULL;
}

static struct plan *plan_experiment(const struct arguments *arguments, const struct plan *first,
                                    const struct result *result,
                                    const struct experiment *experiment)
{
    g_autoptr(plan_t) plan = plan_from_arguments(arguments, NULL);
    struct setup_plan *switched;
    guint slow = 0;
    guint fast = 0;

    if (!plan)
        return NULL;
    g_ptr_array_find(result->setups, experiment->slow, &slow);
    g_ptr_array_find(result->setups, experiment->fast, &fast);
    g_ptr_array_set_size(plan->setups, 0);
    plan->sustained = plan->full_time = plan->verify = plan->profile = false;
    plan->tolerance = fmin(WIDEST_TOLERANCE, TOLERANCE_OF_GAP * (experiment->narrowest_gap - 1));
    if (!add_again(arguments, first, slow, experiment, plan) ||
        !(switched = add_again(arguments, first, slow, experiment, plan)) ||
        !add_again(arguments, first, fast, experiment, plan))
        return NULL;
    facts_set_text(switched->settings, experiment->setting, experiment->value);
    return g_steal_pointer(&plan);
}

/* A drive's cache may have been turned off to protect its data, and other file systems may share
 * it. */
static bool would_risk_data(const struct experiment *experiment)
{
    return text_equal(experiment->setting, "write-cache") && text_equal(experiment->value, "on");
}

static bool try_out(const struct arguments *arguments, const struct plan *first,
                    const struct run_listener *listener, struct result *result,
                    const struct experiment *experiment, GError **error)
{
    g_autoptr(plan_t) plan = plan_experiment(arguments, first, result, experiment);
    g_autoptr(result_t) outcome = result_new();
    g_autoptr(GError) problem = NULL;

    if (!plan)
        return true;
    console_say("trying %s=%s on %s", experiment->setting, experiment->value,
                experiment->slow->name);
    if (run_plan(plan, listener, outcome, &problem) && !stop_requested()) {
        add_comparisons(outcome);
        proof_apply(result, experiment, outcome);
    } else if (problem && problem->code == STATUS_REFUSED) {
        g_ptr_array_add(result->remarks, g_strdup_printf("%s could not be tried: %s.",
                                                         experiment->setting, problem->message));
    } else if (problem) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    return true;
}

bool prove(const struct arguments *arguments, const struct plan *plan,
           const struct run_listener *listener, struct result *result, GError **error)
{
    g_autoptr(GPtrArray) tried = LIST_OF(g_free);

    for (unsigned count = 0; count < MOST_EXPERIMENTS && !stop_requested(); count++) {
        g_autoptr(experiment_t) experiment = proof_next(result, tried);

        if (!experiment)
            break;
        if (would_risk_data(experiment)) {
            g_autofree char *target = text_shell_word(experiment->slow->target);

            g_ptr_array_add(
                result->remarks,
                g_strdup_printf("--prove turns no write cache on. If the data can stand it, try: "
                                "ioverdict run %s -w randwrite,fsync --vary write-cache=off,on",
                                target));
        } else if (!try_out(arguments, plan, listener, result, experiment, error)) {
            return false;
        }
    }
    if (tried->len == 0)
        g_ptr_array_add(result->remarks, g_strdup("--prove found no suspect that it can switch."));
    return true;
}
