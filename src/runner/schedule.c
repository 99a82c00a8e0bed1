#include "runner/schedule.h"

#include "base/list.h"
#include "base/random.h"
#include "model/record.h"
#include "os/signals.h"
#include "runner/track.h"

/* By default, for each set-up. The rest of the promised 30 s is for overruns and cleaning up. */
#define DEFAULT_TOTAL_NS (26 * SECOND)
#define DEFAULT_PHASE_NS (5 * SECOND)
#define DEFAULT_WHOLE_NS (10 * SECOND)
#define DEFAULT_SUSTAINED_NS (60 * SECOND)

/* A track's part in the round under way. */
struct turn {
    struct track *track;
    struct slice_limit limit;
    unsigned count;
    uint64_t wall_ns;
};

struct scheduler {
    const struct schedule *schedule;
    struct stage *stage;
    struct track *tracks;
    unsigned track_count;
    uint64_t random;
    uint64_t switching_ns; /* in the round under way */
};

static uint64_t now_ns(const struct scheduler *scheduler)
{
    return scheduler->schedule->now_ns();
}

static bool switches_slowly(const struct scheduler *scheduler)
{
    return scheduler->stage->executors[0]->loses_data && scheduler->tracks[0].setup_count > 1;
}

static struct phase *phase_for(const struct schedule *schedule, const struct track *track,
                               unsigned setup_index, const struct reading *reading)
{
    struct setup *setup = schedule->result->setups->pdata[setup_index];
    const struct phase_plan *plan = track_phase(track, setup_index);
    g_autofree char *name = g_strjoin("/", plan->name, reading->part, NULL);
    struct phase *phase = setup_find_phase(setup, name);

    if (phase)
        return phase;
    phase = setup_add_phase(setup, name);
    phase->workload = g_strdup(plan->workload);
    phase->primary = reading->primary < METRIC_COUNT ? reading->primary : plan->primary;
    phase_describe(schedule->plan->setups->pdata[setup_index], plan, reading->part, phase->params);
    if (schedule->plan->verify)
        facts_set_flag(phase->params, "verify", true);
    if (schedule->plan->shared_file && phase_needs_dataset(plan))
        facts_set_flag(phase->params, "shared_file", true);
    if (schedule->plan->sustained)
        facts_set_flag(phase->params, "sustained", true);
    return phase;
}

static void record(const struct schedule *schedule, const struct track *track, unsigned setup,
                   const struct outcome *outcome, uint64_t start_ns)
{
    FOR_EACH (const struct reading, reading, outcome->readings) {
        struct phase *phase = phase_for(schedule, track, setup, reading);

        phase->sequential = track->sequential;
        if (track->warmups_left)
            counters_merge(&phase->warmup, &reading->counters);
        else
            phase_record(phase, reading, track->rounds,
                         (double)(start_ns - schedule->start_ns) / 1e9);
    }
}

static void show_progress(const struct scheduler *scheduler, const struct track *track,
                          unsigned setup)
{
    const struct schedule *schedule = scheduler->schedule;
    uint64_t left_ns = 0;

    if (!schedule->progress)
        return;
    for (unsigned i = 0; i < scheduler->track_count; i++)
        left_ns += track_ns_left(&scheduler->tracks[i]);
    schedule->progress(track_phase(track, setup)->name,
                       ((struct setup *)schedule->result->setups->pdata[setup])->name, left_ns);
}

static bool begin(struct scheduler *scheduler, unsigned setup, GError **error)
{
    json_t *facts = ((struct setup *)scheduler->schedule->result->setups->pdata[setup])->facts;
    struct stage *stage = scheduler->stage;

    if (!stage_begin(stage, error))
        return false;
    if (json_object_size(facts) == 0)
        stage->entered->ops->describe(stage->entered, facts);
    return true;
}

