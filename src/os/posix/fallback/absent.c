/* What only Linux has. A question finds nothing, and an action is refused. */
#include "base/list.h"
#include "os/cgroup.h"
#include "os/cpu.h"
#include "os/disk.h"
#include "os/kernel_log.h"
#include "os/libata.h"
#include "os/nvme.h"
#include "os/platform.h"
#include "os/sampler.h"
#include "os/scsi.h"
#include "os/setting.h"
#include "os/thread.h"

#include <errno.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

void cgroup_add_io_limits(const struct block_stack *stack, json_t *facts)
{
}

char *disk_find(const char *root, const char *name)
{
    return NULL;
}

int kernel_log_open(void)
{
    return -1;
}

void kernel_log_read_trouble(int log, const struct block_stack *stack, json_t *messages)
{
}

char *libata_channel(const char *disk)
{
    return NULL;
}

GPtrArray *libata_channel_disks(const char *channel)
{
    return LIST_OF(g_free);
}

bool libata_identify(const char *disk, uint8_t sector[IDENTIFY_BYTES])
{
    return false;
}

void libata_add_facts(const char *disk, json_t *facts)
{
}

void libata_add_logged_facts(const char *disk, json_t *facts)
{
}

char *libata_mode_parameter(const char *disk, const char *mode)
{
    return NULL;
}

bool libata_reset(const char *channel, GError **error)
{
    return platform_require_linux("resetting a channel", error);
}

bool libata_detach(const char *disk, GError **error)
{
    return platform_require_linux("detaching a disk", error);
}

bool nvme_is_disk(const char *disk)
{
    return false;
}

bool nvme_is_path(const char *disk)
{
    return false;
}

void nvme_ask(const char *disk, json_t *facts)
{
}

struct sampler *sampler_open(GError **error)
{
    platform_require_linux("sampling the kernel", error);
    return NULL;
}

void sampler_close(struct sampler *sampler)
{
}

bool sampler_counts_cycles(const struct sampler *sampler)
{
    return false;
}

void sampler_enable(struct sampler *sampler, bool enabled)
{
}

void sampler_drain(struct sampler *sampler, void (*take)(void *context, const struct sample *),
                   void *context)
{
}

void interrupts_add_by_source(json_t *sources, double sign)
{
}

enum task_kind cpu_watch_kind_of(const struct cpu_watch *watch, pid_t pid)
{
    return TASK_NEW;
}

enum scsi_outcome scsi_send(int fd, struct scsi_command *command)
{
    errno = EOPNOTSUPP;
    return SCSI_NOT_SENT;
}

bool scsi_reach_of(int fd, struct scsi_reach *reach)
{
    return false;
}

double scsi_temperature_c(int fd)
{
    return NAN;
}

char *setting_read(const char *disk, enum setting setting, GError **error)
{
    platform_require_linux(setting_names[setting], error);
    return NULL;
}

bool setting_write(const char *disk, enum setting setting, const char *value, GError **error)
{
    return platform_require_linux(setting_names[setting], error);
}

bool setting_foresee(const char *disk, enum setting setting, const char *value, GError **error)
{
    return setting_write(disk, setting, value, error);
}

bool setting_keep(const char *disk, enum setting setting, const char *value, GError **error)
{
    return setting_write(disk, setting, value, error);
}

char *setting_boot_rule(const char *disk, const char *const values[SETTING_COUNT])
{
    return NULL;
}

bool thread_pin(const char *cpus, GError **error)
{
    return refuse(error, "cannot keep to CPUs %s: that needs Linux", cpus);
}

void thread_unpin(void)
{
}
