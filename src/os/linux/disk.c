#include "os/disk.h"

#include "base/list.h"
#include "base/text.h"
#include "os/block.h"
#include "os/linux/controller.h"
#include "os/nvme.h"
#include "os/setting.h"
#include "os/sysfs.h"

#include <stdlib.h>
#include <string.h>

#define TEXT 0

static const struct {
    const char *key;
    const char *file;
    double scale;
} disk_facts[] = {
    {"device.model", "device/model", TEXT},
    {"device.firmware", "device/rev", TEXT},
    {"device.firmware", "device/firmware_rev", TEXT},
    {"device.size_bytes", "size", 512},
    {"device.removable", "removable", 1},
    {"queue.logical_block_size", "queue/logical_block_size", 1},
    {"queue.physical_block_size", "queue/physical_block_size", 1},
    {"queue.rotational", "queue/rotational", 1},
    {"queue.nr_requests", "queue/nr_requests", 1},
    {"queue.max_sectors_kb", "queue/max_sectors_kb", 1},
    {"queue.max_hw_sectors_kb", "queue/max_hw_sectors_kb", 1},
    {"queue.max_segments", "queue/max_segments", 1},
    {"queue.write_cache", "queue/write_cache", TEXT},
    {"queue.depth", "device/queue_depth", 1},
    {"nvme.transport", "device/transport", TEXT},
    {"nvme.queues", "device/queue_count", 1},
    {"loop.file", "loop/backing_file", TEXT},
    {"loop.direct_io", "loop/dio", 1},
};

GPtrArray *disk_list(const char *root)
{
    g_autoptr(GPtrArray) all = sysfs_list(root, "sys/block");
    GPtrArray *disks = LIST_OF(g_free);

    FOR_EACH (const char, disk, all) {
        g_autoptr(GPtrArray) slaves = sysfs_list(disk, "slaves");

        if (slaves->len == 0 && sysfs_number(disk, "size") > 0 && sysfs_number(disk, "hidden") != 1)
            g_ptr_array_add(disks, g_strdup(disk));
    }
    return disks;
}

char *disk_find(const char *root, const char *name)
{
    g_autofree char *link = g_build_filename(root, "sys/class/block", name, NULL);

    return sysfs_has(link, "size") ? realpath(link, NULL) : NULL;
}

void disk_add_facts(const char *disk, json_t *facts)
{
    g_autofree char *scheduler = setting_read_from_kernel(disk, SETTING_SCHEDULER);
    g_autofree char *cache = setting_read_from_kernel(disk, SETTING_WRITE_CACHE);

    for (size_t i = 0; i < G_N_ELEMENTS(disk_facts); i++) {
        g_autofree char *text = sysfs_text(disk, disk_facts[i].file);

        if (disk_facts[i].scale == TEXT)
            facts_set_text(facts, disk_facts[i].key, text);
        else
            facts_set_number(facts, disk_facts[i].key, sysfs_field(text, "") * disk_facts[i].scale);
    }
    facts_set_text(facts, "queue.scheduler", scheduler);
    if (cache)
        facts_set_flag(facts, "device.write_cache", text_equal(cache, "on"));
    controller_add_facts(disk, facts);
}

/* Device-mapper's users start a volume's UUID with their name, as in "LVM-" and "CRYPT-". */
static char *describe_layer(const char *device)
{
    g_autofree char *disk = block_whole_disk(device);
    g_autofree char *volume = sysfs_text(disk, "dm/name");
    g_autofree char *uuid = sysfs_text(disk, "dm/uuid");
    g_autofree char *level = sysfs_text(disk, "md/level");
    GString *text = g_string_new(block_name(device));

    if (volume && uuid && g_regex_match_simple("^(LVM|CRYPT|mpath)-", uuid, 0, 0))
        g_string_append_printf(text, " (%.*s %s)", (int)strcspn(uuid, "-"), uuid, volume);
    else if (volume)
        g_string_append_printf(text, " (device-mapper %s)", volume);
    else if (level)
        g_string_append_printf(text, " (md %s%s)", level,
                               sysfs_number(disk, "md/degraded") > 0 ? ", degraded" : "");
    return g_string_free(text, false);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_STACK. */
static char *route_between(const char *device, const char *leaf, int depth)
{
    if (text_equal(device, leaf))
        return g_strdup(block_name(leaf));

    g_autoptr(GPtrArray) below = block_below(device);

    FOR_EACH (const char, lower, below) {
        g_autofree char *rest =
            depth < DEEPEST_STACK ? route_between(lower, leaf, depth + 1) : NULL;
        g_autofree char *layer = rest ? describe_layer(device) : NULL;

        if (rest)
            return g_strconcat(layer, " > ", rest, NULL);
    }
    return NULL;
}

bool disk_add_route(const char *top, const char *leaf, json_t *facts)
{
    g_autofree char *route = route_between(top, leaf, 0);
    g_autofree char *top_disk = block_whole_disk(top);
    /* The paths to an NVMe namespace have no partitions; the namespace has. */
    const char *partition = nvme_is_disk(top_disk) ? top : leaf;

    if (!route)
        return false;
    if (!text_equal(top, leaf))
        facts_set_text(facts, "device.route", route);
    /* Read-ahead is the top device's affair. */
    facts_set_number(facts, "queue.read_ahead_kb", sysfs_number(top_disk, "queue/read_ahead_kb"));
    if (sysfs_has(partition, "partition")) {
        facts_set_text(facts, "partition.name", block_name(partition));
        facts_set_number(facts, "partition.start_bytes", 512 * sysfs_number(partition, "start"));
        facts_set_number(facts, "partition.size_bytes", 512 * sysfs_number(partition, "size"));
        facts_set_number(facts, "partition.alignment_offset",
                         sysfs_number(partition, "alignment_offset"));
    }
    return true;
}
