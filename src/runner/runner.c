#include "runner/runner.h"

#include "base/list.h"
#include "base/text.h"
#include "os/machine.h"
#include "os/signals.h"
#include "runner/choices.h"
#include "runner/fleet.h"
#include "runner/remote/ranks.h"
#include "runner/schedule.h"

struct run {
    struct plan *plan;
    struct result *result;
    struct fleet *fleet;
    struct stage stage;
    struct survey *surveys;
    struct data_plan data;
};

/* It has no fleet after an error. */
static struct run run_open(struct plan *plan, struct result *result, bool dry_run, GError **error)
{
    unsigned count = plan->setups->len;
    struct run run = {
        .plan = plan,
        .result = result,
        .fleet =
            ranks_fit_plan(plan, error) ? fleet_open(plan, dry_run, result->remarks, error) : NULL,
    };

    if (!run.fleet)
        return run;
    run.surveys = g_new0(struct survey, count);
    run.stage = (struct stage){.executors = fleet_executors(run.fleet), .count = count};
    result->tolerance = plan->tolerance;
    FOR_EACH (const struct setup_plan, planned, plan->setups) {
        struct setup *setup = result_add_setup(result, planned->name);

        setup->target = g_strdup(planned->target);
        json_object_update(setup->varied, planned->varied);
    }
    return run;
}

static bool run_close(struct run *run, GError **error)
{
    bool fine = stage_end(&run->stage, error);

    fine &= fleet_close(run->fleet, run->result->remarks, error);
    g_free(run->surveys);
    return fine;
}

static struct executor *begin_setup(struct run *run, unsigned index, GError **error)
{
    bool begun = stage_visit(&run->stage, index, error) && stage_begin(&run->stage, error);

    return begun ? run->stage.entered : NULL;
}

static bool only_watches(const struct plan *plan)
{
    FOR_EACH (const struct setup_plan, setup, plan->setups)
        FOR_EACH (const struct phase_plan, phase, setup->phases)
            if (workload_of(phase)->footing != ON_ANYTHING)
                return false;
    return true;
}

static bool has_hooks(const struct plan *plan)
{
    return setup_has_hooks(plan->setups->pdata[0]);
}

static unsigned copies_of(const struct plan *plan)
{
    return setup_copies(plan->setups->pdata[0]);
}

static bool settle_choices(struct run *run, GError **error)
{
    for (unsigned i = 0; i < run->stage.count; i++) {
        struct executor *executor = begin_setup(run, i, error);

        if (!executor || !executor->ops->survey(executor, &run->surveys[i], error))
            return false;
        if (stop_requested())
            return interrupted(error);
    }
    if (choose_methods(run->plan, &run->stage, run->surveys, run->result->remarks, error) &&
        choose_sizes(run->plan, run->surveys, &run->data, error))
        return true;
    if (copies_of(run->plan) > 1)
        g_prefix_error(error, "for each of %u ranks: ", copies_of(run->plan));
    return false;
}

static uint64_t add_up(uint64_t a, uint64_t b)
{
    return a + MIN(b, UINT64_MAX - a);
}

static void multiply(uint64_t *bytes, unsigned times)
{
    if (!g_uint64_checked_mul(bytes, *bytes, times))
        *bytes = UINT64_MAX;
}

static void add_overwriting(struct intent *intent, struct holding stretch)
{
    struct holding all = stretch_over_both(
        (struct holding){.start = intent->overwrite_from, .bytes = intent->overwrite_bytes},
        stretch);

    intent->overwrite_from = all.start;
    intent->overwrite_bytes = all.bytes;
}

static void add_intent(const struct setup_plan *setup, const struct survey *survey,
                       struct intent *intent)
{
    uint64_t room_bytes = survey->kind == TARGET_DIRECTORY ? setup_room_bytes(setup) : 0;

