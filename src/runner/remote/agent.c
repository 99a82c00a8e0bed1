#include "runner/remote/agent.h"

#include "base/list.h"
#include "guard/journal.h"
#include "model/result_file.h"
#include "os/signals.h"
#include "probe/inventory.h"
#include "runner/local.h"

struct agent {
    struct plan *plan;
    struct host *host; /* NULL unless it is open */
    GPtrArray *executors;
    struct executor *begun;
    struct counters latest; /* of the slice before, for as long as it may be settled */
};

struct agent *agent_new(void)
{
    struct agent *agent = g_new0(struct agent, 1);

    agent->plan = plan_new();
    agent->executors = g_ptr_array_new();
    agent->latest = counters_unknown();
    return agent;
}

static bool inspect(const char *path, struct reply *reply, GError **error)
{
    g_autoptr(result_t) result = result_new();

    if (!inventory_add(result, path, error))
        return false;
    reply->result = result_to_text(result);
    return true;
}

static bool open_host(struct agent *agent, const struct call *call, struct reply *reply,
                      GError **error)
{
    if (!call_update_plan(call, agent->plan, error))
        return false;
    if (!call->dry_run)
        journal_recover(reply->notices);
    agent->host = host_new(agent->plan, call->dry_run);
    FOR_EACH (const struct setup_plan, setup, agent->plan->setups) {
        struct executor *executor = host_add_executor(agent->host, setup);

        g_ptr_array_add(agent->executors, executor);
        reply->loses_data |= executor->loses_data;
    }
    return true;
}

static bool end(struct agent *agent, GError **error)
{
    struct executor *executor = g_steal_pointer(&agent->begun);

    return !executor || executor->ops->end(executor, error);
}

static bool close_host(struct agent *agent, GPtrArray *notices, GError **error)
{
    bool fine = end(agent, error);

    g_ptr_array_set_size(agent->executors, 0);
    return host_close(g_steal_pointer(&agent->host), notices, error) && fine;
}

static bool lay_out(struct executor *executor, struct data_plan data, struct reply *reply,
                    GError **error)
{
    bool fine = executor->ops->lay_out(executor, &data, error);

    reply->size_bytes = data.size_bytes;
    return fine;
}

static bool run(struct agent *agent, struct executor *executor, const struct call *call,
                struct reply *reply, GError **error)
{
    bool fine = executor->ops->run(executor, call->phase, call->limit, &reply->outcome, error);

    agent->latest = outcome_whole(&reply->outcome)->counters;
    return fine;
}

/* A workload may look at the slice's counters as it adds to them; only what it adds is sent. */
static bool settle(struct agent *agent, struct executor *executor, unsigned phase,
                   struct counters *added, GError **error)
{
    struct counters after = agent->latest;
    bool fine = executor->ops->settle(executor, phase, &after, error);

    for (int i = 0; i < COUNTER_COUNT; i++)
        if (after.of[i] != agent->latest.of[i])
            added->of[i] = after.of[i] - or_zero(agent->latest.of[i]);
    agent->latest = counters_unknown();
    return fine;
}

static bool execute(struct agent *agent, struct executor *executor, const struct call *call,
                    struct reply *reply, GError **error)
{
    const struct executor_ops *ops = executor->ops;

    switch (call->kind) {
    case CALL_ENTER:
        return ops->enter(executor, error);
    case CALL_BEGIN:
        agent->begun = executor;
        return ops->begin(executor, error);
    case CALL_END:
        return end(agent, error);
    case CALL_SURVEY:
        return ops->survey(executor, &reply->survey, error);
    case CALL_TRY_ENGINE:
        return ops->engine_works(executor, engine_find(call->engine, NULL), error);
    case CALL_LAY_OUT:
        return lay_out(executor, call->data, reply, error);
    case CALL_DESCRIBE:
        ops->describe(executor, reply->facts);
        return true;
    case CALL_RUN:
        return run(agent, executor, call, reply, error);
    case CALL_SETTLE:
        return settle(agent, executor, call->phase, &outcome_whole(&reply->outcome)->counters,
                      error);
    default:
        return ops->check(executor, error);
    }
}

static bool perform(struct agent *agent, const struct call *call, struct reply *reply,
                    GError **error)
{
    if (call->kind == CALL_INSPECT)
        return inspect(call->path, reply, error);
    if (call->kind == CALL_OPEN && !agent->host)
        return open_host(agent, call, reply, error);
    if (call->kind == CALL_OPEN || call->setup >= agent->executors->len)
        return fail(error, "a call came out of turn");
    if (call->kind == CALL_PROFILE)
        return host_profile(agent->host, error);
    if (call->kind == CALL_CLOSE)
        return close_host(agent, reply->notices, error);
    return call_update_plan(call, agent->plan, error) &&
           execute(agent, agent->executors->pdata[call->setup], call, reply, error);
}

struct reply *agent_answer(struct agent *agent, const struct call *call)
{
    struct reply *reply = reply_new();
    g_autoptr(GError) error = NULL;
    unsigned resumed = resume_count;

    if (!perform(agent, call, reply, &error)) {
        reply->status = (enum exit_status)error->code;
        reply->message = g_strdup(error->message);
    }
    reply->signal = (unsigned)stop_requested();
    reply->paused = resumed != resume_count;
    return reply;
}

void agent_free(struct agent *agent)
{
    g_autoptr(GPtrArray) unheard = LIST_OF(g_free);
    g_autoptr(GError) error = NULL;

    if (agent->host)
        close_host(agent, unheard, &error);
    g_ptr_array_unref(agent->executors);
    plan_free(agent->plan);
    g_free(agent);
}
