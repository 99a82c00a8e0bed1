#include "os/claim.h"

#include "base/list.h"
#include "base/text.h"
#include "os/block.h"
#include "os/path.h"
#include "os/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/loop.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_LAYERS 16

/* Where some bytes finally live, after following partitions and loop devices down. */
struct footprint {
    char *base; /* a disk's folder, or a file's identity */
    double start;
    double end;
    GPtrArray *layers; /* the devices passed on the way, from the top */
};

typedef struct footprint footprint_t;

static void footprint_clear(struct footprint *footprint)
{
    g_free(footprint->base);
    g_ptr_array_unref(footprint->layers);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(footprint_t, footprint_clear)

static char *identity_of(const struct stat *status)
{
    if (S_ISBLK(status->st_mode))
        return block_device_of(status->st_rdev);
    return g_strdup_printf("file %ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

/* The path in /sys fails once that name is gone, or if it is another mount namespace's. */
static bool ask_loop(const char *device, struct stat *backing)
{
    struct loop_info64 info;
    int fd = block_open(device, O_RDONLY);
    bool answered = fd >= 0 && ioctl(fd, LOOP_GET_STATUS64, &info) == 0;

    if (fd >= 0)
        close(fd);
    if (answered)
        *backing = (struct stat){.st_dev = info.lo_device,
                                 .st_ino = info.lo_inode,
                                 .st_rdev = info.lo_rdevice,
                                 .st_mode = info.lo_rdevice ? S_IFBLK : S_IFREG};
    return answered;
}

/* What a partition or loop device lies on, and how far in; NULL for anything else. */
static char *layer_below(const char *device, double *offset)
{
    g_autofree char *backing = sysfs_text(device, "loop/backing_file");
    struct stat status;

    if (sysfs_has(device, "partition")) {
        *offset = 512 * sysfs_number(device, "start");
        return block_whole_disk(device);
    }
    *offset = or_zero(sysfs_number(device, "loop/offset"));
    if (!backing)
        return NULL;
    return ask_loop(device, &status) || stat(backing, &status) == 0
               ? identity_of(&status)
               : g_strconcat("file ", backing, NULL);
}

static bool is_device(const char *identity)
{
    return identity && identity[0] == '/';
}

static struct footprint footprint_of(const char *identity)
{
    double size = is_device(identity) ? 512 * sysfs_number(identity, "size") : INFINITY;
    struct footprint footprint = {g_strdup(identity), 0, size, LIST_OF(g_free)};

    while (is_device(footprint.base) && footprint.layers->len < MOST_LAYERS) {
        double offset;
        char *below = layer_below(footprint.base, &offset);

        g_ptr_array_add(footprint.layers, g_strdup(footprint.base));
        if (!below)
            break;
        g_free(footprint.base);
        footprint.base = below;
        footprint.start += offset;
        footprint.end += offset;
    }
    return footprint;
}

/* The kernel's own exclusion does not see through loop devices. */
static bool check_loops(const struct footprint *ours, GError **error)
{
    g_autoptr(GPtrArray) disks = sysfs_list("/sys", "block");

    FOR_EACH (const char, disk, disks) {
        if (!sysfs_has(disk, "loop/backing_file") ||
            g_ptr_array_find_with_equal_func(ours->layers, disk, g_str_equal, NULL))
            continue;

        g_auto(footprint_t) theirs = footprint_of(disk);
        g_autofree char *node = path_in_dev(disk);

        if (text_equal(theirs.base, ours->base) && theirs.start < ours->end &&
            ours->start < theirs.end)
            return refuse(error, "it is in use: the loop device %s covers the same bytes", node);
    }
    return true;
}

/* Nor does it see that two entries of a partition table overlap. */
static bool check_partitions(const char *partition, GError **error)
{
    g_autofree char *disk = block_whole_disk(partition);
    g_autofree char *pattern = g_strconcat(block_name(disk), "*", NULL);
    g_autoptr(GPtrArray) others = sysfs_match(disk, pattern);
    double start = sysfs_number(partition, "start");
    double end = start + sysfs_number(partition, "size");

    FOR_EACH (const char, other, others) {
        double other_start = sysfs_number(other, "start");

        if (!text_equal(other, partition) && other_start < end &&
            start < other_start + sysfs_number(other, "size"))
            return refuse(error, "it overlaps the partition %s", block_name(other));
    }
    return true;
}

static bool shares_bytes(const char *device, const char *other)
{
    g_autofree char *disk = block_whole_disk(device);
    g_autofree char *other_disk = block_whole_disk(other);

    return text_equal(device, other) || text_equal(device, other_disk) || text_equal(disk, other);
}

/* The link to an open file shows its access mode as its own permissions. */
static bool has_open(const char *process, const char *identity, mode_t access)
{
    g_autofree char *path = g_build_filename(process, "fd", NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *link = g_build_filename(path, name, NULL);
        g_autofree char *destination = g_file_read_link(link, NULL);
        struct stat status;

        /* Only devices are looked at: a stat of someone's file could hang on a dead server. */
        if (!destination || !g_str_has_prefix(destination, "/dev/") || lstat(link, &status) != 0 ||
            !(status.st_mode & access) || stat(link, &status) != 0 || !S_ISBLK(status.st_mode))
            continue;

        g_autofree char *device = identity_of(&status);

        if (device && shares_bytes(device, identity))
            return true;
    }
    return false;
}

/* A virtual machine or database may write to a device without claiming it. */
static bool check_users(const char *identity, mode_t access, GError **error)
{
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);

    for (const char *name; proc && (name = g_dir_read_name(proc));) {
        long pid = strtol(name, NULL, 10);
        g_autofree char *process = g_build_filename("/proc", name, NULL);

        if (pid > 0 && pid != getpid() && has_open(process, identity, access)) {
            g_autofree char *program = sysfs_text(process, "comm");

            return refuse(error, "it is in use: %s (process %ld) has it open for %s",
                          program ? program : "a program", pid,
                          access == S_IWUSR ? "writing" : "reading");
        }
    }
    return true;
}

/* The caller holds the top one. A partition's disk is left free, for its other partitions. */
static bool hold_layers(const struct footprint *ours, GArray *held, GError **error)
{
    for (guint i = 0; i < ours->layers->len; i++) {
        const char *layer = ours->layers->pdata[i];
        g_autofree char *node = path_in_dev(layer);

        if (i > 0 && sysfs_has(ours->layers->pdata[i - 1], "partition"))
            continue;
        if (i > 0) {
            int fd = block_open(layer, O_RDONLY | O_EXCL);

            if (fd < 0)
                return refuse(error, "it overlaps %s, which is %s", node,
                              errno == EBUSY ? "mounted or in use" : "not ours to open");
            g_array_append_val(held, fd);
        }
        if ((sysfs_has(layer, "partition") && !check_partitions(layer, error)) ||
            !check_users(layer, S_IWUSR, error))
            return false;
    }
    return true;
}

/* Programs use either kind of lock; QEMU takes the second on its images. */
static bool lock_file(int fd, GError **error)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};

    if ((flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
        (fcntl(fd, F_OFD_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES)))
        return refuse(error, "it is in use: another program holds a lock on it");
    return true;
}

bool claim_exclusively(int fd, GArray *held, GError **error)
{
    struct stat status;
    g_autofree char *identity = fstat(fd, &status) == 0 ? identity_of(&status) : NULL;

    if (!identity)
        return refuse(error, "cannot tell what else uses it, as /sys does not list it");

    g_auto(footprint_t) ours = footprint_of(identity);

    return check_loops(&ours, error) &&
           (is_device(identity) ? hold_layers(&ours, held, error) : lock_file(fd, error));
}

bool claim_check_readers(const char *device, GError **error)
{
    return check_users(device, S_IRUSR, error);
}

/* /proc/mounts and /proc/swaps both start each line with the device. */
static char *find_in_table(const char *table, const char *device, bool mounts)
{
    g_autofree char *text = sysfs_text("/proc", table);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, " ", 3);
        struct stat status;

        if (!g_str_has_prefix(*line, "/dev/") || !fields[1] || stat(fields[0], &status) != 0)
            continue;

        g_autofree char *other = identity_of(&status);
        g_autofree char *point = g_strcompress(fields[1]);

        if (is_device(other) && shares_bytes(device, other))
            return mounts ? g_strdup_printf("%s is mounted on %s", fields[0], point)
                          : g_strdup_printf("%s is in use as swap", fields[0]);
    }
    return NULL;
}

char *claim_find_user(const char *device)
{
    char *user = find_in_table("mounts", device, true);
    g_autoptr(GPtrArray) holders = sysfs_list(device, "holders");

    if (!user)
        user = find_in_table("swaps", device, false);
    if (!user && holders->len)
        user = g_strdup_printf("it is in use by %s", block_name(holders->pdata[0]));
    return user;
}

char *claim_describe_user(dev_t number)
{
    g_autofree char *device = block_device_of(number);
    char *user = device ? claim_find_user(device) : NULL;

    return user ? user : g_strdup("it, or a device that overlaps it, is in use");
}
