#include "runner/custody.h"

#include "base/list.h"
#include "base/text.h"

struct custody custody_open(const struct plan *plan, struct workshop *workshop)
{
    return (struct custody){workshop, names_new(plan)};
}

bool custody_changes(const struct plan *plan)
{
    const struct setup_plan *first = plan->setups->pdata[0];

    FOR_EACH (const struct setup_plan, setup, plan->setups)
        if (!setup_has_own_driver(setup) || !text_equal(setup->target, first->target))
            return plan_has_own_driver(plan);
    return false;
}

bool custody_serves(const struct custody *custody, const struct setup_plan *setup, bool writes)
{
    return custody->takeover && setup_has_own_driver(setup) &&
           text_equal(custody->taken, setup->target) && (custody->overwritable || !writes);
}

bool custody_take(struct custody *custody, const struct setup_plan *setup, struct target *target,
                  GError **error)
{
    custody->takeover = takeover_begin(target, error);
    if (!custody->takeover) {
        names_follow(custody->names, NULL);
        return false;
    }
    custody->taken = setup->target;
    custody->overwritable = target->overwritable;
    workshop_change_driver(custody->workshop, takeover_disk(custody->takeover));
    return takeover_apply(custody->takeover, setup->settings, error);
}

bool custody_give_back(struct custody *custody, GError **error)
{
    if (!custody->takeover)
        return true;
    workshop_change_driver(custody->workshop, NULL);

    bool back = takeover_end(g_steal_pointer(&custody->takeover), error);

    meter_skip_log(custody->workshop->meter);
    return names_follow(custody->names, unless_set(error)) && back;
}

bool custody_close(struct custody *custody, GPtrArray *remarks, GError **error)
{
    bool back = custody_give_back(custody, unless_set(error));
    char *changes = names_describe_changes(custody->names);

    /* A command typed again with the old name could reach another disk. */
    if (changes && error && *error) {
        g_autofree char *message = (*error)->message;

        (*error)->message = g_strconcat(message, "\n", changes, NULL);
    }
    if (changes)
        g_ptr_array_add(remarks, changes);
    names_free(custody->names);
    return back;
}