    if (room_bytes > intent->room_bytes) {
        intent->most_written_bytes =
            add_up(intent->most_written_bytes, room_bytes - intent->room_bytes);
        intent->room_bytes = room_bytes;
    }
    if (room_bytes && setup_has_hooks(setup))
        intent->most_written_bytes = UINT64_MAX;
    if (survey->kind != TARGET_DIRECTORY)
        add_overwriting(intent, stretch_written_by(setup));
    FOR_EACH (const struct phase_plan, phase, setup->phases) {
        if (!phase_writes(phase))
            continue;
        if (survey->kind != TARGET_DIRECTORY && phase->streams->len == 0)
            add_overwriting(intent, (struct holding){.bytes = setup->size_bytes});
        intent->most_written_bytes =
            add_up(intent->most_written_bytes,
                   phase->write_limit_bytes ? phase->write_limit_bytes : UINT64_MAX);
    }
}

static struct intent *intent_for(GArray *intents, const char *directory)
{
    for (guint i = 0; i < intents->len; i++)
        if (text_equal(g_array_index(intents, struct intent, i).target, directory))
            return &g_array_index(intents, struct intent, i);
    g_array_append_vals(intents, &(struct intent){.target = directory}, 1);
    return &g_array_index(intents, struct intent, intents->len - 1);
}

/* The plots of one phase exist together, and are gone before the next phase's are made. */
static void list_plots_elsewhere(const struct plan *plan, const struct phase_plan *phase,
                                 GArray *intents)
{
    FOR_EACH (const struct plot, plot, phase->plots) {
        uint64_t room_bytes = 0;

        if (!plot->directory)
            continue;
        FOR_EACH (const struct plot, other, phase->plots)
            room_bytes += text_equal(other->directory, plot->directory) ? other->room_bytes : 0;

        struct intent *intent = intent_for(intents, plot->directory);

        intent->room_bytes = MAX(intent->room_bytes, room_bytes);
        intent->most_written_bytes = add_up(add_up(intent->most_written_bytes, plot->room_bytes),
                                            bytes_of_repeats(plan, phase, plot->written_bytes));
    }
}

/* One for each target: the set-ups of one target stand next to each other. */
static void list_intents(const struct run *run, GArray *intents)
{
    FOR_EACH (const struct setup_plan, setup, run->plan->setups) {
        struct intent fresh = {.target = setup->target};

        if (setup->files_as_named)
            continue;
        if (!intents->len ||
            !text_equal(g_array_index(intents, struct intent, intents->len - 1).target,
                        setup->target))
            g_array_append_val(intents, fresh);
        add_intent(setup, &run->surveys[setup_index],
                   &g_array_index(intents, struct intent, intents->len - 1));
    }
    FOR_EACH (const struct setup_plan, setup, run->plan->setups)
        FOR_EACH (const struct phase_plan, phase, setup->phases)
            list_plots_elsewhere(run->plan, phase, intents);
    for (guint i = 0; i < intents->len; i++) {
        multiply(&g_array_index(intents, struct intent, i).room_bytes, copies_of(run->plan));
        multiply(&g_array_index(intents, struct intent, i).most_written_bytes,
                 copies_of(run->plan));
    }
}

/* Each set-up in turn may lower the size for all, so that the slowest decides. */
static bool lay_out_data(struct run *run, const struct run_listener *listener, GError **error)
{
    FOR_EACH (struct setup_plan, setup, run->plan->setups) {
        struct data_plan data = run->data;

        if (!(setup_needs_dataset(setup) || setup_has_streams(setup) ||
              (data.fill_limit_ns && setup_needs_trial(setup))) ||
            stop_requested())
            continue;
        if (listener->progress)
            listener->progress("getting ready", setup->name, UINT64_MAX);
        data.size_bytes = setup->size_bytes;

        struct executor *executor = begin_setup(run, setup_index, error);

        if (!executor || !executor->ops->lay_out(executor, &data, error))
            return false;
        FOR_EACH (struct setup_plan, other, run->plan->setups)
            if (data.fill_limit_ns)
                other->size_bytes = data.size_bytes;
    }
    return true;
}

/* Looks at the files that streams name, and opens none of them. */
static void foresee_named_files(const struct plan *plan, GPtrArray *deeds, GPtrArray *objections)
{
    FOR_EACH (const struct setup_plan, setup, plan->setups) {
        g_autoptr(file_plan_t) files = file_plan_new(NULL, plan->destroy_data, true);

        files->objections = objections;
        if (setup->files_as_named && file_plan_add(files, setup, NULL))
            file_plan_describe(files, deeds);
    }
}

