#include "os/cgroup.h"

#include "base/list.h"
#include "os/sysfs.h"

#include <string.h>

#define UNIFIED "0::"

static const struct {
    const char *fact;
    const char *unified_key;
    const char *old_file;
} io_limits[] = {
    {"cgroup.read_iops", " riops=", "blkio.throttle.read_iops_device"},
    {"cgroup.write_iops", " wiops=", "blkio.throttle.write_iops_device"},
    {"cgroup.read_bytes_per_s", " rbps=", "blkio.throttle.read_bps_device"},
    {"cgroup.write_bytes_per_s", " wbps=", "blkio.throttle.write_bps_device"},
};

/* The folders from our group up to the root, in the hierarchy whose line holds `marker`. */
static GPtrArray *folders_of(const char *marker, const char *root)
{
    g_autofree char *groups = sysfs_text("/proc/self", "cgroup");
    const char *at = groups ? strstr(groups, marker) : NULL;
    g_autofree char *path =
        at ? g_strndup(at + strlen(marker), strcspn(at + strlen(marker), "\n")) : g_strdup("");
    GPtrArray *folders = LIST_OF(g_free);

    for (char *slash; (slash = strrchr(path, '/')) && slash[1]; *slash = '\0')
        g_ptr_array_add(folders, g_strconcat(root, path, NULL));
    g_ptr_array_add(folders, g_strdup(root));
    return folders;
}

/* The lowest number after `key` in any group's `file`, on the line that starts with `start`. */
static double lowest(const GPtrArray *folders, const char *file, const char *start, const char *key)
{
    double limit = NAN;

    FOR_EACH (const char, folder, folders) {
        g_autofree char *text = sysfs_text(folder, file);
        g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);

        for (char **line = lines; *line; line++)
            if (g_str_has_prefix(*line, start))
                limit = fmin(limit, sysfs_field(*line, key));
    }
    return limit;
}

double cgroup_memory_limit_bytes(void)
{
    g_autoptr(GPtrArray) unified = folders_of(UNIFIED, "/sys/fs/cgroup");
    g_autoptr(GPtrArray) old = folders_of(":memory:", "/sys/fs/cgroup/memory");

    return fmin(lowest(unified, "memory.max", "", ""),
                lowest(old, "memory.limit_in_bytes", "", ""));
}

/* In version 1 a group's limit does not bind those below it. A container sees ours as the root. */
static void keep_own_group(GPtrArray *folders)
{
    while (folders->len > 1 && !g_file_test(folders->pdata[0], G_FILE_TEST_IS_DIR))
        g_ptr_array_remove_index(folders, 0);
    g_ptr_array_set_size(folders, 1);
}

void cgroup_add_io_limits(const struct block_stack *stack, json_t *facts)
{
    g_autoptr(GPtrArray) unified = folders_of(UNIFIED, "/sys/fs/cgroup");
    g_autoptr(GPtrArray) old = folders_of(":blkio:", "/sys/fs/cgroup/blkio");
    g_autoptr(GPtrArray) devices = g_ptr_array_new();

    keep_own_group(old);
    g_ptr_array_extend(devices, stack->tops, NULL, NULL);
    g_ptr_array_extend(devices, stack->leaves, NULL, NULL);
    FOR_EACH (const char, device, devices) {
        g_autofree char *disk = block_whole_disk(device);
        g_autofree char *number = sysfs_text(disk, "dev");
        g_autofree char *start = g_strconcat(number ? number : "?", " ", NULL);

        for (size_t i = 0; i < G_N_ELEMENTS(io_limits); i++) {
            double limit = fmin(lowest(unified, "io.max", start, io_limits[i].unified_key),
                                lowest(old, io_limits[i].old_file, start, " "));

            facts_set_number(facts, io_limits[i].fact,
                             fmin(limit, facts_number(facts, io_limits[i].fact)));
        }
    }
}
