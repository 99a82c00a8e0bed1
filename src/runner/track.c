#include "runner/track.h"

#include "model/pairing.h"

/* Short slices cancel drift best; a page cache needs longer to reach its stride. */
#define DIRECT_SLICE_NS (50.0 * MILLISECOND)
#define BUFFERED_SLICE_NS (150.0 * MILLISECOND)
#define SHORTEST_SLICE_NS (5.0 * MILLISECOND)
#define WARM_UP_NS (10.0 * MILLISECOND)
/* A slice outlasts this many operations in a row, so that filling and draining the queue is lost in
 * it. */
#define LATENCIES_PER_SLICE 25
/* And this many of the stalls that take up its time, such as a throttle's, which bursts after a
 * rest. */
#define STALLS_PER_SLICE 10
#define USUAL_ROUNDS 40
#define FEWEST_ROUNDS 6
/* Slices grow with the time used, which keeps a long run's memory and result small. */
#define SLICES_PER_GROWTH 100
#define SUSTAINED_SLICES 200
/* With fewer rounds to come, a fixed number and Student's interval say more than early stopping. */
#define SEQUENTIAL_ROUNDS 20
#define FIRST_LOOK 12
#define FIRST_LOOK_ALONE 20
#define FEWEST_COMPARED_REPEATS 5
#define MOST_DEFAULT_REPEATS 1000
#define MOST_REPEATS 100000

const struct phase_plan *track_phase(const struct track *track, unsigned setup)
{
    const struct setup_plan *plan = track->plan->setups->pdata[setup];

    return plan->phases->pdata[track->index];
}

static const struct phase_plan *first_phase(const struct track *track)
{
    return track_phase(track, track->first_setup);
}

uint64_t track_time_ns(const struct track *track)
{
    const struct phase_plan *phase = first_phase(track);

    return track->plan->time_ns || phase->whole ? track->plan->time_ns : phase->time_ns;
}

void track_init(struct track *track, const struct plan *plan, const struct result *result,
                unsigned index, unsigned first_setup, unsigned setup_count)
{
    *track = (struct track){.plan = plan,
                            .result = result,
                            .index = index,
                            .first_setup = first_setup,
                            .setup_count = setup_count};
    track->warmups_left = first_phase(track)->whole ? first_phase(track)->warmups : 1;
    track->next_look = setup_count > 1 ? FIRST_LOOK : FIRST_LOOK_ALONE;
}

/* NULL before its first slice. */
static struct phase *recorded(const struct track *track, unsigned nth)
{
    unsigned setup = track->first_setup + nth;

    return setup_find_phase(track->result->setups->pdata[setup], track_phase(track, setup)->name);
}

static double most_of(const struct track *track, enum counter counter)
{
    double most = 0;

    for (unsigned i = 0; i < track->setup_count; i++)
        if (recorded(track, i))
            most = fmax(most, recorded(track, i)->totals.of[counter]);
    return most;
}

/* --time is measuring time. The default is a promise about the clock on the wall. */
static bool goes_by_wall(const struct track *track)
{
    return !track_time_ns(track) || workload_of(first_phase(track))->works_off_the_clock;
}

static double used_ns(const struct track *track)
{
    return goes_by_wall(track) ? (double)track->spent_ns : most_of(track, COUNTER_SECONDS) * 1e9;
}

static double ns_left(const struct track *track)
{
    return (double)track->allowance_ns - used_ns(track);
}

/* The time of one operation, or of one whole repeat, on the slowest set-up so far. */
static double slowest_step_ns(const struct track *track)
{
    double slowest = 0;

    for (unsigned i = 0; i < track->setup_count; i++) {
        const struct phase *phase = recorded(track, i);

        if (!phase)
            continue;

        const struct counters *seen = phase->slices->len ? &phase->totals : &phase->warmup;

        if (first_phase(track)->whole)
            slowest = fmax(slowest, 1e9 * metric_of(METRIC_REAL_S, seen));
        else
            slowest = fmax(slowest,
                           fmax(metric_of(METRIC_LATENCY_MEAN_NS, seen),
                                1e9 * seen->of[COUNTER_SECONDS] / fmax(seen->of[COUNTER_OPS], 1)));
    }
    return slowest;
}

static double longest_stall_ns(const struct track *track)
{
    double longest = 0;

    for (unsigned i = 0; i < track->setup_count; i++) {
        const struct phase *phase = recorded(track, i);

        for (int kind = 0; phase && kind < OP_KIND_COUNT; kind++)
            if (phase->latencies.of[kind])
                longest = fmax(longest, histogram_time_weighted_mean(phase->latencies.of[kind]));
    }
    return longest;
}

static unsigned fewest_rounds(const struct track *track)
{
    if (track->setup_count == 1 && !track->plan->sustained)
        return 2;
    return track->sequential ? SEQUENTIAL_ROUNDS : FEWEST_ROUNDS;
}

static double slice_ns(const struct track *track)
{
    double allowance = (double)track->allowance_ns;
    double usual = fmin(DIRECT_SLICE_NS, allowance / USUAL_ROUNDS);

    /* A buffered rate depends on the slice's length, so there a short run gives up rounds first. */
    for (unsigned i = 0; i < track->setup_count; i++)
        if (track_phase(track, track->first_setup + i)->load.cache == CACHE_BUFFERED)
            usual = fmin(BUFFERED_SLICE_NS, allowance / FEWEST_ROUNDS);
    usual = fmax(usual, SHORTEST_SLICE_NS);

    double needed = fmax(fmax(LATENCIES_PER_SLICE * slowest_step_ns(track),
                              STALLS_PER_SLICE * longest_stall_ns(track)),
                         2 * (double)track->switch_ns);
    double longest = allowance / fewest_rounds(track);
    double grown =
        track->plan->sustained ? allowance / SUSTAINED_SLICES : used_ns(track) / SLICES_PER_GROWTH;

    return fmax(fmax(usual, grown), fmin(needed, longest));
}

