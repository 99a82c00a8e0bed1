#include "runner/remote/merge.h"

static const struct call slice = {CALL_RUN};

/* Two ranks a node. Each does 100 operations of 1 + rank ns, and sees its node's device do 200. */
static struct reply *reply_of(unsigned rank)
{
    struct reply *reply = reply_new();
    struct reading *reading = outcome_whole(&reply->outcome);
    double *of = reading->counters.of;

    of[COUNTER_OPS] = 100;
    of[COUNTER_SECONDS] = 1 + rank;
    of[COUNTER_DEVICE_READS] = 200;
    of[COUNTER_PROCESS_CPU_NS] = 10;
    of[COUNTER_CPU_NS] = 10 + 7;
    of[COUNTER_OTHER_CPU_NS] = 10 + 3;
    latencies_for(&reading->latencies, OP_READ)->counts[1 + rank] = 100;
    if (rank % 2)
        merge_follow_leader(reading);
    return reply;
}

static void merge_in(struct reply *all, unsigned first, unsigned end)
{
    for (unsigned rank = first; rank < end; rank++) {
        g_autoptr(reply_t) next = reply_of(rank);

        merge_replies(&slice, all, next);
    }
}

static void nodes_count_once_and_ranks_each(void)
{
    g_autoptr(reply_t) all = reply_of(0);
    const struct reading *reading = outcome_whole(&all->outcome);

    merge_in(all, 1, 6);
    g_assert_cmpfloat(reading->counters.of[COUNTER_OPS], ==, 600);
    g_assert_cmpfloat(reading->counters.of[COUNTER_SECONDS], ==, 6);
    g_assert_cmpfloat(reading->counters.of[COUNTER_DEVICE_READS], ==, 600);
    g_assert_cmpfloat(reading->counters.of[COUNTER_CPU_NS], ==, 6 * 10 + 3 * 7);
    g_assert_cmpfloat(reading->counters.of[COUNTER_OTHER_CPU_NS], ==, 3 * 3);
    for (unsigned ns = 1; ns <= 6; ns++)
        g_assert_cmpuint(reading->latencies.of[OP_READ]->counts[ns], ==, 100);
}

static void one_unknown_node_leaves_the_cpu_cost_unknown(void)
{
    g_autoptr(reply_t) all = reply_of(0);

    outcome_whole(&all->outcome)->counters.of[COUNTER_CPU_NS] = NAN;
    merge_in(all, 1, 4);
    g_assert_false(is_known(outcome_whole(&all->outcome)->counters.of[COUNTER_CPU_NS]));
}

static void the_first_real_error_is_told(void)
{
    static const enum exit_status statuses[] = {STATUS_SIGNAL_BASE, STATUS_FAILED, STATUS_REFUSED};
    g_autoptr(reply_t) all = reply_of(0);

    for (unsigned i = 0; i < G_N_ELEMENTS(statuses); i++) {
        g_autoptr(reply_t) next = reply_of(i + 1);

        next->status = statuses[i];
        next->message = g_strdup_printf("rank %u", i + 1);
        merge_replies(&slice, all, next);
    }
    g_assert_cmpint(all->status, ==, STATUS_FAILED);
    g_assert_cmpstr(all->message, ==, "rank 2");
}

static void a_survey_holds_the_worst_of_each_rank(void)
{
    const struct survey ample = {.size_bytes = 9,
                                 .free_bytes = 9,
                                 .memory_bytes = 9,
                                 .direct_alignment = 512,
                                 .may_write = true};
    const struct survey poor = {.size_bytes = 1,
                                .hole_bytes = 4,
                                .free_bytes = 2,
                                .memory_bytes = 3,
                                .direct_alignment = 4096,
                                .in_memory = true};

    for (int poor_first = 0; poor_first < 2; poor_first++) {
        g_autoptr(reply_t) all = reply_new();
        g_autoptr(reply_t) next = reply_new();

        all->survey = poor_first ? poor : ample;
        next->survey = poor_first ? ample : poor;
        merge_replies(&(struct call){CALL_SURVEY}, all, next);
        g_assert_cmpuint(all->survey.size_bytes, ==, 1);
        g_assert_cmpuint(all->survey.free_bytes, ==, 2);
        g_assert_cmpuint(all->survey.memory_bytes, ==, 3);
        g_assert_cmpuint(all->survey.hole_bytes, ==, 4);
        g_assert_cmpuint(all->survey.direct_alignment, ==, 4096);
        g_assert_true(all->survey.in_memory && !all->survey.may_write);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/merge/counters", nodes_count_once_and_ranks_each);
    g_test_add_func("/merge/unknown", one_unknown_node_leaves_the_cpu_cost_unknown);
    g_test_add_func("/merge/errors", the_first_real_error_is_told);
    g_test_add_func("/merge/surveys", a_survey_holds_the_worst_of_each_rank);
    return g_test_run();
}
