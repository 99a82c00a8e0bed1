#include "model/plan.h"

#include "base/list.h"
#include "model/address.h"
#include "model/stream_plan.h"

const char *const cache_mode_names[CACHE_MODE_COUNT] = {"best", "direct", "buffered", "warm"};
const char *const hook_names[HOOK_COUNT] = {"--setup", "--prepare", "--cleanup"};

static void plot_free(struct plot *plot)
{
    g_free(plot->directory);
    g_free(plot);
}

static void phase_plan_free(struct phase_plan *phase)
{
    g_free(phase->name);
    g_free(phase->command);
    g_ptr_array_unref(phase->plots);
    g_ptr_array_unref(phase->streams);
    json_decref(phase->config);
    g_free(phase);
}

static void setup_plan_free(struct setup_plan *setup)
{
    g_free(setup->name);
    g_free(setup->target);
    g_free(setup->host);
    g_ptr_array_unref(setup->phases);
    for (int i = 0; i < HOOK_COUNT; i++)
        g_free(setup->hooks[i]);
    json_decref(setup->varied);
    json_decref(setup->settings);
    g_strfreev(setup->environment);
    g_free(setup);
}

struct plan *plan_new(void)
{
    struct plan *plan = g_new0(struct plan, 1);

    plan->setups = LIST_OF(setup_plan_free);
    plan->destroy_data = LIST_OF(g_free);
    return plan;
}

void plan_free(struct plan *plan)
{
    g_ptr_array_unref(plan->setups);
    g_ptr_array_unref(plan->destroy_data);
    g_free(plan);
}

struct setup_plan *plan_add_setup(struct plan *plan, const char *name, const char *target)
{
    struct setup_plan *setup = g_new0(struct setup_plan, 1);

    setup->name = g_strdup(name);
    setup->target = g_strdup(target);
    setup->phases = LIST_OF(phase_plan_free);
    setup->varied = json_object();
    setup->settings = json_object();
    g_ptr_array_add(plan->setups, setup);
    return setup;
}

struct phase_plan *plan_add_phase(struct setup_plan *setup, const char *name, const char *workload)
{
    struct phase_plan *phase = g_new0(struct phase_plan, 1);

    phase->name = g_strdup(name);
    phase->workload = workload;
    phase->config = json_object();
    phase->plots = LIST_OF(plot_free);
    phase->streams = LIST_OF(stream_plan_free);
    g_ptr_array_add(setup->phases, phase);
    return phase;
}

void phase_add_plot(struct phase_plan *phase, const char *directory)
{
    struct plot *plot = g_new0(struct plot, 1);

    plot->directory = g_strdup(directory);
    g_ptr_array_add(phase->plots, plot);
}

bool setup_has_hooks(const struct setup_plan *setup)
{
    return setup->hooks[HOOK_SETUP] || setup->hooks[HOOK_PREPARE] || setup->hooks[HOOK_CLEANUP];
}

bool setup_has_own_driver(const struct setup_plan *setup)
{
    return g_strcmp0(facts_text(setup->settings, "driver"), "own") == 0;
}

bool plan_has_own_driver(const struct plan *plan)
{
    FOR_EACH (const struct setup_plan, setup, plan->setups)
        if (setup_has_own_driver(setup))
            return true;
    return false;
}

const char *setup_path(const struct setup_plan *setup)
{
    return address_path(setup->target, setup->host);
}
