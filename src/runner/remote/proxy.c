#include "runner/remote/proxy.h"

#include "base/list.h"
#include "base/random.h"
#include "base/text.h"
#include "model/address.h"
#include "runner/remote/layouts.h"

struct stand_in {
    struct executor executor;
    struct link *link;
    const struct setup_plan *setup;
    unsigned index; /* among the agent's set-ups */
    json_t *sent;
    bool settled; /* it has run, so its plan changes no more */
};

struct proxy {
    struct link *link;
    GPtrArray *stand_ins;
};

/* The runner settles its choices in the plan, so the agent's copy is kept in step. */
static struct reply *ask(struct executor *executor, struct call call, GError **error)
{
    struct stand_in *self = (struct stand_in *)executor;
    g_autoptr(json_t) now = self->settled ? NULL : wire_write(&setup_layout, self->setup);

    if (now && !json_equal(now, self->sent)) {
        json_decref(self->sent);
        call.planned = self->sent = g_steal_pointer(&now);
    }
    self->settled |= call.kind == CALL_RUN;
    call.setup = self->index;
    return link_ask(self->link, &call, error);
}

static bool tell(struct executor *executor, struct call call, GError **error)
{
    g_autoptr(reply_t) reply = ask(executor, call, error);

    return reply != NULL;
}

static bool enter(struct executor *executor, GError **error)
{
    return tell(executor, (struct call){CALL_ENTER}, error);
}

static bool begin(struct executor *executor, GError **error)
{
    return tell(executor, (struct call){CALL_BEGIN}, error);
}

static bool end(struct executor *executor, GError **error)
{
    return tell(executor, (struct call){CALL_END}, error);
}

static bool survey(struct executor *executor, struct survey *survey, GError **error)
{
    const char *host = ((struct stand_in *)executor)->link->host;
    g_autoptr(reply_t) reply = ask(executor, (struct call){CALL_SURVEY}, error);
    /* Machines number their devices alike. */
    uint64_t machine = host ? random_mix(g_str_hash(host)) : 0;

    if (!reply)
        return false;
    *survey = reply->survey;
    survey->place ^= machine;
    survey->filesystem ^= machine;
    return true;
}

static bool try_engine(struct executor *executor, const struct engine_type *engine, GError **error)
{
    return tell(executor, (struct call){CALL_TRY_ENGINE, .engine = engine->name}, error);
}

static bool lay_out(struct executor *executor, struct data_plan *plan, GError **error)
{
    g_autoptr(reply_t) reply = ask(executor, (struct call){CALL_LAY_OUT, .data = *plan}, error);

    if (reply)
        plan->size_bytes = reply->size_bytes;
    return reply != NULL;
}

/* If the link has failed, the next call says so. */
static void describe(struct executor *executor, json_t *facts)
{
    g_autoptr(reply_t) reply = ask(executor, (struct call){CALL_DESCRIBE}, NULL);

    if (reply)
        json_object_update(facts, reply->facts);
}

static bool run(struct executor *executor, unsigned phase, struct slice_limit limit,
                struct outcome *outcome, GError **error)
{
    g_autoptr(reply_t) reply =
        ask(executor, (struct call){CALL_RUN, .phase = phase, .limit = limit}, error);

    if (!reply)
        return false;
    outcome_clear(outcome);
    outcome->readings = g_steal_pointer(&reply->outcome.readings);
    return true;
}

static bool settle(struct executor *executor, unsigned phase, struct counters *counters,
                   GError **error)
{
    g_autoptr(reply_t) reply = ask(executor, (struct call){CALL_SETTLE, .phase = phase}, error);

    if (reply)
        counters_merge(counters, &outcome_whole(&reply->outcome)->counters);
    return reply != NULL;
}

static bool check(struct executor *executor, GError **error)
{
    return tell(executor, (struct call){CALL_CHECK}, error);
}

static const struct executor_ops stand_in_ops = {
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

static void stand_in_free(struct stand_in *stand_in)
{
    json_decref(stand_in->sent);
    g_free(stand_in);
}

static void proxy_free(struct proxy *proxy)
{
    g_ptr_array_unref(proxy->stand_ins);
    link_free(proxy->link);
    g_free(proxy);
}

/* A host learns nothing of the others, and may destroy only what was named with it. */
static json_t *write_part_for(const char *host, const struct plan *plan)
{
    g_autoptr(GPtrArray) setups = g_ptr_array_new();
    g_autoptr(GPtrArray) destroy_data = g_ptr_array_new();
    struct plan part = *plan;

    FOR_EACH (struct setup_plan, setup, plan->setups)
        if (text_equal(setup->host, host))
            g_ptr_array_add(setups, setup);
    FOR_EACH (const char, address, plan->destroy_data) {
        g_autofree char *named = address_host(address);

        if (text_equal(named, host))
            g_ptr_array_add(destroy_data, (char *)address_path(address, host));
    }
    part.setups = setups;
    part.destroy_data = destroy_data;
    return wire_write(&plan_layout, &part);
}

static void add_remarks(const struct link *link, const struct reply *reply, GPtrArray *remarks)
{
    FOR_EACH (const char, notice, reply->notices)
        g_ptr_array_add(remarks, g_strdup_printf("On %s: %s%s", link->host ? link->host : "a node",
                                                 notice, g_str_has_suffix(notice, ".") ? "" : "."));
}

struct proxy *proxy_open(struct link *link, const struct plan *plan, bool dry_run,
                         GPtrArray *remarks, GError **error)
{
    g_autoptr(json_t) part = write_part_for(link->host, plan);
    g_autoptr(reply_t) reply =
        link_ask(link, &(struct call){CALL_OPEN, .planned = part, .dry_run = dry_run}, error);
    struct proxy *proxy = g_new(struct proxy, 1);

    *proxy = (struct proxy){link, LIST_OF(stand_in_free)};
    if (!reply) {
        proxy_free(proxy);
        return NULL;
    }
    add_remarks(link, reply, remarks);
    FOR_EACH (const struct setup_plan, setup, plan->setups) {
        struct stand_in fresh = {
            {&stand_in_ops, reply->loses_data}, link, setup, proxy->stand_ins->len};

        if (text_equal(setup->host, link->host))
            g_ptr_array_add(proxy->stand_ins, g_memdup2(&fresh, sizeof fresh));
    }
    return proxy;
}

bool proxy_close(struct proxy *proxy, GPtrArray *remarks, GError **error)
{
    g_autoptr(reply_t) reply = link_ask(proxy->link, &(struct call){CALL_CLOSE}, error);

    if (reply)
        add_remarks(proxy->link, reply, remarks);
    proxy_free(proxy);
    return reply != NULL;
}

bool proxy_profile(struct proxy *proxy, GError **error)
{
    g_autoptr(reply_t) reply = link_ask(proxy->link, &(struct call){CALL_PROFILE}, error);

    return reply != NULL;
}

struct executor *proxy_executor(const struct proxy *proxy, const struct setup_plan *setup)
{
    FOR_EACH (struct stand_in, stand_in, proxy->stand_ins)
        if (stand_in->setup == setup)
            return &stand_in->executor;
    return NULL;
}
