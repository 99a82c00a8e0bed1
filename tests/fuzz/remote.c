/* The targets for the remote protocol. No agent is started: the input plays the other end. */
#include "base/list.h"
#include "cli/run_plan.h"
#include "fuzz.h"
#include "runner/remote/layouts.h"
#include "runner/remote/merge.h"
#include "runner/remote/proxy.h"
#include "runner/schedule.h"

#include <string.h>

#define MOST_CALLS 100

void check_travel(const struct plan *plan)
{
    g_autofree char *text = wire_to_text(&plan_layout, plan);
    g_autoptr(plan_t) arrived = plan_new();
    g_autoptr(GError) error = NULL;

    wire_from_text(&plan_layout, text, strlen(text), arrived, &error);
    g_assert_no_error(error);
}

static bool take_call(const char *text, struct plan *plan)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(call_t) call = call_from_text(text, strlen(text), &error);
    bool accepted = call && call_update_plan(call, plan, &error);

    if (!check_answer(accepted, error))
        return false;

    g_autofree char *once = wire_to_text(&plan_layout, plan);

    g_assert_true(wire_from_text(&plan_layout, once, strlen(once), plan, NULL));

    g_autofree char *twice = wire_to_text(&plan_layout, plan);

    g_assert_cmpstr(once, ==, twice);
    FOR_EACH (const struct setup_plan, setup, plan->setups) {
        g_assert_nonnull(setup_path(setup));
        FOR_EACH (const struct phase_plan, phase, setup->phases)
            g_assert_nonnull(workload_of(phase));
    }
    return true;
}

/* What an agent reads, a call on each line. It stops short of obeying, which would run the plan. */
bool fuzz_call(const GString *input)
{
    g_auto(GStrv) calls = g_strsplit(input->str, "\n", -1);
    g_autoptr(plan_t) plan = plan_new();

    for (char **text = calls; *text && **text; text++)
        if (!take_call(*text, plan))
            return false;
    return true;
}

enum {
    LINE_WORKLOAD,
    LINE_USUAL, /* the reply to all calls but those to run */
    LINE_SLICES,
};

static char **lines;
static unsigned calls_made;

static uint64_t fake_clock(void)
{
    return calls_made * 20 * MILLISECOND;
}

/* The flag `paused` is borrowed to mean that two ranks give this reply. */
static struct reply *play(struct link *link, const struct call *call, GError **error)
{
    unsigned slice = call->setup % (g_strv_length(lines) - LINE_SLICES);
    const char *text = lines[call->kind == CALL_RUN ? LINE_SLICES + slice : LINE_USUAL];

    if (++calls_made > MOST_CALLS) {
        error_set(error, STATUS_FAILED, "the line is lost");
        return NULL;
    }

    struct reply *reply = reply_from_text(call, text, strlen(text), error);

    if (reply && reply->paused) {
        g_autoptr(reply_t) other = reply_from_text(call, text, strlen(text), NULL);

        merge_follow_leader(outcome_whole(&other->outcome));
        merge_replies(call, reply, other);
        merge_finish(outcome_whole(&reply->outcome));
        reply->paused = false;
    }
    (void)link;
    return reply;
}

static void hang_up(struct link *link)
{
    (void)link;
}

static void measure(struct plan *plan, struct proxy *proxy, struct result *result)
{
    struct executor *executors[2];
    struct survey surveys[2];
    struct stage stage = {executors, 2};
    g_autoptr(GError) error = NULL;

    FOR_EACH (const struct setup_plan, setup, plan->setups) {
        struct executor *executor = executors[setup_index] = proxy_executor(proxy, setup);

        result_add_setup(result, setup->name);
        if (!executor->ops->survey(executor, &surveys[setup_index], NULL))
            return;
    }
    if (!settle_plan(plan, &stage, surveys))
        return;
    result->partial =
        !schedule_run(&(struct schedule){plan, &stage, result, 0, fake_clock}, &error);
    check_answer(!result->partial, error);
}

/* What a runner reads, as it compares two targets on one host. */
bool fuzz_replies(const GString *input)
{
    g_autofree char *text = g_strdup(input->str);
    g_auto(GStrv) all = lines = g_strsplit(g_strchomp(text), "\n", -1);

    if (g_strv_length(all) <= LINE_SLICES)
        return false;

    char *words[] = {"far:/a", "far:/b", "--time", "300ms", "-w", all[LINE_WORKLOAD], NULL};
    g_autoptr(arguments_t) arguments = arguments_parse(COMMAND_RUN, words, NULL);
    g_autoptr(plan_t) plan = plan_from_arguments(arguments, NULL);
    g_autoptr(result_t) result = result_new();
    struct link link = {play, hang_up, "far"};

    calls_made = 0;

    struct proxy *proxy = plan ? proxy_open(&link, plan, false, result->remarks, NULL) : NULL;

    if (!proxy)
        return false;
    plan->seed = 1;
    measure(plan, proxy, result);
    proxy_close(proxy, result->remarks, NULL);
    if (!result_has_figures(result))
        return false;
    check_result(result);
    return true;
}
