#include "os/setting.h"

#include "base/text.h"
#include "os/block.h"
#include "os/libata.h"
#include "os/linux/scsi_cache.h"
#include "os/nvme.h"
#include "os/sysfs.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define UDEV_PLACE "E:ID_PATH="

static const char *const setting_files[SETTING_COUNT] = {
    [SETTING_QUEUE_DEPTH] = "device/queue_depth",
    [SETTING_SCHEDULER] = "queue/scheduler",
    [SETTING_NR_REQUESTS] = "queue/nr_requests",
    [SETTING_MAX_SECTORS_KB] = "queue/max_sectors_kb",
    [SETTING_READ_AHEAD_KB] = "queue/read_ahead_kb",
};

/*
 * `cache_type` has the driver tell the drive. `queue/write_cache` is never written: it changes only
 * what the kernel believes, and would stop the flushes that a caching drive needs.
 */
static char *path_of(const char *disk, enum setting setting)
{
    if (setting != SETTING_WRITE_CACHE)
        return g_build_filename(disk, setting_files[setting], NULL);

    g_autoptr(GPtrArray) scsi = sysfs_list(disk, "device/scsi_disk");

    return g_build_filename(scsi->len ? scsi->pdata[0] : disk, "cache_type", NULL);
}

static bool is_nvme_cache(const char *disk, enum setting setting)
{
    return setting == SETTING_WRITE_CACHE && nvme_is_disk(disk);
}

/*
 * `cache_type` would have such a disk save the change. An ATA disk saves none, and a USB bridge is
 * left to the kernel, which knows those that hang on a mode page.
 */
static bool is_scsi_cache(const char *disk, enum setting setting)
{
    if (setting != SETTING_WRITE_CACHE || !sysfs_has(disk, "device/scsi_disk"))
        return false;

    g_autofree char *channel = libata_channel(disk);
    g_autofree char *usb = sysfs_above(disk, "idVendor");

    return !channel && !usb;
}

char *setting_read_from_kernel(const char *disk, enum setting setting)
{
    g_autofree char *path = path_of(disk, setting);
    g_autofree char *text = sysfs_text(path, NULL);
    const char *chosen = text ? strchr(text, '[') : NULL;

    if (text && setting == SETTING_WRITE_CACHE)
        return g_strdup(g_str_has_prefix(text, "write back") ? "on" : "off");
    return chosen ? g_strndup(chosen + 1, strcspn(chosen + 1, "]")) : g_steal_pointer(&text);
}

char *setting_read(const char *disk, enum setting setting, GError **error)
{
    bool enabled = false;
    int problem = is_nvme_cache(disk, setting)   ? nvme_read_write_cache(disk, &enabled)
                  : is_scsi_cache(disk, setting) ? scsi_read_write_cache(disk, &enabled)
                                                 : ENOENT;
    char *value =
        problem ? setting_read_from_kernel(disk, setting) : g_strdup(enabled ? "on" : "off");

    if (!value)
        error_set(error, STATUS_REFUSED,
                  problem == EACCES ? "only root can reach %s's %s"
                                    : "%s has no %s that can be switched",
                  block_name(disk), setting_names[setting]);
    return value;
}

/* SCSI's four cache types also say whether the read cache is off, which must stay as it is. */
static const char *cache_type_for(const char *path, bool enabled)
{
    g_autofree char *now = sysfs_text(path, NULL);

    if (text_equal(now, "none") || text_equal(now, "write back, no read (daft)"))
        return enabled ? "write back, no read (daft)" : "none";
    return enabled ? "write back" : "write through";
}

/* Returns an errno. */
static int store(const char *disk, enum setting setting, const char *value, bool save)
{
    g_autofree char *path = path_of(disk, setting);
    bool enabled = text_equal(value, "on");

    if (is_nvme_cache(disk, setting))
        return nvme_set_write_cache(disk, enabled);
    if (is_scsi_cache(disk, setting) && !save)
        return scsi_switch_write_cache(disk, enabled);
    if (setting == SETTING_WRITE_CACHE)
        value = cache_type_for(path, enabled);
    return sysfs_store(path, NULL, value);
}

static bool refuse_value(const char *disk, enum setting setting, const char *value, int problem,
                         GError **error)
{
    g_autofree char *choices =
        setting == SETTING_SCHEDULER ? sysfs_text(disk, setting_files[setting]) : NULL;
    const char *hint = problem == EACCES || problem == EPERM ? "; it needs root" : "";

    if (problem == EACCES && geteuid() == 0)
        return refuse(error, "%s's driver keeps its %s fixed", block_name(disk),
                      setting_names[setting]);
    return refuse(error, "%s refuses %s=%s: %s%s%s%s", block_name(disk), setting_names[setting],
                  value, g_strerror(problem), hint, choices ? "; it offers " : "",
                  choices ? choices : "");
}

