#include "probe/target_facts.h"

#include "base/list.h"
#include "base/text.h"
#include "os/machine.h"
#include "os/setting.h"
#include "os/sysfs.h"

#include <string.h>

static const struct {
    const char *key;
    const char *file;
    bool is_number;
} disk_facts[] = {
    {"device.model", "device/model", false},
    {"queue.logical_block_size", "queue/logical_block_size", true},
    {"queue.physical_block_size", "queue/physical_block_size", true},
    {"queue.rotational", "queue/rotational", true},
    {"queue.nr_requests", "queue/nr_requests", true},
    {"queue.max_sectors_kb", "queue/max_sectors_kb", true},
    {"queue.max_segments", "queue/max_segments", true},
    {"queue.write_cache", "queue/write_cache", false},
    {"queue.depth", "device/queue_depth", true},
    {"loop.direct_io", "loop/dio", true},
};

static void set_device_names(json_t *facts, const char *key, const GPtrArray *devices)
{
    g_autoptr(GString) names = g_string_new(NULL);

    FOR_EACH (const char, device, devices)
        g_string_append_printf(names, "%s%s", device_index ? " " : "", strrchr(device, '/') + 1);
    facts_set_text(facts, key, names->str);
}

static void add_disk_facts(const char *disk, json_t *facts)
{
    g_autofree char *scheduler = setting_read(disk, SETTING_SCHEDULER, NULL);
    g_autofree char *driver = sysfs_link_name(disk, "device/driver");

    for (size_t i = 0; i < G_N_ELEMENTS(disk_facts); i++) {
        g_autofree char *text = sysfs_text(disk, disk_facts[i].file);

        if (disk_facts[i].is_number)
            facts_set_number(facts, disk_facts[i].key, sysfs_field(text, ""));
        else
            facts_set_text(facts, disk_facts[i].key, text);
    }
    facts_set_text(facts, "queue.scheduler", scheduler);
    facts_set_text(facts, "driver", sysfs_has(disk, "loop") ? "loop" : driver);
}

void target_add_facts(const struct target *target, json_t *facts)
{
    static const char *const kinds[] = {"directory", "file", "device"};
    const struct block_stack *stack = target->stack;

    machine_add_facts(facts);
    facts_set_text(facts, "target.kind", kinds[target->kind]);
    facts_set_text(facts, "fs.type", target->mount.type);
    facts_set_text(facts, "fs.options", target->mount.options);
    if (mount_is_memory(&target->mount))
        facts_set_flag(facts, "fs.in_memory", true);
    if (stack->leaves->len == 0)
        return;

    g_autofree char *top = block_whole_disk(stack->tops->pdata[0]);
    g_autofree char *disk = block_whole_disk(stack->leaves->pdata[0]);

    set_device_names(facts, "device.name", stack->tops);
    set_device_names(facts, "device.disks", stack->leaves);
    /* Read-ahead is the top device's affair; the rest is the disk's. */
    facts_set_number(facts, "queue.read_ahead_kb", sysfs_number(top, "queue/read_ahead_kb"));
    add_disk_facts(disk, facts);
}
