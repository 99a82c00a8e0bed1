#include "runner/local.h"

#include "base/list.h"
#include "base/random.h"
#include "base/text.h"
#include "guard/journal.h"
#include "os/cgroup.h"
#include "os/process.h"
#include "probe/peers.h"
#include "probe/settings.h"
#include "probe/target_facts.h"
#include "runner/choices.h"
#include "runner/custody.h"
#include "runner/steady_size.h"
#include "runner/survey.h"
#include "workload/sharing.h"

/* An open target and its data. */
struct place {
    struct target *target;
    struct dataset *dataset;
    struct dataset *borrowed; /* from another rank, to be read */
    struct depot *depot;
};

/* A phase that has begun to run. */
struct activity {
    struct site site;
    const struct workload_type *type;
    void *state;
};

struct local {
    struct executor executor;
    struct host *host;
    const struct setup_plan *setup;
    struct place *place;       /* NULL while the target is closed */
    GPtrArray *activities;     /* by phase; NULL where it has not begun */
    struct data_plan data;     /* its size is 0 until the first lay_out */
    struct ata_identity offer; /* what its disk can do under our own driver */
};

struct host {
    const struct plan *plan;
    bool dry_run;
    struct workshop *workshop;
    GPtrArray *locals;
    GPtrArray *places;
    const struct local *in_force; /* whose settings the disks have */
    struct custody custody;       /* while our own driver has a disk, its place is the only one */
};

static void place_free(struct place *place)
{
    g_clear_pointer(&place->borrowed, dataset_free);
    g_clear_pointer(&place->dataset, dataset_free);
    if (place->depot)
        depot_close(place->depot, NULL);
    target_free(place->target);
    g_free(place);
}

static void activity_free(struct activity *activity)
{
    if (activity && activity->state)
        activity->type->release(activity->state);
    g_free(activity);
}

static void close_targets(struct host *host)
{
    FOR_EACH (struct local, local, host->locals) {
        g_ptr_array_set_size(local->activities, 0);
        local->place = NULL;
    }
    g_ptr_array_set_size(host->places, 0);
}

/* A hook may unmount, replace or reformat any target, so all are closed and later checked anew. */
static bool run_hook(struct local *local, enum hook hook, GError **error)
{
    const char *command = local->setup->hooks[hook];

    if (!command || local->host->dry_run)
        return true;
    close_targets(local->host);
    local->host->in_force = NULL;
    /* Among ranks it runs once, when all have closed their files. */
    peers_meet(MEETING_HOOK, NULL, NULL);
    if (peers_rank() > 0 ||
        process_run_untimed(
            command, local->setup->hook_runs_in_target[hook] ? setup_path(local->setup) : NULL,
            local->setup->environment, hook == HOOK_CLEANUP, error))
        return peers_meet(MEETING_HOOK, NULL, error);
    g_prefix_error(error, "the %s hook '%s' failed: ", hook_names[hook], command);
    return false;
}

static bool writes_anything(const struct setup_plan *setup)
{
    FOR_EACH (const struct phase_plan, phase, setup->phases)
        if (phase_writes(phase))
            return true;
    return false;
}

static bool open_place(struct local *local, GError **error)
{
    const char *path = names_now(local->host->custody.names, setup_path(local->setup));

    FOR_EACH (struct place, place, local->host->places)
        if (local->host->custody.takeover || target_is(place->target, path))
            local->place = place;
    if (local->place)
        return true;

    struct target *target = target_open(path, error);

    if (!target)
        return false;
    /* Messages name its host too. */
    if (local->setup->host) {
        g_free(target->name);
        target->name = g_strconcat(local->setup->host, ":", path, NULL);
    }
    local->place = g_new0(struct place, 1);
    local->place->target = target;
    g_ptr_array_add(local->host->places, local->place);
    return true;
}

static bool allow_writes(struct local *local, GError **error)
{
    struct target *target = local->place->target;

    return target->kind == TARGET_DIRECTORY || local->setup->files_as_named ||
           !writes_anything(local->setup) ||
           target_allow_overwrite(target, names_destroy_data(local->host->custody.names), error);
}

/* Our own driver goes on serving set-ups of its disk. Before a handover, all must be closed. */
static bool make_way(struct local *local, GError **error)
{
    struct host *host = local->host;

    if (custody_serves(&host->custody, local->setup, writes_anything(local->setup)) ||
        !(host->custody.takeover || setup_has_own_driver(local->setup)))
        return true;
    close_targets(host);
    host->in_force = NULL;
    return custody_give_back(&host->custody, error);
}

static bool take_over(struct local *local, GError **error)
{
    struct host *host = local->host;

    if (host->custody.takeover || !setup_has_own_driver(local->setup))
        return true;
    host->in_force = local;
    return custody_take(&host->custody, local->setup, local->place->target, error);
}

