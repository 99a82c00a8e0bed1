#include "os/nvme.h"

#include "base/bytes.h"
#include "os/block.h"
#include "os/path.h"
#include "os/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/nvme_ioctl.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    GET_LOG_PAGE = 0x02,
    SET_FEATURES = 0x09,
    GET_FEATURES = 0x0a,
    FEATURE_WRITE_CACHE = 0x06,
    LOG_HEALTH = 0x02,
    LOG_BYTES = 512,
    HEALTH_KELVIN_AT = 1,
    ZERO_CELSIUS = 273,
};

static const struct {
    const char *key;
    unsigned at;
    unsigned bytes;
} health_fields[] = {
    {"health.critical_warning", 0, 1},  {"health.spare_percent", 3, 1},
    {"health.worn_percent", 5, 1},      {"health.media_errors", 160, 16},
    {"health.minutes_too_hot", 192, 4},
};

bool nvme_is_disk(const char *disk)
{
    return g_str_has_prefix(block_name(disk), "nvme");
}

bool nvme_is_path(const char *disk)
{
    return nvme_is_disk(disk) && sysfs_number(disk, "hidden") == 1;
}

/* Through the controller's node, since one path to a shared namespace has none of its own. */
static int administer(const char *disk, struct nvme_admin_cmd *command)
{
    g_autofree char *controller = g_path_get_dirname(disk);
    g_autofree char *node = path_in_dev(controller);
    int fd = sysfs_has(controller, "transport") ? open(node, O_RDONLY | O_CLOEXEC)
                                                : block_open(disk, O_RDONLY);
    int status = fd < 0 ? -1 : ioctl(fd, NVME_IOCTL_ADMIN_CMD, command);
    int problem = status < 0 ? errno : status ? EOPNOTSUPP : 0;

    if (fd >= 0)
        close(fd);
    return problem;
}

int nvme_read_write_cache(const char *disk, bool *enabled)
{
    struct nvme_admin_cmd command = {.opcode = GET_FEATURES, .cdw10 = FEATURE_WRITE_CACHE};
    int problem = administer(disk, &command);

    *enabled = command.result & 1;
    return problem;
}

int nvme_set_write_cache(const char *disk, bool enabled)
{
    return administer(disk, &(struct nvme_admin_cmd){.opcode = SET_FEATURES,
                                                     .cdw10 = FEATURE_WRITE_CACHE,
                                                     .cdw11 = enabled});
}

static void add_sensor_temperature(const char *disk, json_t *facts)
{
    g_autofree char *controller = g_path_get_dirname(disk);
    g_autoptr(GPtrArray) sensors = sysfs_match(controller, "hwmon*");

    if (sensors->len)
        facts_set_number(facts, "health.temperature_c",
                         round(sysfs_number(sensors->pdata[0], "temp1_input") / 1000));
}

void nvme_ask(const char *disk, json_t *facts)
{
    uint8_t log[LOG_BYTES] = {0};
    struct nvme_admin_cmd command = {
        .opcode = GET_LOG_PAGE,
        .nsid = UINT32_MAX,
        .addr = (uintptr_t)log,
        .data_len = sizeof log,
        /* Some drives answer with zeros if they are asked to retain their events. */
        .cdw10 = (LOG_BYTES / 4 - 1) << 16 | LOG_HEALTH,
    };
    bool enabled;

    if (nvme_read_write_cache(disk, &enabled) == 0)
        facts_set_flag(facts, "device.write_cache", enabled);
    if (administer(disk, &command) != 0) {
        add_sensor_temperature(disk, facts);
        return;
    }

    double kelvin = little_endian(log + HEALTH_KELVIN_AT, 2);

    facts_set_number(facts, "health.temperature_c", kelvin > 0 ? kelvin - ZERO_CELSIUS : NAN);
    for (size_t i = 0; i < G_N_ELEMENTS(health_fields); i++)
        facts_set_number(facts, health_fields[i].key,
                         little_endian(log + health_fields[i].at, health_fields[i].bytes));
}
