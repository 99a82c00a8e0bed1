#include "runner/remote/merge.h"

#include "base/list.h"

#define MOST_NOTICES 16

/* Ranks spend these side by side, so the longest stands for all. */
static const enum counter spans[] = {COUNTER_SECONDS, COUNTER_REPEATS, COUNTER_FLUSH_NS,
                                     COUNTER_SETTLE_NS, COUNTER_DEPTH_SAMPLES};
/* These mean nothing without each leader's share. */
static const enum counter shares[] = {COUNTER_CPU_NS, COUNTER_OTHER_CPU_NS,
                                      COUNTER_OTHER_PROGRAMS_BYTES};

static bool is_of_the_node(enum counter counter)
{
    return (counter >= COUNTER_KERNEL_THREAD_CPU_NS && counter <= COUNTER_INTERRUPTS) ||
           (counter >= COUNTER_OTHER_PROGRAMS_BYTES && counter <= COUNTER_DEVICE_FLUSH_NS) ||
           counter == COUNTER_SETTLE_BYTES;
}

void merge_follow_leader(struct reading *reading)
{
    double *of = reading->counters.of;

    for (enum counter i = 0; i < COUNTER_COUNT; i++)
        if (is_of_the_node(i))
            of[i] = NAN;
    of[COUNTER_CPU_NS] = of[COUNTER_PROCESS_CPU_NS];
    /* The leader took us for another program. */
    of[COUNTER_OTHER_CPU_NS] = -of[COUNTER_PROCESS_CPU_NS];
    of[COUNTER_OTHER_PROGRAMS_BYTES] =
        -of[COUNTER_PROCESS_BYTES_READ] - of[COUNTER_PROCESS_BYTES_WRITTEN];
    g_clear_pointer(&reading->seen, json_decref);
}

static void merge_counters(struct counters *into, const struct counters *from)
{
    const struct counters before = *into;

    counters_merge(into, from);
    for (size_t i = 0; i < G_N_ELEMENTS(spans); i++)
        into->of[spans[i]] = fmax(before.of[spans[i]], from->of[spans[i]]);
    for (size_t i = 0; i < G_N_ELEMENTS(shares); i++)
        into->of[shares[i]] = before.of[shares[i]] + from->of[shares[i]];
}

static void merge_outcomes(struct outcome *into, const struct outcome *from)
{
    FOR_EACH (const struct reading, theirs, from->readings) {
        struct reading *ours = outcome_part(into, theirs->part);

        merge_counters(&ours->counters, &theirs->counters);
        latencies_merge(&ours->latencies, &theirs->latencies);
        ours->primary = MIN(ours->primary, theirs->primary);
        ours->totals_per_repeat |= theirs->totals_per_repeat;
        ours->seen = ours->seen ? ours->seen : json_object();
        facts_add_all(ours->seen, theirs->seen, 1);
    }
}

/* The run must suit the rank that is worst off. Only rank 0's places are told apart. */
static void merge_surveys(struct survey *into, const struct survey *from)
{
    into->size_bytes = MIN(into->size_bytes, from->size_bytes);
    into->hole_bytes = MAX(into->hole_bytes, from->hole_bytes);
    into->free_bytes = MIN(into->free_bytes, from->free_bytes);
    into->memory_bytes = MIN(into->memory_bytes, from->memory_bytes);
    into->direct_alignment = into->direct_alignment && from->direct_alignment
                                 ? MAX(into->direct_alignment, from->direct_alignment)
                                 : 0;
    into->may_write &= from->may_write;
    into->in_memory |= from->in_memory;
}

/* A rank that only stopped because another did has the least to tell. */
static int weight_of(const struct reply *reply)
{
    if (reply->status != STATUS_DONE && reply->status != STATUS_SIGNAL_BASE)
        return 3;
    return reply->signal ? 2 : reply->status != STATUS_DONE;
}

static void set_status(struct reply *reply, enum exit_status status, const char *message)
{
    g_free(reply->message);
    reply->message = g_strdup(message);
    reply->status = status;
}

void merge_replies(const struct call *call, struct reply *into, const struct reply *from)
{
    if (weight_of(from) > weight_of(into)) {
        into->signal = from->signal;
        set_status(into, from->status, from->message);
    } else if (!weight_of(into) && into->survey.kind != from->survey.kind) {
        set_status(into, STATUS_REFUSED, "a target is not the same kind of thing for all ranks");
    }
    into->paused |= from->paused;
    into->size_bytes = MIN(into->size_bytes, from->size_bytes);
    merge_surveys(&into->survey, &from->survey);
    merge_outcomes(&into->outcome, &from->outcome);
    facts_add_all(into->facts, from->facts, 1);
    if (call->kind == CALL_RUN)
        facts_keep_largest(facts_group(into->facts, "ns_each"), MERGE_SLOWEST_RANKS);
    FOR_EACH (const char, notice, from->notices)
        if (into->notices->len < MOST_NOTICES)
            g_ptr_array_add(into->notices, g_strdup(notice));
}

void merge_finish(struct reading *reading)
{
    double *of = reading->counters.of;

    if (of[COUNTER_OTHER_CPU_NS] < 0)
        of[COUNTER_OTHER_CPU_NS] = 0;
    if (of[COUNTER_OTHER_PROGRAMS_BYTES] < 0)
        of[COUNTER_OTHER_PROGRAMS_BYTES] = 0;
}