static unsigned planned_repeats(const struct track *track)
{
    const struct plan *plan = track->plan;
    unsigned least =
        track->setup_count > 1 ? FEWEST_COMPARED_REPEATS : first_phase(track)->least_repeats;
    double step_ns = slowest_step_ns(track);
    double more = step_ns > 0 ? floor(ns_left(track) / step_ns) : 0;

    if (plan->runs)
        return plan->runs;
    return (unsigned)CLAMP(track->repeats + more, plan->time_ns ? 1 : MAX(least, 1),
                           plan->time_ns || plan->full_time ? MOST_REPEATS : MOST_DEFAULT_REPEATS);
}

static double bytes_left(const struct track *track)
{
    double limit =
        (double)first_phase(track)->write_limit_bytes * setup_copies(track->plan->setups->pdata[0]);
    double written = most_of(track, COUNTER_BYTES_WRITTEN) + most_of(track, COUNTER_BYTES_TRIMMED);

    return limit > 0 ? limit * (1 - 1.5 / USUAL_ROUNDS) - written : INFINITY;
}

bool track_wants_round(const struct track *track)
{
    if (track->decided)
        return false;
    if (track->rounds == 0)
        return true;
    if (first_phase(track)->whole)
        return track->repeats < planned_repeats(track);
    if (bytes_left(track) <= 0)
        return false;
    if (!goes_by_wall(track))
        return ns_left(track) >
               fmax(slowest_step_ns(track) / 2, (double)track->allowance_ns / 1000);
    return ns_left(track) >= (double)track->last_round_ns;
}

/* Enough repeats in a row to outweigh the switch, but enough blocks for an interval. */
static unsigned block_length(const struct track *track)
{
    unsigned planned = planned_repeats(track);
    double worth = floor((double)track->switch_ns / slowest_step_ns(track));
    double length = fmin(worth, floor((double)planned / FEWEST_ROUNDS));

    if (track->setup_count == 1 || !isfinite(worth) || length < 1)
        return 1;
    return MIN((unsigned)length, planned - track->repeats);
}

struct slice_limit track_plan_round(const struct track *track, unsigned *count)
{
    uint64_t write_limit = first_phase(track)->write_limit_bytes;
    struct slice_limit limit = {0, write_limit ? write_limit / USUAL_ROUNDS : UINT64_MAX};
    double ns = slice_ns(track);

    *count = first_phase(track)->whole && !track->warmups_left ? block_length(track) : 1;
    if (track->warmups_left) {
        ns = fmin(WARM_UP_NS, (double)track->allowance_ns / 100);
        limit.bytes_written /= 8;
    } else if (track_time_ns(track) && ns_left(track) < 1.5 * ns) {
        ns = ns_left(track);
    }
    limit.ns = (uint64_t)fmax(ns, 1);
    return limit;
}

static bool is_clear(const struct track *track)
{
    const struct phase *baseline = recorded(track, 0);
    const struct setup_plan *setup = track->plan->setups->pdata[0];
    double tolerance = track->plan->tolerance;

    if (track->setup_count == 1)
        return phase_unsteadiness(baseline, baseline->primary) <= tolerance;
    for (unsigned i = 1; i < track->setup_count; i++) {
        double alpha = shared_alpha(setup->phases->len * (track->setup_count - 1));
        struct interval ratio =
            paired_ratio(baseline, recorded(track, i), baseline->primary, alpha);

        if (verdict_of(ratio, tolerance, true) == VERDICT_UNDECIDED)
            return false;
    }
    return true;
}

/* Settled after the first round, from its length alone and never from what it showed. */
static bool may_stop_early(const struct track *track, unsigned count)
{
    const struct plan *plan = track->plan;
    bool whole = first_phase(track)->whole;
    double round_ns = goes_by_wall(track) ? (double)track->last_round_ns : used_ns(track);
    double rounds = whole ? (double)planned_repeats(track) / count
                          : (double)track->allowance_ns / fmax(round_ns, slice_ns(track));

    /* A profile needs all the samples that it can get. */
    return !plan->full_time && !plan->sustained && !plan->profile && !(whole && plan->runs) &&
           rounds >= SEQUENTIAL_ROUNDS;
}

void track_end_round(struct track *track, unsigned count, uint64_t wall_ns)
{
    track->last_round_ns = wall_ns / track->setup_count;
    track->spent_ns += track->last_round_ns;
    if (track->warmups_left) {
        track->warmups_left--;
        return;
    }
    track->repeats += count;
    if (++track->rounds == 1) {
        track->sequential = may_stop_early(track, count);
        for (unsigned i = 0; i < track->setup_count; i++)
            recorded(track, i)->sequential = track->sequential;
    }
    if (track->sequential && track->rounds >= track->next_look) {
        track->decided = is_clear(track);
        track->next_look = track->rounds + 1 + track->rounds / 32;
    }
}

uint64_t track_ns_left(const struct track *track)
{
    double left = ns_left(track);

    if (first_phase(track)->whole && track->rounds)
        left = (planned_repeats(track) - MIN(track->repeats, planned_repeats(track))) *
               slowest_step_ns(track);
    return track_wants_round(track) ? (uint64_t)fmax(left, 0) * track->setup_count : 0;
}