static bool put_settings_in_force(struct local *local, GError **error)
{
    struct host *host = local->host;
    struct takeover *takeover = host->custody.takeover;
    json_t *settings = local->setup->settings;

    if (setup_has_own_driver(local->setup) && !takeover)
        return true;
    if (!peers_leads_node())
        return true;
    if (host->dry_run)
        return settings_rehearse(local->place->target, settings, error);
    if (host->in_force != local &&
        !(takeover ? takeover_apply(takeover, settings, error)
                   : settings_apply(local->place->target, settings, error)))
        return false;
    host->in_force = local;
    return true;
}

static bool lay_out_for_streams(struct local *local, GError **error)
{
    struct place *place = local->place;

    if (!place->depot)
        place->depot =
            depot_new(place->target, local->host->plan->destroy_data, local->setup->files_as_named);
    return depot_lay_out(place->depot, local->setup, error);
}

static bool lay_out(struct executor *executor, struct data_plan *plan, GError **error)
{
    struct local *local = (struct local *)executor;
    struct place *place = local->place;

    if (!allow_writes(local, error) || !take_over(local, error))
        return false;
    if (setup_has_streams(local->setup)) {
        local->data = *plan;
        if (!lay_out_for_streams(local, error))
            return false;
        if (!setup_needs_dataset(local->setup) && !setup_needs_trial(local->setup))
            return true;
    }
    if (place->target->kind != TARGET_DIRECTORY && plan->size_bytes > place->target->size_bytes)
        return refuse(error, "%s has shrunk to %s", place->target->name,
                      format_size(place->target->size_bytes).text);
    if (!place->dataset)
        place->dataset =
            dataset_new(place->target, plan, random_next(&local->host->workshop->random), error);
    if (!place->dataset || !steady_size_grow(place->dataset, plan, error))
        return false;
    if (local->host->custody.takeover)
        place->dataset->files[0].ata = takeover_disk(local->host->custody.takeover);
    local->data = *plan;
    local->data.fill_limit_ns = 0;
    /* It was only a trial, to find a size. */
    if (!setup_needs_dataset(local->setup)) {
        g_clear_pointer(&place->dataset, dataset_free);
        local->data.size_bytes = setup_has_streams(local->setup) ? plan->size_bytes : 0;
    }
    return true;
}

static bool enter(struct executor *executor, GError **error)
{
    return run_hook((struct local *)executor, HOOK_SETUP, error);
}

static bool begin(struct executor *executor, GError **error)
{
    struct local *local = (struct local *)executor;

    if (!run_hook(local, HOOK_PREPARE, error) || !make_way(local, error) ||
        (!local->place && !open_place(local, error)) || !put_settings_in_force(local, error))
        return false;
    if (!local->data.size_bytes)
        return true;
    local->data.size_bytes = local->setup->size_bytes;
    return lay_out(executor, &local->data, error);
}

static bool end(struct executor *executor, GError **error)
{
    return run_hook((struct local *)executor, HOOK_CLEANUP, error);
}

static bool survey(struct executor *executor, struct survey *survey, GError **error)
{
    struct local *local = (struct local *)executor;
    const struct plan *plan = local->host->plan;
    const struct survey_subject subject = {plan, local->setup, local->place->target,
                                           local->host->dry_run};

    if (!survey_take(&subject, survey, &local->offer, error))
        return false;
    /* The default suite does without its writes instead. */
    return (plan->default_suite && !survey->may_write) || allow_writes(local, error);
}

static bool try_engine(struct executor *executor, const struct engine_type *engine, GError **error)
{
    const struct local *local = (struct local *)executor;
    const char *mode = facts_text(local->setup->settings, "mode");

    if (setup_has_own_driver(local->setup) && !engine_ata_suits(engine, &local->offer, error)) {
        g_prefix_error(error, "the %s engine cannot work on %s%s%s: ", engine->name,
                       local->setup->target, mode ? " in " : "", mode ? mode : "");
        return false;
    }
    return engine_works(engine, error);
}

static void describe(struct executor *executor, json_t *facts)
{
    const struct target *target = ((struct local *)executor)->place->target;
    const struct takeover *takeover = ((struct local *)executor)->host->custody.takeover;

    if (takeover) {
        takeover_add_facts(takeover, facts);
        return;
    }
    target_add_facts(target, facts);
    cgroup_add_io_limits(target->stack, facts);
}

static struct activity *activity_of(struct local *local, unsigned phase)
{
    if (local->activities->len <= phase)
        g_ptr_array_set_size(local->activities, (int)phase + 1);
    if (!local->activities->pdata[phase])
        local->activities->pdata[phase] = g_new0(struct activity, 1);
    return local->activities->pdata[phase];
}

