#include "os/handover.h"

#include "base/list.h"
#include "base/text.h"
#include "os/block.h"
#include "os/clock.h"
#include "os/libata.h"
#include "os/linux/vfio.h"
#include "os/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define KERNEL_DRIVER "ahci"
#define OUR_DRIVER "vfio-pci"
#define DRIVERS "/sys/bus/pci/drivers/"
#define SCSI_BUS "/sys/bus/scsi"
#define PCI_BRIDGE_CLASS "0x0604"
#define CAPABILITY_NCQ (1UL << 30)
#define POLL_NS (10 * MILLISECOND)
#define RELEASE_NS (10 * SECOND)

#ifdef __x86_64__
#define IS_X86_64 true
#else
#define IS_X86_64 false
#endif

static bool is_bound_to(const char *controller, const char *driver)
{
    g_autofree char *bound = sysfs_link_name(controller, "driver");

    return text_equal(bound, driver);
}

/* The IOMMU cannot tell the devices of a group apart. A bridge moves no data of its own. */
static bool check_group(const char *controller, GError **error)
{
    g_autoptr(GPtrArray) members = sysfs_list(controller, "iommu_group/devices");
    g_autoptr(GPtrArray) others = g_ptr_array_new();

    if (members->len == 0)
        return refuse(error, "no IOMMU guards its controller; turn VT-d or AMD-Vi on in the "
                             "firmware, and for Intel boot with intel_iommu=on");
    FOR_EACH (const char, member, members) {
        g_autofree char *class = sysfs_text(member, "class");

        if (!text_equal(member, controller) &&
            !(class && g_str_has_prefix(class, PCI_BRIDGE_CLASS)))
            g_ptr_array_add(others, (char *)block_name(member));
    }

    g_autofree char *list = text_join(others, "and");

    return others->len == 0 || refuse(error, "its controller %s shares its IOMMU group with %s",
                                      block_name(controller), list);
}

static bool check_controller(const char *controller, GError **error)
{
    g_autoptr(GPtrArray) channels = sysfs_match(controller, "ata*");

    if (!IS_X86_64)
        return refuse(error, "the driver is written for x86-64 only");
    FOR_EACH (const char, channel, channels) {
        g_autoptr(GPtrArray) branches = sysfs_match(channel, "link*.*");

        if (branches->len)
            return refuse(error, "its controller has a port multiplier on %s", block_name(channel));
    }
    return check_group(controller, error);
}

char *handover_controller(const char *device, GError **error)
{
    g_autofree char *channel = libata_channel(device);
    g_autofree char *controller = channel ? g_path_get_dirname(channel) : NULL;

    if (!controller || !is_bound_to(controller, KERNEL_DRIVER) ||
        !sysfs_has(controller, "config")) {
        error_set(error, STATUS_REFUSED, "it is not a SATA disk on an AHCI controller");
        return NULL;
    }
    return check_controller(controller, error) ? g_steal_pointer(&controller) : NULL;
}

unsigned handover_port(const char *device)
{
    return (unsigned)fmax(libata_channel_number(device) - 1, 0);
}

bool handover_has_ncq(const char *device)
{
    g_autofree char *host = sysfs_above(device, "scsi_host");
    g_autoptr(GPtrArray) inner = host ? sysfs_list(host, "scsi_host") : NULL;
    g_autofree char *text =
        inner && inner->len ? sysfs_text(inner->pdata[0], "ahci_host_caps") : NULL;

    return text && strtoul(text, NULL, 16) & CAPABILITY_NCQ;
}

static GPtrArray *list_on(const char *controller, const char *directory, const char *name)
{
    GPtrArray *found = sysfs_list(directory, name);
    g_autofree char *prefix = g_strconcat(controller, "/", NULL);

    for (guint i = found->len; i-- > 0;)
        if (!g_str_has_prefix(found->pdata[i], prefix))
            g_ptr_array_remove_index(found, i);
    return found;
}

