#include "os/block.h"

#include "base/list.h"
#include "base/text.h"
#include "os/filesystem.h"
#include "os/libata.h"
#include "os/path.h"
#include "os/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/btrfs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define SECTOR_BYTES 512 /* the kernel's unit, whatever the disk's */

enum {
    PCI_CLASS_IDE = 0x0101,
    IDE_PRIMARY_IS_NATIVE = 1 << 0,
    IDE_SECONDARY_IS_NATIVE = 1 << 2,
    IDE_PRIMARY_LINE = 14,
    IDE_SECONDARY_LINE = 15,
};

/* The fields of a device's `stat`, in order. */
static const struct {
    enum counter counter;
    double scale;
} stat_fields[] = {
    {COUNTER_DEVICE_READS, 1},
    {COUNTER_DEVICE_READS_MERGED, 1},
    {COUNTER_DEVICE_BYTES_READ, SECTOR_BYTES},
    {COUNTER_DEVICE_READ_NS, 1e6},
    {COUNTER_DEVICE_WRITES, 1},
    {COUNTER_DEVICE_WRITES_MERGED, 1},
    {COUNTER_DEVICE_BYTES_WRITTEN, SECTOR_BYTES},
    {COUNTER_DEVICE_WRITE_NS, 1e6},
    {COUNTER_NONE, 0},
    {COUNTER_DEVICE_BUSY_NS, 1e6},
    {COUNTER_DEVICE_QUEUE_NS, 1e6},
    {COUNTER_DEVICE_DISCARDS, 1},
    {COUNTER_NONE, 0},
    {COUNTER_DEVICE_BYTES_DISCARDED, SECTOR_BYTES},
    {COUNTER_NONE, 0},
    {COUNTER_DEVICE_FLUSHES, 1},
    {COUNTER_DEVICE_FLUSH_NS, 1e6},
};

bool block_is_device(const struct stat *status)
{
    return S_ISBLK(status->st_mode);
}

char *block_device_of(dev_t number)
{
    g_autofree char *link = g_strdup_printf("/sys/dev/block/%u:%u", major(number), minor(number));

    return realpath(link, NULL);
}

char *block_device_at(int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 && S_ISBLK(status.st_mode) ? block_device_of(status.st_rdev)
                                                              : NULL;
}

char *block_whole_disk(const char *device)
{
    return sysfs_has(device, "partition") ? g_path_get_dirname(device) : g_strdup(device);
}

const char *block_name(const char *device)
{
    return strrchr(device, '/') + 1;
}