/* A rank reads what another wrote, so that no cache of its own can answer. */
static bool find_data(struct place *place, bool writes, struct dataset **dataset, GError **error)
{
    bool borrows = !writes && place->dataset && place->dataset->path_within;

    if (borrows && !sharing_borrow(place->dataset, &place->borrowed, error))
        return false;
    *dataset = borrows ? place->borrowed : place->dataset;
    return true;
}

static bool run(struct executor *executor, unsigned index, struct slice_limit limit,
                struct outcome *outcome, GError **error)
{
    struct local *local = (struct local *)executor;
    const struct phase_plan *phase = local->setup->phases->pdata[index];
    struct activity *activity = activity_of(local, index);
    struct dataset *dataset = NULL;

    if (phase_needs_dataset(phase) &&
        !find_data(local->place, phase_writes(phase), &dataset, error))
        return false;
    if (!activity->state) {
        activity->type = workload_of(phase);
        activity->site =
            (struct site){local->host->workshop, local->place->target, dataset, local->setup, phase,
                          local->place->depot};
        if (activity->type->footing == ON_DIRECTORY &&
            local->place->target->kind != TARGET_DIRECTORY)
            return refuse(error, "%s is no longer a directory", local->setup->target);
        activity->state = activity->type->prepare(&activity->site, activity->type, error);
    }

    bool ran = activity->state && activity->type->run(activity->state, limit, outcome, error);
    g_autoptr(json_t) seen = meter_take_sightings(local->host->workshop->meter);

    if (!outcome_whole(outcome)->seen)
        outcome_whole(outcome)->seen = g_steal_pointer(&seen);
    return ran;
}

static bool settle(struct executor *executor, unsigned phase, struct counters *counters,
                   GError **error)
{
    struct activity *activity = activity_of((struct local *)executor, phase);

    return !activity->state || !activity->type->settle ||
           activity->type->settle(activity->state, counters, error);
}

static bool check(struct executor *executor, GError **error)
{
    struct place *place = ((struct local *)executor)->place;
    struct dataset *dataset = NULL;

    return !place || !place->dataset || !place->dataset->ledgers[0] ||
           (find_data(place, false, &dataset, error) && dataset_verify(dataset, error));
}

static const struct executor_ops local_ops = {
    .enter = enter,
    .begin = begin,
    .end = end,
    .survey = survey,
    .engine_works = try_engine,
    .lay_out = lay_out,
    .describe = describe,
    .run = run,
    .settle = settle,
    .check = check,
};

static void local_free(struct local *local)
{
    g_ptr_array_unref(local->activities);
    g_free(local);
}

struct host *host_new(const struct plan *plan, bool dry_run)
{
    struct host *host = g_new0(struct host, 1);

    host->plan = plan;
    host->dry_run = dry_run;
    host->workshop = workshop_new(plan->seed ^ random_mix(peers_rank()));
    host->locals = LIST_OF(local_free);
    host->places = LIST_OF(place_free);
    host->custody = custody_open(plan, host->workshop);
    return host;
}

bool host_profile(struct host *host, GError **error)
{
    bool runs_commands = false;

    FOR_EACH (const struct phase_plan, phase,
              ((struct setup_plan *)host->plan->setups->pdata[0])->phases)
        runs_commands |= phase->command != NULL;
    return meter_profile(host->workshop->meter, runs_commands, error);
}

struct executor *host_add_executor(struct host *host, const struct setup_plan *setup)
{
    struct local *local = g_new0(struct local, 1);

    local->executor =
        (struct executor){&local_ops, setup_has_hooks(setup) || custody_changes(host->plan)};
    local->host = host;
    local->setup = setup;
    local->activities = LIST_OF(activity_free);
    g_ptr_array_add(host->locals, local);
    return &local->executor;
}

bool host_close(struct host *host, GPtrArray *remarks, GError **error)
{
    GError *not_undone = NULL;
    bool kept = true;

    FOR_EACH (struct local, local, host->locals)
        g_ptr_array_set_size(local->activities, 0);
    FOR_EACH (struct place, place, host->places)
        if (place->depot)
            kept &= depot_close(g_steal_pointer(&place->depot), unless_set(error));
    close_targets(host);
    kept &= custody_close(&host->custody, remarks, error);
    workshop_free(host->workshop);
    g_ptr_array_unref(host->locals);
    g_ptr_array_unref(host->places);
    g_free(host);
    if (!journal_close(&not_undone))
        g_prefix_error(&not_undone, "left for the next run to undo: ");
    return error_add(error, not_undone) && kept;
}