static void announce_named_files(const struct plan *plan, const struct run_listener *listener)
{
    g_autoptr(GPtrArray) deeds = LIST_OF(g_free);
    g_autoptr(GPtrArray) objections = LIST_OF(g_free);

    foresee_named_files(plan, deeds, objections);
    FOR_EACH (const char, deed, deeds)
        if (objections->len == 0)
            listener->announce(&(struct intent){.deed = deed});
}

static bool prepare(struct run *run, const struct run_listener *listener, GError **error)
{
    g_autoptr(GArray) intents = g_array_new(false, false, sizeof(struct intent));

    /* Nothing to choose, and a survey would cost each set-up another round of hooks. */
    if (only_watches(run->plan) && has_hooks(run->plan))
        return true;
    if (!settle_choices(run, error))
        return false;
    list_intents(run, intents);
    for (guint i = 0; i < intents->len; i++)
        listener->announce(&g_array_index(intents, struct intent, i));
    announce_named_files(run->plan, listener);
    return lay_out_data(run, listener, error);
}

/* A refusal is told at once, so that no one waits out a long run for nothing. */
static void start_profile(struct run *run, const struct run_listener *listener)
{
    g_autoptr(GPtrArray) reasons = fleet_profile(run->fleet);

    FOR_EACH (const char, reason, reasons) {
        g_autofree char *deed = g_strconcat("go on without a profile: ", reason, NULL);

        if (listener)
            listener->announce(&(struct intent){.deed = deed});
        g_ptr_array_add(run->result->remarks, g_strdup_printf("There is no profile: %s.", reason));
    }
}

static void identify_run(json_t *run)
{
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *boot_id = machine_boot_id();
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *started = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");

    facts_set_text(run, "id", id);
    facts_set_text(run, "boot_id", boot_id);
    facts_set_text(run, "started", started);
}

bool run_plan(struct plan *plan, const struct run_listener *listener, struct result *result,
              GError **error)
{
    struct run run = run_open(plan, result, false, error);
    uint64_t start_ns = clock_now_ns();
    struct schedule schedule = {plan,     &run.stage,   result,
                                start_ns, clock_now_ns, listener->progress};

    if (!run.fleet)
        return false;
    identify_run(result->run);
    if (plan->profile)
        start_profile(&run, listener);

    bool fine = prepare(&run, listener, error) && schedule_run(&schedule, error);

    fine &= run_close(&run, error);
    facts_set_number(result->run, "seconds", (double)(clock_now_ns() - start_ns) / 1e9);
    return fine;
}

bool rehearse_plan(struct plan *plan, struct result *result, GArray *intents, GError **error)
{
    struct run run = run_open(plan, result, true, error);

    if (!run.fleet)
        return false;
    if (plan->profile)
        start_profile(&run, NULL);

    g_autoptr(GPtrArray) deeds = LIST_OF(g_free);
    bool surveys =
        !has_hooks(plan) && !((struct setup_plan *)plan->setups->pdata[0])->files_as_named;
    bool fine = !surveys || settle_choices(&run, error);

    if (fine && surveys)
        list_intents(&run, intents);
    foresee_named_files(plan, deeds, result->remarks);
    FOR_EACH (const char, deed, deeds)
        g_ptr_array_add(result->remarks, g_strdup_printf("It would %s.", deed));
    FOR_EACH (const struct setup_plan, setup, plan->setups) {
        FOR_EACH (const struct phase_plan, planned, setup->phases) {
            struct phase *phase =
                setup_add_phase(result->setups->pdata[setup_index], planned->name);

            phase->workload = g_strdup(planned->workload);
            phase->primary = planned->primary;
            phase_describe(setup, planned, NULL, phase->params);
        }
    }
    facts_set_number(result->run, "most_seconds_per_phase", (double)schedule_phase_ns(plan) / 1e9);
    return run_close(&run, error) && fine;
}