/* sdz comes before sdaa. */
static int by_name(const void *a, const void *b)
{
    const char *left = block_name(*(char *const *)a);
    const char *right = block_name(*(char *const *)b);
    int longer = (int)strlen(left) - (int)strlen(right);

    return longer ? longer : strcmp(left, right);
}

GPtrArray *handover_devices(const char *controller)
{
    GPtrArray *devices = list_on(controller, "/sys/class", "block");

    g_ptr_array_sort(devices, by_name);
    return devices;
}

/* A unit is the SCSI device that a disk's name is given to. */
static char *berth_of_unit(const char *unit)
{
    g_autofree char *name = sysfs_text(unit, "wwid");
    g_autofree char *digest =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, name ? name : "", -1);

    return g_strdup_printf("port %u, disk %.16s", handover_port(unit), digest);
}

char *handover_berth(const char *device)
{
    g_autofree char *unit = sysfs_above(device, "scsi_level");
    g_autofree char *berth = unit ? berth_of_unit(unit) : NULL;

    if (!berth || !sysfs_has(device, "partition"))
        return g_steal_pointer(&berth);
    return g_strdup_printf("%s, %.0f sectors from %.0f", berth, sysfs_number(device, "size"),
                           sysfs_number(device, "start"));
}

char *handover_find(const char *controller, const char *berth)
{
    g_autoptr(GPtrArray) devices = handover_devices(controller);

    FOR_EACH (const char, device, devices) {
        g_autofree char *own = handover_berth(device);

        if (text_equal(own, berth))
            return g_strdup(device);
    }
    return NULL;
}

bool handover_is_read_only(const char *device)
{
    return sysfs_number(device, "ro") == 1;
}

/* A new device is writable, whatever the old one was. */
static bool receive(const char *device, int fd, bool read_only, GError **error)
{
    if (read_only && ioctl(fd, BLKROSET, &(int){1}) != 0)
        return fail(error, "cannot make %s read-only again: %s", block_name(device),
                    g_strerror(errno));
    return !sysfs_has(device, "device/scsi_disk") || fsync(fd) == 0 ||
           fail(error, "cannot flush the cache of %s: %s", block_name(device), g_strerror(errno));
}

char *handover_await(const char *controller, const char *berth, bool read_only,
                     uint64_t deadline_ns, GError **error)
{
    for (;; clock_sleep_ns(POLL_NS)) {
        g_autofree char *device = handover_find(controller, berth);
        int fd = device ? block_open(device, O_RDONLY) : -1;

        if (fd >= 0) {
            bool received = receive(device, fd, read_only, error);

            close(fd);
            return received ? g_steal_pointer(&device) : NULL;
        }
        if (clock_now_ns() >= deadline_ns)
            break;
    }
    error_set(error, STATUS_FAILED,
              "the kernel did not find again what was on %.*s of %s; 'dmesg' may say why",
              (int)strcspn(berth, ","), berth, block_name(controller));
    return NULL;
}

static bool load_vfio(GError **error)
{
    const char *words[] = {"/sbin/modprobe", "-qa", OUR_DRIVER, "vfio_iommu_type1", NULL};

    if (!sysfs_has(DRIVERS, OUR_DRIVER) || !sysfs_has("/sys/module", "vfio_iommu_type1"))
        g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL, NULL,
                     NULL, NULL);
    return sysfs_has(DRIVERS, OUR_DRIVER) ||
           refuse(error, "this kernel has no " OUR_DRIVER ", or cannot load it");
}

/* `override` lets a driver have a device that it does not list; an empty line lifts it. */
static bool rebind(const char *controller, const char *driver, const char *override, GError **error)
{
    g_autofree char *folder = g_strconcat(DRIVERS, driver, NULL);
    int problem = sysfs_store(controller, "driver_override", override);

    if (!problem && !is_bound_to(controller, driver) && sysfs_has(controller, "driver"))
        problem = sysfs_store(controller, "driver/unbind", block_name(controller));
    if (!problem && !is_bound_to(controller, driver))
        problem = sysfs_store(folder, "bind", block_name(controller));
    return !problem || fail(error, "cannot give the controller %s to the driver %s: %s",
                            block_name(controller), driver, g_strerror(problem));
}

