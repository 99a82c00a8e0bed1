#include "workload/workshop.h"

#include "base/list.h"

struct order {
    struct workshop *workshop;
    unsigned jobs;
    desk_equipper *equip;
    void *context;
};

struct workshop *workshop_new(uint64_t seed)
{
    struct workshop *workshop = g_new(struct workshop, 1);

    *workshop =
        (struct workshop){crew_new(), LIST_OF(g_free), meter_new(), fast_clock_calibrate(), seed};
    return workshop;
}

static bool equip_desk(void *context, unsigned worker, GError **error)
{
    const struct order *order = context;
    GPtrArray *desks = order->workshop->desks;

    /* Allocated by its own thread, so that it shares no cache line with another's. */
    if (!desks->pdata[worker])
        desks->pdata[worker] = g_new0(struct desk, 1);
    if (worker < order->jobs)
        return order->equip(order->context, worker, desks->pdata[worker], error);
    desk_clear(desks->pdata[worker]);
    return true;
}

bool workshop_equip(struct workshop *workshop, unsigned jobs, desk_equipper *equip, void *context,
                    GError **error)
{
    struct order order = {workshop, jobs, equip, context};
    unsigned workers = MAX(jobs, workshop->desks->len);

    g_ptr_array_set_size(workshop->desks, (int)workers);
    if (workers && !crew_run(workshop->crew, workers, equip_desk, &order, error))
        return false;
    g_ptr_array_set_size(workshop->desks, (int)jobs);
    return true;
}

void workshop_clear_desks(struct workshop *workshop)
{
    workshop_equip(workshop, 0, NULL, NULL, NULL);
}

void workshop_change_driver(struct workshop *workshop, const struct ata_disk *own)
{
    workshop_clear_desks(workshop);
    workshop->driver.own = own;
}

void workshop_free(struct workshop *workshop)
{
    workshop_clear_desks(workshop);
    crew_free(workshop->crew);
    meter_free(workshop->meter);
    g_ptr_array_unref(workshop->desks);
    g_free(workshop);
}
