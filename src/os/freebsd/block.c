/* Disks are character devices here, and only whole ones are counted: those are the leaves. */
#include "os/block.h"

#include "base/list.h"
#include "base/text.h"
#include "os/freebsd/disk.h"
#include "os/freebsd/geom.h"
#include "os/freebsd/interrupts.h"
#include "os/freebsd/sysctl.h"

#include <sys/param.h>

#include <stdlib.h>
#include <string.h>
#include <sys/devicestat.h>
#include <sys/mount.h>

static const struct {
    devstat_trans_flags kind;
    enum counter requests;
    enum counter bytes;
    enum counter ns;
} kinds[] = {
    {DEVSTAT_READ, COUNTER_DEVICE_READS, COUNTER_DEVICE_BYTES_READ, COUNTER_DEVICE_READ_NS},
    {DEVSTAT_WRITE, COUNTER_DEVICE_WRITES, COUNTER_DEVICE_BYTES_WRITTEN, COUNTER_DEVICE_WRITE_NS},
    {DEVSTAT_FREE, COUNTER_DEVICE_DISCARDS, COUNTER_DEVICE_BYTES_DISCARDED, COUNTER_NONE},
};

char *block_device_of(dev_t number)
{
    char name[SPECNAMELEN + 1];
    g_autofree char *node =
        g_strconcat("/dev/", devname_r(number, S_IFCHR, name, sizeof name), NULL);
    g_autoptr(GPtrArray) providers = disk_providers();

    return geom_find(providers, node, NULL) ? g_steal_pointer(&node) : NULL;
}

/* By its name, as opening a tape or a terminal to ask would do something to it. */
bool block_is_device(const struct stat *status)
{
    g_autofree char *node = S_ISCHR(status->st_mode) ? block_device_of(status->st_rdev) : NULL;

    return node != NULL;
}

char *block_whole_disk(const char *device)
{
    return g_strdup(device);
}

void block_add_interrupt_lines(GArray *lines, const char *disk)
{
    g_autoptr(GPtrArray) drivers = disk_drivers(disk);

    FOR_EACH (const char, driver, drivers)
        if (interrupts_add_lines(lines, driver))
            return;
}

void block_stack_add(struct block_stack *stack, const char *device)
{
    g_autoptr(GPtrArray) providers = disk_providers();

    text_add_once(stack->tops, device);
    FOR_EACH (const struct provider, provider, providers) {
        if (!text_equal(provider->node, device))
            continue;
        text_add_once(stack->leaves, geom_disk_of(provider)->node);
        block_add_interrupt_lines(stack->interrupt_lines, geom_disk_of(provider)->node);
    }
}

/* The device itself, or the one that its file system was mounted from. ZFS names a pool instead. */
static bool find_device(int fd, struct stat *status)
{
    struct statfs about;

    if (fstat(fd, status) != 0)
        return false;
    return S_ISCHR(status->st_mode) ||
           (fstatfs(fd, &about) == 0 && g_str_has_prefix(about.f_mntfromname, "/dev/") &&
            stat(about.f_mntfromname, status) == 0 && S_ISCHR(status->st_mode));
}

struct block_stack *block_stack_of(int fd)
{
    struct block_stack *stack = block_stack_new();
    struct stat status;
    g_autofree char *device = find_device(fd, &status) ? block_device_of(status.st_rdev) : NULL;

    if (device) {
        stack->number = status.st_rdev;
        block_stack_add(stack, device);
    }
    return stack;
}

static double bintime_ns(struct bintime time)
{
    return round(1e9 * ((double)time.sec + (double)time.frac * 0x1p-64));
}

static void add_record(const struct devstat *record, struct counters *sum)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        double ns = bintime_ns(record->duration[kinds[i].kind]);

        counters_add(sum, kinds[i].requests, (double)record->operations[kinds[i].kind]);
        counters_add(sum, kinds[i].bytes, (double)record->bytes[kinds[i].kind]);
        counters_add(sum, COUNTER_DEVICE_QUEUE_NS, ns);
        if (kinds[i].ns)
            counters_add(sum, kinds[i].ns, ns);
    }
    counters_add(sum, COUNTER_DEVICE_BUSY_NS, bintime_ns(record->busy_time));
}

/* The table is a generation number, then a record for each disk. */
void block_read_counters(const struct block_stack *stack, struct counters *counters)
{
    struct counters sum = counters_unknown();
    size_t bytes = 0;
    guint found = 0;
    int version;

    if (!sysctl_read("kern.devstat.version", &version, sizeof version) ||
        version != DEVSTAT_VERSION)
        return;

    g_autofree char *table = sysctl_fetch("kern.devstat.all", &bytes);
    struct devstat record;

    for (size_t at = sizeof(long); at + sizeof record <= bytes; at += sizeof record) {
        memcpy(&record, table + at, sizeof record);

        g_autofree char *node = g_strdup_printf("/dev/%.*s%d", DEVSTAT_NAME_LEN, record.device_name,
                                                record.unit_number);

        if (g_ptr_array_find_with_equal_func(stack->leaves, node, g_str_equal, NULL)) {
            add_record(&record, &sum);
            found++;
        }
    }
    if (found == stack->leaves->len)
        counters_merge(counters, &sum);
}

/* The count that there is takes in what still waits in the driver's queue. */
double block_in_flight(const struct block_stack *stack)
{
    (void)stack;
    return NAN;
}