int block_open(const char *device, int flags)
{
    g_autofree char *node = path_in_dev(device);
    int fd = open(node, flags | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return -1;

    g_autofree char *opened = block_device_at(fd);

    if (text_equal(opened, device))
        return fd;
    close(fd);
    errno = ENODEV;
    return -1;
}

static void add_interrupt_line(GArray *lines, double number)
{
    unsigned line = number > 0 ? (unsigned)number : 0;

    if (line)
        g_array_append_val(lines, line);
}

/* A PCI IDE channel in compatibility mode keeps the PC's fixed line, which /sys does not show. */
static double legacy_ide_line(const char *controller, const char *disk)
{
    g_autofree char *class_text = sysfs_text(controller, "class");
    unsigned long class = class_text ? strtoul(class_text, NULL, 16) : 0;
    double channel = class >> 8 == PCI_CLASS_IDE ? libata_channel_number(disk) : NAN;

    if (channel == 1 && !(class & IDE_PRIMARY_IS_NATIVE))
        return IDE_PRIMARY_LINE;
    return channel == 2 && !(class & IDE_SECONDARY_IS_NATIVE) ? IDE_SECONDARY_LINE : NAN;
}

/* The nearest ancestor that has interrupts is the controller. */
void block_add_interrupt_lines(GArray *lines, const char *disk)
{
    g_autofree char *controller = sysfs_above(disk, "irq");

    if (!controller)
        return;

    g_autoptr(GPtrArray) vectors = sysfs_list(controller, "msi_irqs");
    double legacy = legacy_ide_line(controller, disk);

    FOR_EACH (const char, vector, vectors)
        add_interrupt_line(lines, sysfs_field(vector, "msi_irqs/"));
    if (vectors->len == 0)
        add_interrupt_line(lines, is_known(legacy) ? legacy : sysfs_number(controller, "irq"));
}

/* An NVMe namespace that may have several paths counts its requests on those. */
static void add_nvme_paths(GPtrArray *paths, const char *disk)
{
    g_autofree char *subsystem = g_path_get_dirname(disk);
    g_autofree char *pattern = g_strconcat("nvme*c*", strrchr(disk, 'n'), NULL);
    g_autoptr(GPtrArray) controllers = sysfs_match(subsystem, "nvme*");

    FOR_EACH (const char, controller, controllers)
        g_ptr_array_extend_and_steal(paths, sysfs_match(controller, pattern));
}

GPtrArray *block_below(const char *device)
{
    g_autofree char *disk = block_whole_disk(device);
    GPtrArray *below = sysfs_list(disk, "slaves");

    if (below->len == 0 && strstr(disk, "/nvme-subsystem/"))
        add_nvme_paths(below, disk);
    return below;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_STACK. */
static void add_leaves(struct block_stack *stack, const char *device, int depth)
{
    g_autofree char *disk = block_whole_disk(device);
    g_autoptr(GPtrArray) below = block_below(device);

    FOR_EACH (const char, lower, below)
        if (depth < DEEPEST_STACK)
            add_leaves(stack, lower, depth + 1);
    if (below->len == 0) {
        text_add_once(stack->leaves, device);
        block_add_interrupt_lines(stack->interrupt_lines, disk);
    }
}

void block_stack_add(struct block_stack *stack, const char *device)
{
    text_add_once(stack->tops, device);
    add_leaves(stack, device, 0);
}

/* btrfs gives its files a made-up device number, and lists its real devices by its UUID. */
static void add_btrfs_devices(struct block_stack *stack, int fd)
{
    struct btrfs_ioctl_fs_info_args info = {0};
    g_autoptr(GString) folder = g_string_new("/sys/fs/btrfs/");

    if (ioctl(fd, BTRFS_IOC_FS_INFO, &info) != 0)
        return;
    for (int i = 0; i < BTRFS_FSID_SIZE; i++)
        g_string_append_printf(folder, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x",
                               info.fsid[i]);

    g_autoptr(GPtrArray) devices = sysfs_list(folder->str, "devices");

    FOR_EACH (const char, device, devices)
        block_stack_add(stack, device);
}

static void add_devices_of(struct block_stack *stack, int fd, const struct mount *mount)
{
    struct stat status;

    if (fstat(fd, &status) != 0)
        return;

    g_autofree char *device =
        block_device_of(S_ISBLK(status.st_mode) ? status.st_rdev : status.st_dev);

    if (device)
        block_stack_add(stack, device);
    else if (text_equal(mount->type, "btrfs"))
        add_btrfs_devices(stack, fd);
}

int block_open_to_look(const char *path, bool is_device)
{
    /* btrfs names its devices only to a descriptor that is really open. */
    int fd = is_device ? -1 : open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

    return fd >= 0 ? fd : open(path, O_PATH | O_CLOEXEC);
}

struct block_stack *block_stack_of(int fd)
{
    struct block_stack *stack = block_stack_new();
    g_auto(mount_t) mount = mount_of(fd);
    struct stat status;

    if (fstat(fd, &status) == 0)
        stack->number = S_ISBLK(status.st_mode) ? status.st_rdev : status.st_dev;
    add_devices_of(stack, fd, &mount);
    if (stack->tops->len == 0 && mount.upper_directory) {
        int upper = open(mount.upper_directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        g_auto(mount_t) upper_mount = mount_of(upper);

        add_devices_of(stack, upper, &upper_mount);
        close(upper);
    }
    return stack;
}

static struct counters read_stat(const char *device)
{
    struct counters counters = counters_unknown();
    g_autofree char *text = sysfs_text(device, "stat");
    char *at = text;

    for (size_t i = 0; at && *at && i < G_N_ELEMENTS(stat_fields); i++) {
        double value = (double)strtoull(at, &at, 10);

        if (stat_fields[i].counter)
            counters.of[stat_fields[i].counter] = value * stat_fields[i].scale;
    }
    return counters;
}

static bool keeps_counters(const char *disk)
{
    return sysfs_number(disk, "queue/iostats") != 0;
}

static void read_tally(const struct block_tally *tally, struct counters *counters)
{
    counters_add(counters, COUNTER_DEVICE_READS, (double)tally->reads);
    counters_add(counters, COUNTER_DEVICE_BYTES_READ, (double)tally->bytes_read);
    counters_add(counters, COUNTER_DEVICE_WRITES, (double)tally->writes);
    counters_add(counters, COUNTER_DEVICE_BYTES_WRITTEN, (double)tally->bytes_written);
    counters_add(counters, COUNTER_DEVICE_FLUSHES, (double)tally->flushes);
}

static double bytes_moved(const struct counters *counters)
{
    return counters->of[COUNTER_DEVICE_BYTES_READ] + counters->of[COUNTER_DEVICE_BYTES_WRITTEN];
}

void block_read_counters(const struct block_stack *stack, struct counters *counters)
{
    g_autoptr(GPtrArray) flushed = LIST_OF(g_free);
    struct counters sum = counters_unknown();

    if (stack->tally) {
        read_tally(stack->tally, counters);
        return;
    }
    FOR_EACH (const char, leaf, stack->leaves) {
        g_autofree char *disk = block_whole_disk(leaf);
        struct counters own = read_stat(leaf);

        if (!keeps_counters(disk))
            return;
        /* Flushes are counted for the whole disk only, and so for one of its partitions. */
        if (!text_equal(disk, leaf) &&
            !g_ptr_array_find_with_equal_func(flushed, disk, g_str_equal, NULL)) {
            struct counters whole = read_stat(disk);

            g_ptr_array_add(flushed, g_strdup(disk));
            own.of[COUNTER_DEVICE_FLUSHES] = whole.of[COUNTER_DEVICE_FLUSHES];
            own.of[COUNTER_DEVICE_FLUSH_NS] = whole.of[COUNTER_DEVICE_FLUSH_NS];
            if (stack->leaves->len == 1)
                own.of[COUNTER_OTHER_PARTITIONS_BYTES] = bytes_moved(&whole) - bytes_moved(&own);
        }
        counters_merge(&sum, &own);
    }
    counters_merge(counters, &sum);
}

double block_in_flight(const struct block_stack *stack)
{
    double sum = stack->leaves->len ? 0 : NAN;

    if (stack->tally && stack->tally->in_flight)
        return *stack->tally->in_flight;
    /* The SCSI layer's count takes in the commands that were passed through. */
    if (stack->tally)
        return sysfs_number(stack->leaves->pdata[0], "device/device_busy");
    FOR_EACH (const char, leaf, stack->leaves) {
        g_autofree char *text = sysfs_text(leaf, "inflight");
        char *at = text;

        if (!text)
            return NAN;
        sum += (double)strtoull(at, &at, 10);
        sum += (double)strtoull(at, &at, 10);
    }
    return sum;
}
