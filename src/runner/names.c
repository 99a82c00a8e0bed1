#include "runner/names.h"

#include "base/list.h"
#include "base/text.h"
#include "os/block.h"
#include "os/handover.h"
#include "os/path.h"

struct tie {
    char *given;
    char *controller;
    char *berth;
    char *first_node;
    char *node; /* NULL until the first handover, and empty if it is gone */
    bool whole;
};

struct names {
    const struct plan *plan;
    GPtrArray *ties;
    GPtrArray *destroy_data;
};

static void tie_free(struct tie *tie)
{
    g_free(tie->given);
    g_free(tie->controller);
    g_free(tie->berth);
    g_free(tie->first_node);
    g_free(tie->node);
    g_free(tie);
}

static const struct tie *tie_of(const struct names *names, const char *given)
{
    FOR_EACH (const struct tie, tie, names->ties)
        if (text_equal(tie->given, given))
            return tie;
    return NULL;
}

static void add_tie(struct names *names, const char *given, const char *controller,
                    const char *device)
{
    if (tie_of(names, given))
        return;

    g_autofree char *disk = block_whole_disk(device);
    struct tie *tie = g_new(struct tie, 1);

    *tie = (struct tie){g_strdup(given), g_strdup(controller), handover_berth(device),
                        path_in_dev(device), .whole = text_equal(disk, device)};
    g_ptr_array_add(names->ties, tie);
}

/* Its neighbours too, so that the user hears of their new names. */
static void tie_path(struct names *names, const char *given)
{
    struct stat status;
    g_autofree char *device = stat(given, &status) == 0 && block_is_device(&status)
                                  ? block_device_of(status.st_rdev)
                                  : NULL;
    g_autofree char *controller = device ? handover_controller(device, NULL) : NULL;

    if (!controller)
        return;

    g_autoptr(GPtrArray) neighbours = handover_devices(controller);

    add_tie(names, given, controller, device);
    FOR_EACH (const char, neighbour, neighbours) {
        g_autofree char *node = path_in_dev(neighbour);

        add_tie(names, node, controller, neighbour);
    }
}

static void list_destroy_data(struct names *names)
{
    g_ptr_array_set_size(names->destroy_data, 0);
    FOR_EACH (const char, given, names->plan->destroy_data)
        g_ptr_array_add(names->destroy_data, g_strdup(names_now(names, given)));
}

struct names *names_new(const struct plan *plan)
{
    struct names *names = g_new(struct names, 1);

    *names = (struct names){plan, LIST_OF(tie_free), LIST_OF(g_free)};
    if (plan_has_own_driver(plan)) {
        FOR_EACH (const struct setup_plan, setup, plan->setups)
            tie_path(names, setup_path(setup));
        FOR_EACH (const char, given, plan->destroy_data)
            tie_path(names, given);
    }
    return names;
}

void names_free(struct names *names)
{
    g_ptr_array_unref(names->ties);
    g_ptr_array_unref(names->destroy_data);
    g_free(names);
}

bool names_follow(struct names *names, GError **error)
{
    const char *missing = NULL;

    FOR_EACH (struct tie, tie, names->ties) {
        g_autofree char *device = handover_find(tie->controller, tie->berth);

        g_free(tie->node);
        tie->node = device ? path_in_dev(device) : g_strdup("");
        missing = missing || device ? missing : tie->given;
    }
    list_destroy_data(names);
    return !missing || fail(error, "what was %s is no longer on its port", missing);
}

const char *names_now(const struct names *names, const char *given)
{
    const struct tie *tie = tie_of(names, given);

    return tie && tie->node ? tie->node : given;
}

const GPtrArray *names_destroy_data(const struct names *names)
{
    return names->destroy_data->len ? names->destroy_data : names->plan->destroy_data;
}

char *names_describe_changes(const struct names *names)
{
    g_autoptr(GPtrArray) changes = LIST_OF(g_free);

    FOR_EACH (const struct tie, tie, names->ties)
        if (tie->whole && tie->node && *tie->node && text_equal(tie->given, tie->first_node) &&
            !text_equal(tie->node, tie->first_node))
            g_ptr_array_add(changes, g_strdup_printf("%s is now %s", tie->given, tie->node));

    g_autofree char *list = text_join(changes, "and");

    return changes->len ? g_strdup_printf("The kernel gave its disks new names: %s.", list) : NULL;
}