bool handover_take(const char *controller, GError **error)
{
    return load_vfio(error) && rebind(controller, OUR_DRIVER, OUR_DRIVER, error);
}

/* Unbinding would wait for ever while someone has it open, as a killed run has for a moment. */
static bool await_release(const char *controller, GError **error)
{
    uint64_t deadline_ns = clock_now_ns() + RELEASE_NS;
    int group;

    while ((group = vfio_open_group(controller)) < 0 && errno == EBUSY) {
        if (clock_now_ns() > deadline_ns)
            return fail(error, "cannot give the controller %s back: a program has it open",
                        block_name(controller));
        clock_sleep_ns(POLL_NS);
    }
    if (group >= 0)
        close(group);
    return true;
}

static bool name_disk(const char *controller, const char *berth)
{
    g_autoptr(GPtrArray) units = list_on(controller, SCSI_BUS, "devices");

    FOR_EACH (const char, unit, units) {
        g_autofree char *own = sysfs_has(unit, "scsi_level") ? berth_of_unit(unit) : NULL;

        if (text_equal(own, berth))
            return sysfs_store(SCSI_BUS, "drivers_probe", block_name(unit)) == 0;
    }
    return false;
}

bool handover_names_by_itself(void)
{
    return sysfs_number(SCSI_BUS, "drivers_autoprobe") > 0;
}

/* A unit elsewhere that was there before, and has no driver, is meant to have none. */
static bool resume_naming(const char *controller, GPtrArray *earlier, GError **error)
{
    int problem = sysfs_store(SCSI_BUS, "drivers_autoprobe", "1");
    g_autoptr(GPtrArray) units = sysfs_list(SCSI_BUS, "devices");
    g_autoptr(GPtrArray) ours = list_on(controller, SCSI_BUS, "devices");

    FOR_EACH (const char, unit, units)
        if (sysfs_has(unit, "scsi_level") && !sysfs_has(unit, "driver") &&
            (g_ptr_array_find_with_equal_func(ours, unit, g_str_equal, NULL) ||
             !g_ptr_array_find_with_equal_func(earlier, unit, g_str_equal, NULL)))
            sysfs_store(SCSI_BUS, "drivers_probe", block_name(unit));
    return !problem || fail(error, "cannot turn " SCSI_BUS "/drivers_autoprobe on again: %s",
                            g_strerror(problem));
}

/*
 * Each disk gets the first free name, and several would race for it. Naming is resumed whatever
 * else fails, since an earlier try may have been killed while it was paused.
 */
bool handover_give_back(const char *controller, const GPtrArray *berths, bool names_by_itself,
                        uint64_t deadline_ns, bool *was_ours, GError **error)
{
    bool pauses = names_by_itself && berths->len > 1;
    bool present = sysfs_has(controller, "config");

    *was_ours = present && !is_bound_to(controller, KERNEL_DRIVER);

    bool released = !*was_ours || await_release(controller, error);
    g_autoptr(GPtrArray) earlier = sysfs_list(SCSI_BUS, "devices");

    if (pauses && released && *was_ours)
        sysfs_store(SCSI_BUS, "drivers_autoprobe", "0");

    bool bound = present && released && rebind(controller, KERNEL_DRIVER, "\n", error);

    FOR_EACH (const char, berth, berths)
        while (bound && !name_disk(controller, berth) && clock_now_ns() < deadline_ns)
            clock_sleep_ns(POLL_NS);
    return (!pauses || resume_naming(controller, earlier, unless_set(error))) &&
           (bound || !present);
}