/* `kept` stays false if the process was suspended meanwhile: that time is not the device's. */
static bool run_slice(struct scheduler *scheduler, struct turn *turn, unsigned setup, bool *kept,
                      GError **error)
{
    const struct track *track = turn->track;
    const struct phase_plan *plan = track_phase(track, setup);
    struct executor *executor = scheduler->stage->entered;
    unsigned resumed = resume_count;
    uint64_t start_ns = now_ns(scheduler);
    g_auto(outcome_t) outcome;

    outcome_init(&outcome);
    if (!executor->ops->run(executor, track->index, turn->limit, &outcome, error)) {
        /* fio's jobs each report how far they came. */
        if (((struct setup_plan *)track->plan->setups->pdata[setup])->files_as_named &&
            outcome.readings->len > 1)
            record(scheduler->schedule, track, setup, &outcome, start_ns);
        return false;
    }
    if ((plan->whole || track->setup_count > 1) &&
        !executor->ops->settle(executor, track->index, &outcome_whole(&outcome)->counters, error))
        return false;
    /* Under a fixed rate, the requests that fell due in the pause are part of the answer. */
    *kept = resumed == resume_count || plan->load.ops_per_s > 0;
    /* Part of a repeat is no sample, but the rates of streams that run only once still hold.
     * timeout(1) follows its signal with a SIGCONT, which is no sign of a pause. */
    if (plan->whole && stop_requested())
        *kept = plan->streams->len && track->plan->runs == 1 && track->setup_count == 1;
    if (*kept) {
        turn->wall_ns += now_ns(scheduler) - start_ns;
        record(scheduler->schedule, track, setup, &outcome, start_ns);
    }
    return true;
}

static bool take_turn(struct scheduler *scheduler, struct turn *turn, unsigned setup,
                      GError **error)
{
    bool whole = track_phase(turn->track, setup)->whole;

    for (unsigned done = 0; done < turn->count && !stop_requested();) {
        uint64_t start_ns = now_ns(scheduler);
        bool kept = false;

        show_progress(scheduler, turn->track, setup);
        if (!begin(scheduler, setup, error))
            return false;
        /* What precedes each repeat is no part of the switch: a block would not save it. */
        if (!whole)
            scheduler->switching_ns += now_ns(scheduler) - start_ns;
        if ((!stop_requested() && !run_slice(scheduler, turn, setup, &kept, error)) ||
            (whole && !stage_end(scheduler->stage, error)))
            return false;
        done += kept;
    }
    return true;
}

static bool visit(struct scheduler *scheduler, struct turn *turns, unsigned count, unsigned setup,
                  GError **error)
{
    const struct track *first = turns[0].track;
    struct stage *stage = scheduler->stage;
    uint64_t start_ns = now_ns(scheduler);
    bool stays = first->setup_count == 1 && stage->entered == stage->executors[setup];

    if (!stays && !stage_visit(stage, setup, error))
        return false;
    scheduler->switching_ns += now_ns(scheduler) - start_ns;
    for (unsigned i = 0; i < count; i++)
        if (!take_turn(scheduler, &turns[i], setup, error) ||
            (switches_slowly(scheduler) && !stage->entered->ops->check(stage->entered, error)))
            return false;
    return true;
}

static bool run_round(struct scheduler *scheduler, struct turn *turns, unsigned count,
                      GError **error)
{
    const struct track *first = turns[0].track;
    g_autofree unsigned *order = g_new(unsigned, first->setup_count);

    random_order(&scheduler->random, order, first->setup_count);
    scheduler->switching_ns = 0;
    for (unsigned i = 0; i < first->setup_count && !stop_requested(); i++)
        if (!visit(scheduler, turns, count, first->first_setup + order[i], error))
            return false;
    for (unsigned i = 0; i < count && !stop_requested(); i++) {
        /* Hooks are the user's time, and are not held against the default. */
        bool has_hooks = scheduler->stage->executors[0]->loses_data;

        turns[i].track->switch_ns =
            first->setup_count > 1 ? scheduler->switching_ns / first->setup_count / count : 0;
        track_end_round(turns[i].track, turns[i].count,
                        turns[i].wall_ns + (has_hooks ? 0 : scheduler->switching_ns));
    }
    return true;
}

static bool finish(struct scheduler *scheduler, const struct track *track, GError **error)
{
    for (unsigned i = 0; i < track->setup_count && !switches_slowly(scheduler) && !stop_requested();
         i++) {
        struct executor *executor = scheduler->stage->executors[track->first_setup + i];
        struct counters untimed = counters_unknown();

        if (!executor->ops->settle(executor, track->index, &untimed, error) ||
            !executor->ops->check(executor, error))
            return false;
    }
    return true;
}

/* Runs these tracks side by side, each set-up visited once a round, until none wants more. */
static bool run_tracks(struct scheduler *scheduler, struct track *tracks, unsigned count,
                       GError **error)
{
    g_autofree struct turn *turns = g_new(struct turn, count);
    bool ran = false;

    while (!stop_requested()) {
        unsigned active = 0;

        for (unsigned i = 0; i < count; i++) {
            if (!track_wants_round(&tracks[i]))
                continue;
            turns[active] = (struct turn){.track = &tracks[i]};
            turns[active].limit = track_plan_round(&tracks[i], &turns[active].count);
            active++;
        }
        if (active == 0)
            break;
        if (!run_round(scheduler, turns, active, error))
            return false;
        ran = true;
    }
    return !ran || finish(scheduler, tracks, error);
}

