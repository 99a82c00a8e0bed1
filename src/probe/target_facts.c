#include "probe/target_facts.h"

#include "base/list.h"
#include "os/disk.h"
#include "os/machine.h"
#include "probe/drive.h"

static void set_device_names(json_t *facts, const char *key, const GPtrArray *devices)
{
    g_autoptr(GString) names = g_string_new(NULL);

    FOR_EACH (const char, device, devices)
        g_string_append_printf(names, "%s%s", device_index ? " " : "", block_name(device));
    facts_set_text(facts, key, names->str);
}

void target_add_place_facts(const struct target *target, json_t *facts)
{
    static const char *const kinds[] = {"directory", "file", "device"};

    machine_add_facts(facts);
    facts_set_text(facts, "target.kind", kinds[target->kind]);
    facts_set_text(facts, "fs.type", target->mount.type);
    facts_set_text(facts, "fs.mount_point", target->mount.point);
    facts_set_text(facts, "fs.options", target->mount.options);
    if (mount_is_memory(&target->mount))
        facts_set_flag(facts, "fs.in_memory", true);
}

void stack_add_facts(const struct block_stack *stack, const char *leaf, json_t *facts)
{
    if (!leaf)
        return;

    g_autofree char *disk = block_whole_disk(leaf);

    set_device_names(facts, "device.name", stack->tops);
    set_device_names(facts, "device.disks", stack->leaves);
    FOR_EACH (const char, top, stack->tops)
        if (disk_add_route(top, leaf, facts))
            break;
    drive_add_facts(disk, facts);
}

void target_add_facts(const struct target *target, json_t *facts)
{
    const char *leaf = target->stack->leaves->len ? target->stack->leaves->pdata[0] : NULL;
    g_autofree char *disk = leaf ? block_whole_disk(leaf) : NULL;

    target_add_place_facts(target, facts);
    stack_add_facts(target->stack, leaf, facts);
    if (disk && target->kind == TARGET_DEVICE)
        drive_ask(disk, facts);
}
