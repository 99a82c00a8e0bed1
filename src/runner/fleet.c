#include "runner/fleet.h"

#include "base/list.h"
#include "runner/local.h"
#include "runner/remote/proxy.h"
#include "runner/remote/ranks.h"
#include "runner/remote/ssh.h"

struct fleet {
    const struct plan *plan;
    bool dry_run;
    struct host *host; /* NULL unless a set-up runs here */
    GPtrArray *proxies;
    struct executor **executors;
};

static struct executor *executor_for(struct fleet *fleet, const struct setup_plan *setup,
                                     GPtrArray *remarks, GError **error)
{
    const struct plan *plan = fleet->plan;

    if (!setup->host && !setup->ranks) {
        fleet->host = fleet->host ? fleet->host : host_new(plan, fleet->dry_run);
        return host_add_executor(fleet->host, setup);
    }
    FOR_EACH (const struct proxy, proxy, fleet->proxies)
        if (proxy_executor(proxy, setup))
            return proxy_executor(proxy, setup);

    struct link *link =
        setup->ranks ? ranks_connect() : ssh_connect(setup->host, &plan->login, error);
    struct proxy *proxy = link ? proxy_open(link, plan, fleet->dry_run, remarks, error) : NULL;

    if (!proxy)
        return NULL;
    g_ptr_array_add(fleet->proxies, proxy);
    return proxy_executor(proxy, setup);
}

struct fleet *fleet_open(const struct plan *plan, bool dry_run, GPtrArray *remarks, GError **error)
{
    struct fleet *fleet = g_new(struct fleet, 1);

    *fleet = (struct fleet){plan, dry_run, NULL, g_ptr_array_new(),
                            g_new(struct executor *, plan->setups->len)};
    FOR_EACH (const struct setup_plan, setup, plan->setups) {
        fleet->executors[setup_index] = executor_for(fleet, setup, remarks, error);
        if (!fleet->executors[setup_index]) {
            fleet_close(fleet, remarks, error);
            return NULL;
        }
    }
    return fleet;
}

bool fleet_close(struct fleet *fleet, GPtrArray *remarks, GError **error)
{
    bool fine = !fleet->host || host_close(fleet->host, remarks, error);

    FOR_EACH (struct proxy, proxy, fleet->proxies) {
        GError *problem = NULL;

        proxy_close(proxy, remarks, &problem);
        fine &= error_add(error, problem);
    }
    g_ptr_array_unref(fleet->proxies);
    g_free(fleet->executors);
    g_free(fleet);
    return fine;
}

struct executor *const *fleet_executors(const struct fleet *fleet)
{
    return fleet->executors;
}

static void add_reason(GError **refusal, GPtrArray *reasons)
{
    g_ptr_array_add(reasons, g_strdup((*refusal)->message));
    g_clear_error(refusal);
}

GPtrArray *fleet_profile(struct fleet *fleet)
{
    GPtrArray *reasons = LIST_OF(g_free);
    GError *refusal = NULL;

    if (fleet->host && !host_profile(fleet->host, &refusal))
        add_reason(&refusal, reasons);
    FOR_EACH (struct proxy, proxy, fleet->proxies)
        if (!proxy_profile(proxy, &refusal))
            add_reason(&refusal, reasons);
    return reasons;
}
