#include "os/block.h"

#include "base/list.h"
#include "base/text.h"
#include "os/filesystem.h"
#include "os/sysfs.h"

#include <fcntl.h>
#include <linux/btrfs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define SECTOR_BYTES 512 /* the kernel's unit, whatever the disk's */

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

struct block_stack *block_stack_new(void)
{
    struct block_stack *stack = g_new(struct block_stack, 1);

    stack->tops = LIST_OF(g_free);
    stack->leaves = LIST_OF(g_free);
    stack->interrupt_lines = g_array_new(false, false, sizeof(unsigned));
    return stack;
}

void block_stack_free(struct block_stack *stack)
{
    g_ptr_array_unref(stack->tops);
    g_ptr_array_unref(stack->leaves);
    g_array_unref(stack->interrupt_lines);
    g_free(stack);
}

char *block_device_of(dev_t number)
{
    g_autofree char *link = g_strdup_printf("/sys/dev/block/%u:%u", major(number), minor(number));

    return realpath(link, NULL);
}

char *block_whole_disk(const char *device)
{
    return sysfs_has(device, "partition") ? g_path_get_dirname(device) : g_strdup(device);
}

static void add_interrupt_line(GArray *lines, double number)
{
    unsigned line = number > 0 ? (unsigned)number : 0;

    if (line)
        g_array_append_val(lines, line);
}

/* The nearest ancestor that has interrupts is the controller. */
static void add_interrupt_lines(GArray *lines, const char *device)
{
    g_autofree char *folder = g_strdup(device);

    for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0') {
        if (!sysfs_has(folder, "irq"))
            continue;

        g_autoptr(GPtrArray) vectors = sysfs_list(folder, "msi_irqs");

        FOR_EACH (const char, vector, vectors)
            add_interrupt_line(lines, sysfs_field(vector, "msi_irqs/"));
        if (vectors->len == 0)
            add_interrupt_line(lines, sysfs_number(folder, "irq"));
        return;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the kernel stacks devices. */
static void add_leaves(struct block_stack *stack, const char *device)
{
    g_autofree char *disk = block_whole_disk(device);
    g_autoptr(GPtrArray) below = sysfs_list(disk, "slaves");

    /* An NVMe namespace with several paths counts its requests on those. */
    if (below->len == 0) {
        g_ptr_array_unref(below);
        below = sysfs_list(disk, "multipath");
    }
    FOR_EACH (const char, lower, below)
        add_leaves(stack, lower);
    if (below->len == 0) {
        text_add_once(stack->leaves, device);
        add_interrupt_lines(stack->interrupt_lines, disk);
    }
}

void block_stack_add(struct block_stack *stack, const char *device)
{
    text_add_once(stack->tops, device);
    add_leaves(stack, device);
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

struct block_stack *block_stack_of(int fd)
{
    struct block_stack *stack = block_stack_new();
    g_auto(mount_t) mount = mount_of(fd);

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

void block_read_counters(const struct block_stack *stack, struct counters *counters)
{
    struct counters sum = counters_unknown();

    FOR_EACH (const char, leaf, stack->leaves) {
        g_autofree char *disk = block_whole_disk(leaf);
        struct counters own = read_stat(leaf);

        if (!keeps_counters(disk))
            return;
        /* Flushes are counted for the whole disk only. */
        if (!text_equal(disk, leaf)) {
            struct counters whole = read_stat(disk);

            own.of[COUNTER_DEVICE_FLUSHES] = whole.of[COUNTER_DEVICE_FLUSHES];
            own.of[COUNTER_DEVICE_FLUSH_NS] = whole.of[COUNTER_DEVICE_FLUSH_NS];
        }
        counters_merge(&sum, &own);
    }
    counters_merge(counters, &sum);
}

double block_in_flight(const struct block_stack *stack)
{
    double sum = stack->leaves->len ? 0 : NAN;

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
