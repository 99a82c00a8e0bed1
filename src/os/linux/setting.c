#include "os/setting.h"

#include "base/text.h"
#include "base/units.h"
#include "os/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/nvme_ioctl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    NVME_SET_FEATURES = 0x09,
    NVME_GET_FEATURES = 0x0a,
    NVME_VOLATILE_WRITE_CACHE = 0x06,
};

const char *const setting_names[SETTING_COUNT] = {"write-cache", "queue-depth",    "scheduler",
                                                  "nr-requests", "max-sectors-kb", "read-ahead-kb"};

static const char *const setting_files[SETTING_COUNT] = {
    [SETTING_QUEUE_DEPTH] = "device/queue_depth",
    [SETTING_SCHEDULER] = "queue/scheduler",
    [SETTING_NR_REQUESTS] = "queue/nr_requests",
    [SETTING_MAX_SECTORS_KB] = "queue/max_sectors_kb",
    [SETTING_READ_AHEAD_KB] = "queue/read_ahead_kb",
};

bool setting_find(const char *name, enum setting *setting)
{
    for (*setting = 0; *setting < SETTING_COUNT; (*setting)++)
        if (text_equal(name, setting_names[*setting]))
            return true;
    return false;
}

bool setting_check_value(enum setting setting, const char *value, GError **error)
{
    unsigned number;

    if (setting == SETTING_WRITE_CACHE)
        return text_equal(value, "on") || text_equal(value, "off") ||
               refuse(error, "'%s' is neither on nor off", value);
    if (setting == SETTING_SCHEDULER)
        return g_regex_match_simple("^[a-z][a-z0-9_-]*$", value, 0, 0) ||
               refuse(error, "'%s' is not the name of a scheduler", value);
    return parse_count(value, setting != SETTING_READ_AHEAD_KB, G_MAXINT, &number, error);
}

static const char *name_of(const char *disk)
{
    return strrchr(disk, '/') + 1;
}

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
    return setting == SETTING_WRITE_CACHE && g_str_has_prefix(name_of(disk), "nvme");
}

static bool nvme_cache_feature(const char *disk, uint8_t opcode, bool *enabled)
{
    g_autofree char *node = g_strconcat("/dev/", name_of(disk), NULL);
    struct nvme_admin_cmd command = {
        .opcode = opcode, .cdw10 = NVME_VOLATILE_WRITE_CACHE, .cdw11 = *enabled};
    int fd = open(node, O_RDONLY | O_CLOEXEC);
    bool done = fd >= 0 && ioctl(fd, NVME_IOCTL_ADMIN_CMD, &command) == 0;

    if (fd >= 0)
        close(fd);
    *enabled = command.result & 1;
    return done;
}

char *setting_read(const char *disk, enum setting setting, GError **error)
{
    g_autofree char *path = path_of(disk, setting);
    g_autofree char *text = sysfs_text(path, NULL);
    const char *chosen = text ? strchr(text, '[') : NULL;
    bool enabled = false;

    if (is_nvme_cache(disk, setting) && nvme_cache_feature(disk, NVME_GET_FEATURES, &enabled))
        return g_strdup(enabled ? "on" : "off");
    if (!text) {
        error_set(error, STATUS_REFUSED, "%s has no %s that can be switched", name_of(disk),
                  setting_names[setting]);
        return NULL;
    }
    if (setting == SETTING_WRITE_CACHE)
        return g_strdup(g_str_has_prefix(text, "write back") ? "on" : "off");
    return chosen ? g_strndup(chosen + 1, strcspn(chosen + 1, "]")) : g_steal_pointer(&text);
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
static int store(const char *disk, enum setting setting, const char *value)
{
    g_autofree char *path = path_of(disk, setting);
    bool enabled = text_equal(value, "on");

    if (is_nvme_cache(disk, setting))
        return nvme_cache_feature(disk, NVME_SET_FEATURES, &enabled) ? 0 : EOPNOTSUPP;
    if (setting == SETTING_WRITE_CACHE)
        value = cache_type_for(path, enabled);

    int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    int problem = fd < 0 || write(fd, value, strlen(value)) < 0 ? errno : 0;

    if (fd >= 0)
        close(fd);
    return problem;
}

static bool refuse_value(const char *disk, enum setting setting, const char *value, int problem,
                         GError **error)
{
    g_autofree char *choices =
        setting == SETTING_SCHEDULER ? sysfs_text(disk, setting_files[setting]) : NULL;
    const char *hint = problem == EACCES || problem == EPERM ? "; it needs root" : "";

    return refuse(error, "%s refuses %s=%s: %s%s%s%s", name_of(disk), setting_names[setting], value,
                  g_strerror(problem), hint, choices ? "; it offers " : "", choices ? choices : "");
}

bool setting_write(const char *disk, enum setting setting, const char *value, GError **error)
{
    g_autofree char *before = setting_read(disk, setting, error);

    if (!before || text_equal(before, value))
        return before != NULL;

    int problem = store(disk, setting, value);

    if (problem)
        return refuse_value(disk, setting, value, problem, error);

    g_autofree char *after = setting_read(disk, setting, error);

    return after && (text_equal(after, value) ||
                     refuse(error, "%s took %s=%s but reads back %s", name_of(disk),
                            setting_names[setting], value, after));
}