static unsigned count_sliced(const struct plan *plan)
{
    unsigned count = 0;

    FOR_EACH (const struct phase_plan, phase, ((struct setup_plan *)plan->setups->pdata[0])->phases)
        count += !phase->whole;
    return count;
}

uint64_t schedule_phase_ns(const struct plan *plan)
{
    unsigned sliced = count_sliced(plan);

    if (plan->time_ns)
        return plan->time_ns;
    if (plan->sustained)
        return DEFAULT_SUSTAINED_NS;
    return sliced ? MIN(DEFAULT_PHASE_NS, DEFAULT_TOTAL_NS / sliced) : DEFAULT_WHOLE_NS;
}

static bool shares_time(const struct track *track)
{
    return !track_time_ns(track) && !track->plan->sustained && !track_phase(track, 0)->whole;
}

static bool could_use_more(const struct track *track)
{
    return shares_time(track) && !track->decided &&
           (track->rounds == 0 || (track->sequential && track->setup_count > 1));
}

/* Divides what is left of the default time among the open tracks from `first` on. */
static void share_time(struct scheduler *scheduler, unsigned first, uint64_t pool_ns)
{
    unsigned open = 0;

    for (unsigned i = 0; i < scheduler->track_count; i++) {
        const struct track *track = &scheduler->tracks[i];

        pool_ns -= shares_time(track) ? MIN(pool_ns, track->spent_ns) : 0;
        open += i >= first && could_use_more(track);
    }
    for (unsigned i = first; open && i < scheduler->track_count; i++)
        if (could_use_more(&scheduler->tracks[i]))
            scheduler->tracks[i].allowance_ns = scheduler->tracks[i].spent_ns + pool_ns / open;
}

static bool run_all(struct scheduler *scheduler, GError **error)
{
    const struct plan *plan = scheduler->schedule->plan;
    uint64_t before_ns = (now_ns(scheduler) - scheduler->schedule->start_ns) / plan->setups->len;
    uint64_t pool_ns = MIN(DEFAULT_PHASE_NS * count_sliced(plan),
                           DEFAULT_TOTAL_NS - MIN(before_ns, DEFAULT_TOTAL_NS / 2));

    if (switches_slowly(scheduler)) {
        share_time(scheduler, 0, pool_ns);
        return run_tracks(scheduler, scheduler->tracks, scheduler->track_count, error);
    }
    /* The second pass gives undecided phases the time that later ones did not need. */
    for (int pass = 0; pass < 2; pass++) {
        for (unsigned i = 0; i < scheduler->track_count; i++) {
            share_time(scheduler, i, pool_ns);
            if (!run_tracks(scheduler, &scheduler->tracks[i], 1, error))
                return false;
        }
    }
    return true;
}

static void derive_figures(struct result *result)
{
    FOR_EACH (struct setup, setup, result->setups) {
        for (guint i = setup->phases->len; i-- > 0;) {
            struct phase *phase = setup->phases->pdata[i];
            const struct workload_type *type = workload_find(phase->workload, NULL);

            if (phase->slices->len == 0) {
                setup_remove_phase(setup, i);
                continue;
            }
            phase_derive_figures(phase);
            if (type->conclude)
                type->conclude(phase);
        }
    }
}

bool schedule_run(const struct schedule *schedule, GError **error)
{
    const struct plan *plan = schedule->plan;
    unsigned together = plan->sustained ? 1 : plan->setups->len;
    unsigned groups = plan->setups->len / together;
    unsigned count = ((struct setup_plan *)plan->setups->pdata[0])->phases->len * groups;
    g_autofree struct track *tracks = g_new(struct track, count);
    struct scheduler scheduler = {schedule, schedule->stage, tracks, count, plan->seed, 0};

    schedule->result->design = together > 1 ? DESIGN_INTERLEAVED : DESIGN_IN_TURN;
    for (unsigned i = 0; i < count; i++) {
        track_init(&tracks[i], plan, schedule->result, i / groups, i % groups, together);
        tracks[i].allowance_ns = track_time_ns(&tracks[i])           ? track_time_ns(&tracks[i])
                                 : track_phase(&tracks[i], 0)->whole ? DEFAULT_WHOLE_NS
                                                                     : schedule_phase_ns(plan);
    }

    bool fine = run_all(&scheduler, error);

    fine &= stage_end(schedule->stage, error);
    derive_figures(schedule->result);
    return fine;
}
