#include "os/linux/controller.h"

#include "base/text.h"
#include "os/block.h"
#include "os/sysfs.h"

#include <string.h>

static const char *const pci_name_files[] = {"/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids",
                                             "/usr/share/pci.ids"};

/* The first whose mark is in the disk's path. */
static const struct {
    const char *mark;
    const char *bus;
} buses[] = {
    {"/usb", "USB"},       {"/ata", "ATA"},      {"/nvme", "NVMe"},       {"/target", "SCSI"},
    {"/virtio", "virtio"}, {"/mmc_host", "MMC"}, {"/block/loop", "loop"},
};

/* The nearest driver that is not the one for all SCSI disks. */
static char *driver_of(const char *disk)
{
    g_autofree char *folder = sysfs_above(disk, "driver");
    g_autofree char *driver = folder ? sysfs_link_name(folder, "driver") : NULL;

    if (!text_equal(driver, "sd") && !text_equal(driver, "sr"))
        return sysfs_has(disk, "loop") ? g_strdup("loop") : g_steal_pointer(&driver);

    g_autofree char *adapter = sysfs_above(folder, "driver");

    return adapter ? sysfs_link_name(adapter, "driver") : NULL;
}

/* The rest of the line that starts with `start`, between `from` and `to`. */
static const char *find_line(const char *from, const char *to, const char *start)
{
    const char *line = from ? memmem(from, (size_t)(to - from), start, strlen(start)) : NULL;

    return line ? line + strlen(start) : NULL;
}

static const char *line_end(const char *at, const char *end)
{
    const char *found = memchr(at, '\n', (size_t)(end - at));

    return found ? found : end;
}

/* A vendor's line is "8086  Name", and its devices follow as "<tab>7010  Name". */
static char *pci_name_in(GMappedFile *file, const char *vendor_id, const char *device_id)
{
    g_autofree char *vendor_start = g_strdup_printf("\n%s  ", vendor_id);
    g_autofree char *device_start = g_strdup_printf("\n\t%s  ", device_id);
    const char *text = g_mapped_file_get_contents(file);
    const char *end = text ? text + g_mapped_file_get_length(file) : NULL;
    const char *vendor = find_line(text, end, vendor_start);

    if (!vendor)
        return NULL;

    const char *vendor_end = line_end(vendor, end);
    const char *section_end = vendor_end;

    while (section_end + 1 < end && !g_ascii_isxdigit(section_end[1]))
        section_end = line_end(section_end + 1, end);

    const char *device = find_line(vendor_end, section_end, device_start);

    return g_strdup_printf("%.*s%s%.*s", (int)(vendor_end - vendor), vendor, device ? " " : "",
                           device ? (int)(line_end(device, end) - device) : 0,
                           device ? device : "");
}

static char *pci_name(const char *vendor_id, const char *device_id)
{
    for (size_t i = 0; i < G_N_ELEMENTS(pci_name_files); i++) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(pci_name_files[i], false, NULL);

        if (file)
            return pci_name_in(file, vendor_id, device_id);
    }
    return NULL;
}

static void add_positive(json_t *facts, const char *key, const char *folder, const char *name)
{
    double number = sysfs_number(folder, name);

    /* A function that is built into the chipset has no link, and reads 0 or 255. */
    if (number > 0 && number < UINT8_MAX)
        facts_set_number(facts, key, number);
}

static void add_pci(const char *disk, json_t *facts)
{
    g_autofree char *function = sysfs_above(disk, "subsystem_vendor");
    g_autofree char *vendor = function ? sysfs_text(function, "vendor") : NULL;
    g_autofree char *device = function ? sysfs_text(function, "device") : NULL;

    if (!vendor || !device || !g_str_has_prefix(vendor, "0x") || !g_str_has_prefix(device, "0x"))
        return;

    g_autofree char *id = g_strconcat(vendor + 2, ":", device + 2, NULL);
    g_autofree char *name = pci_name(vendor + 2, device + 2);
    g_autofree char *slot = g_path_get_dirname(function);

    facts_set_text(facts, "controller.name", name);
    facts_set_text(facts, "controller.id", id);
    facts_set_text(facts, "controller.address", block_name(function));
    add_positive(facts, "pcie.speed_gts", function, "current_link_speed");
    add_positive(facts, "pcie.lanes", function, "current_link_width");
    add_positive(facts, "pcie.speed_max_gts", function, "max_link_speed");
    add_positive(facts, "pcie.lanes_max", function, "max_link_width");
    add_positive(facts, "pcie.slot_speed_max_gts", slot, "max_link_speed");
    add_positive(facts, "pcie.slot_lanes_max", slot, "max_link_width");
}

static void add_usb(const char *disk, json_t *facts)
{
    g_autofree char *device = sysfs_above(disk, "idVendor");

    if (!device)
        return;

    g_autofree char *product = sysfs_text(device, "product");
    g_autofree char *version = sysfs_text(device, "version");
    g_autofree char *hub = g_path_get_dirname(device);

    facts_set_text(facts, "usb.product", product);
    facts_set_text(facts, "usb.version", version);
    facts_set_number(facts, "usb.speed_mbps", sysfs_number(device, "speed"));
    facts_set_number(facts, "usb.hub_speed_mbps", sysfs_number(hub, "speed"));
}

/* "14", or "25-33, 40". */
static void add_interrupts(const char *disk, json_t *facts)
{
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(unsigned));
    g_autoptr(GString) text = g_string_new(NULL);

    block_add_interrupt_lines(lines, disk);
    for (guint i = 0; i < lines->len; i++) {
        unsigned line = g_array_index(lines, unsigned, i);
        bool follows = i > 0 && g_array_index(lines, unsigned, i - 1) + 1 == line;
        bool followed = i + 1 < lines->len && g_array_index(lines, unsigned, i + 1) == line + 1;

        if (!follows || !followed)
            g_string_append_printf(text, "%s%u", follows ? "-" : i ? ", " : "", line);
    }
    facts_set_text(facts, "controller.interrupts", text->str);
}

void controller_add_facts(const char *disk, json_t *facts)
{
    g_autofree char *driver = driver_of(disk);
    const char *path = g_strrstr(disk, "/sys/devices/");

    for (size_t i = 0; path && i < G_N_ELEMENTS(buses); i++) {
        if (strstr(path, buses[i].mark)) {
            facts_set_text(facts, "device.bus", buses[i].bus);
            break;
        }
    }
    facts_set_text(facts, "driver", driver);
    add_pci(disk, facts);
    add_usb(disk, facts);
    add_interrupts(disk, facts);
}