bool setting_foresee(const char *disk, enum setting setting, const char *value, GError **error)
{
    /* The kernel lists these only once a write has loaded their modules. */
    static const char *const loadable[] = {"mq-deadline", "kyber", "bfq", NULL};

    if (setting != SETTING_SCHEDULER || g_strv_contains(loadable, value))
        return true;

    g_autofree char *choices = sysfs_text(disk, setting_files[setting]);
    g_auto(GStrv) offered = g_strsplit_set(choices ? choices : "", " []", -1);

    return g_strv_contains((const char *const *)offered, value) ||
           refuse_value(disk, setting, value, EINVAL, error);
}

/* The kernel flushes only a cache that it knows of. A killed run may not have told it yet. */
static int tell_kernel(const char *disk, enum setting setting, const char *value)
{
    g_autofree char *believed = setting_read_from_kernel(disk, setting);

    return is_scsi_cache(disk, setting) && !text_equal(believed, value)
               ? sysfs_store(disk, "device/rescan", "1")
               : 0;
}

static bool change(const char *disk, enum setting setting, const char *value, bool save,
                   GError **error)
{
    g_autofree char *before = setting_read(disk, setting, error);

    if (!before)
        return false;

    bool in_force = text_equal(before, value);
    int problem = in_force ? 0 : store(disk, setting, value, save);

    if (problem)
        return refuse_value(disk, setting, value, problem, error);

    g_autofree char *after = in_force ? g_strdup(value) : setting_read(disk, setting, error);

    if (!after)
        return false;
    if ((problem = tell_kernel(disk, setting, after)))
        return refuse_value(disk, setting, value, problem, error);
    return text_equal(after, value) ||
           refuse(error, "%s took %s=%s but reads back %s", block_name(disk),
                  setting_names[setting], value, after);
}

bool setting_write(const char *disk, enum setting setting, const char *value, GError **error)
{
    return change(disk, setting, value, false, error);
}

bool setting_keep(const char *disk, enum setting setting, const char *value, GError **error)
{
    return change(disk, setting, value, true, error);
}

/* Kernel names change from boot to boot, so udev's name for the place is better. */
static char *udev_match(const char *disk)
{
    g_autofree char *volume = sysfs_text(disk, "dm/name");
    g_autofree char *number = sysfs_text(disk, "dev");
    g_autofree char *entry = g_strconcat("b", number, NULL);
    g_autofree char *known = sysfs_text("/run/udev/data", entry);
    const char *place = known ? strstr(known, UDEV_PLACE) : NULL;

    if (volume)
        return g_strdup_printf("ENV{DM_NAME}==\"%s\"", volume);
    if (!place)
        return g_strdup_printf("KERNEL==\"%s\"", block_name(disk));
    place += strlen(UDEV_PLACE);
    return g_strdup_printf("ENV{ID_PATH}==\"%.*s\"", (int)strcspn(place, "\n"), place);
}

/* The path nvme1c2n3 leads to nvme1n3. */
static char *namespace_of(const char *path)
{
    const char *name = block_name(path);

    return g_strdup_printf("/sys/block/%.*s%s", (int)strcspn(name, "c"), name, strrchr(name, 'n'));
}

char *setting_boot_rule(const char *disk, const char *const values[SETTING_COUNT])
{
    /* udev hears nothing of the paths to an NVMe namespace, so `set` must find them from that. */
    g_autofree char *above = nvme_is_path(disk) ? namespace_of(disk) : NULL;
    g_autofree char *match = udev_match(above ? above : disk);
    g_autofree char *path = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *program = text_shell_word(path ? path : "ioverdict");
    /* Volumes and loop devices get their contents in a later event than the one that adds them. */
    GString *rule =
        g_string_new(sysfs_has(disk, "device") ? "ACTION==\"add\"" : "ACTION==\"add|change\"");

    g_string_append_printf(rule, ", SUBSYSTEM==\"block\", ENV{DEVTYPE}==\"disk\", \\\n  %s", match);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (values[setting] && setting_files[setting] && !above)
            g_string_append_printf(rule, ", \\\n  ATTR{%s}=\"%s\"", setting_files[setting],
                                   values[setting]);
        else if (values[setting])
            g_string_append_printf(rule, ", \\\n  RUN+=\"%s set $devnode %s=%s\"", program,
                                   setting_names[setting], values[setting]);
    }
    return g_string_free(rule, false);
}
