#include "probe/inventory.h"

#include "base/list.h"
#include "base/text.h"
#include "os/disk.h"
#include "os/nvme.h"
#include "os/platform.h"
#include "probe/drive.h"
#include "probe/takeover.h"
#include "probe/target_facts.h"

#include <unistd.h>

/* `target` is NULL for a device that was not given as a path. */
static void add_leaves(struct result *result, const struct block_stack *stack,
                       const struct target *target, bool ask)
{
    FOR_EACH (const char, leaf, stack->leaves) {
        g_autofree char *disk = block_whole_disk(leaf);
        g_autofree char *top = block_whole_disk(stack->tops->pdata[0]);
        bool is_path = nvme_is_path(disk) && nvme_is_disk(top);
        g_autofree char *name = result_unused_name(result, block_name(is_path ? top : disk));
        struct setup *setup = result_add_setup(result, name);

        if (target) {
            setup->target = g_strdup(target->name);
            target_add_place_facts(target, setup->facts);
        }
        stack_add_facts(stack, leaf, setup->facts);
        if (ask)
            drive_ask(disk, setup->facts);
        if (ask && facts_text(setup->facts, "ata.port"))
            takeover_add_verdict(disk, setup->facts);
    }
}

void inventory_add_target(struct result *result, const struct target *target)
{
    add_leaves(result, target->stack, target, true);
    if (target->stack->leaves->len == 0) {
        struct setup *setup = result_add_setup(result, target->name);

        setup->target = g_strdup(target->name);
        target_add_place_facts(target, setup->facts);
    }
}

static void add_device(struct result *result, const char *device, bool ask)
{
    g_autoptr(block_stack_t) stack = block_stack_new();

    block_stack_add(stack, device);
    add_leaves(result, stack, NULL, ask);
}

void inventory_add_disk(struct result *result, const char *disk)
{
    add_device(result, disk, true);
}

static void add_listed(struct result *result, const char *root, bool ask)
{
    g_autoptr(GPtrArray) disks = disk_list(root);

    FOR_EACH (const char, disk, disks)
        add_device(result, disk, ask);
}

static bool has_hidden_health(const struct result *result)
{
    FOR_EACH (const struct setup, setup, result->setups)
        if (facts_text(setup->facts, "ata.model") || facts_text(setup->facts, "nvme.transport"))
            return geteuid() != 0;
    return false;
}

bool inventory_add(struct result *result, const char *path, GError **error)
{
    g_autoptr(target_t) target = path ? target_locate(path, error) : NULL;

    if (target)
        inventory_add_target(result, target);
    else if (path)
        return false;
    else
        add_listed(result, "/", true);
    if (has_hidden_health(result))
        g_ptr_array_add(result->remarks, g_strdup("Root would also see the health figures."));
    return result->setups->len > 0 || (platform_require_linux("listing the disks", error) &&
                                       refuse(error, "this system shows no disks in /sys/block"));
}

bool inventory_add_copied(struct result *result, const char *root, const char *name, GError **error)
{
    if (!platform_require_linux("--sysroot", error))
        return false;

    g_autofree char *base = name ? g_path_get_basename(name) : NULL;
    g_autofree char *device = name ? disk_find(root, base) : NULL;

    if (device)
        add_device(result, device, false);
    else if (!name)
        add_listed(result, root, false);
    return result->setups->len > 0 ||
           refuse(error, "%s holds no copy of /sys with %s in it", root, name ? base : "a disk");
}
