#include "probe/inventory.h"

#include "base/list.h"
#include "base/text.h"
#include "os/disk.h"
#include "os/nvme.h"
#include "os/platform.h"
#include "probe/drive.h"
#include "probe/takeover.h"
#include "probe/target_facts.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

struct target *inventory_locate(const char *path, GError **error)
{
    struct stat status;

    if (stat(path, &status) != 0) {
        error_set(error, STATUS_REFUSED, "%s: %s", path, g_strerror(errno));
        return NULL;
    }

    g_autoptr(target_t) target = g_new(struct target, 1);

    *target = (struct target){
        .name = g_strdup(path),
        .kind = block_is_device(&status)  ? TARGET_DEVICE
                : S_ISDIR(status.st_mode) ? TARGET_DIRECTORY
                                          : TARGET_FILE,
        .fd = -1,
        .held = g_array_new(false, false, sizeof(int)),
    };
    if (target->kind == TARGET_FILE && !S_ISREG(status.st_mode)) {
        error_set(error, STATUS_REFUSED, "%s is not a directory, a regular file or a block device",
                  path);
        return NULL;
    }
    target->fd = block_open_to_look(path, target->kind == TARGET_DEVICE);
    if (target->kind != TARGET_DEVICE)
        target->mount = mount_of(target->fd);
    target->stack = block_stack_of(target->fd);
    return g_steal_pointer(&target);
}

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

static void add_all_disks(struct result *result)
{
    add_listed(result, "/", true);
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
    g_autoptr(target_t) target = path ? inventory_locate(path, error) : NULL;

    if (target)
        inventory_add_target(result, target);
    else if (path)
        return false;
    else
        add_all_disks(result);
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
