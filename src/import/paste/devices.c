#include "import/paste/devices.h"

#include "ata/mode.h"
#include "base/text.h"

#include <string.h>

#define MOST_DEVICES 2000
#define MOST_ANCESTORS 4
#define OVERFLOW_NAME ""

json_t *device_seen(struct paste *paste, struct span name, const char *at)
{
    char key[32] = OVERFLOW_NAME;

    for (int i = 0; i < MIN(span_length(name), (int)sizeof key - 1); i++)
        key[i] = (char)(g_ascii_isgraph(name.start[i]) ? name.start[i] : '?');
    paste_saw(paste, (struct span){at, at});
    if (json_object_size(paste->devices) < MOST_DEVICES || json_object_get(paste->devices, key))
        return facts_group(paste->devices, key);
    if (!json_object_get(paste->devices, OVERFLOW_NAME))
        paste_problem(paste, at, "devices past the limit of %d are left out", MOST_DEVICES);
    return facts_group(paste->devices, OVERFLOW_NAME);
}

json_t *disk_seen(struct paste *paste, struct span name, const char *at)
{
    json_t *disk = device_seen(paste, name, at);

    facts_set_flag(disk, DEVICE_IS_DISK, true);
    return disk;
}

bool device_set_mode(json_t *device, const char *key, struct span mode)
{
    static const double udma_mb_per_s[] = {16, 25, 33, 44, 66, 100, 133, 166};
    const char *at = mode.start;
    struct span kind;
    double number;
    char name[16];

    if (!scan(&at, "%a", &kind) ||
        !(scan(&at, "/%u", &number) || scan(&at, "(%u", &number) || scan(&at, "%u", &number)))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(udma_mb_per_s) && span_is(kind, "UDMA"); i++)
        number = number == udma_mb_per_s[i] ? (double)i : number;
    g_snprintf(name, sizeof name, "%s%.*s%.0f", span_is(kind, "WDMA") ? "M" : "", SPAN(kind),
               number);
    if (!is_known(ata_mode_rank(name)))
        return false;
    facts_set_text(device, key, name);
    if (text_equal(key, "ata.mode"))
        facts_set_flag(device, "ata.dma", !span_is(kind, "PIO"));
    return true;
}

void device_set_link(json_t *device, double gbps)
{
    double before =
        fmax(facts_number(device, "ata.link_gbps"), facts_number(device, "log.link_gbps"));

    facts_set_text(device, "ata.transport", "SATA");
    facts_set_number(device, "ata.link_gbps", gbps);
    if (before > gbps)
        facts_set_number(device, "log.link_gbps", before);
    else
        json_object_del(device, "log.link_gbps");
}

void device_set_sectors(json_t *device, double sectors, double sector_bytes)
{
    facts_set_number(device, "ata.sectors", sectors);
    facts_set_number(device, "ata.sector_bytes", sector_bytes);
    facts_set_number(device, "device.size_bytes", sectors * sector_bytes);
}

void device_set_model(json_t *device, struct span text, char separator)
{
    const char *last = memrchr(text.start, separator, (size_t)span_length(text));

    facts_set_span(device, "ata.model", (struct span){text.start, last ? last : text.end});
    if (last)
        facts_set_span(device, "ata.firmware", (struct span){last + 1, text.end});
}

void device_count_error(json_t *device, bool is_crc)
{
    facts_add(device, is_crc ? "log.crc_errors" : "log.errors", 1);
}

static json_t *parent_of(const struct paste *paste, const json_t *device)
{
    const char *name = facts_text(device, DEVICE_PARENT);

    return name ? json_object_get(paste->devices, name) : NULL;
}

static json_t *with_inherited(const struct paste *paste, const char *name, json_t *device)
{
    json_t *facts = json_object();
    const char *key;
    json_t *value;

    facts_set_text(facts, "device.name", name);
    facts_set_flag(facts, DESCRIBED_BY_LOG, true);
    for (int i = 0; device && i < MOST_ANCESTORS; i++, device = parent_of(paste, device))
        json_object_foreach (device, key, value)
            if ((strchr(key, '.') || text_equal(key, "driver")) && !json_object_get(facts, key))
                json_object_set(facts, key, value);
    if (json_object_get(facts, "ata.write_cache"))
        facts_set_flag(facts, "device.write_cache", facts_flag(facts, "ata.write_cache"));
    return facts;
}

static bool is_disk(const json_t *device)
{
    return facts_flag(device, DEVICE_IS_DISK) && !facts_flag(device, DEVICE_IS_OTHER);
}

static bool tells_of_a_disk(const json_t *port)
{
    static const char *const keys[] = {"ata.mode", "ata.link_gbps", "log.errors", "log.crc_errors"};

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (json_object_get(port, keys[i]))
            return !facts_flag(port, DEVICE_IS_OTHER);
    return false;
}

/* The only controller with a disk's driver is that disk's. Without disks, they stand alone. */
static void add_controllers(const struct paste *paste, json_t *disks)
{
    g_autoptr(json_t) by_driver = json_object();
    bool has_disks = json_array_size(disks);
    const char *name;
    json_t *device;

    json_object_foreach (paste->devices, name, device) {
        const char *driver = facts_text(device, "driver");

        if (!facts_flag(device, DEVICE_IS_CONTROLLER) || !driver)
            continue;
        json_object_set_new(
            by_driver, driver,
            json_object_get(by_driver, driver) ? json_null() : with_inherited(paste, name, device));
        if (!has_disks)
            json_array_append_new(disks, with_inherited(paste, name, device));
    }
    for (size_t i = 0; has_disks && i < json_array_size(disks); i++) {
        const char *driver = facts_text(json_array_get(disks, i), "driver");

        if (driver)
            json_object_update_missing(json_array_get(disks, i),
                                       json_object_get(by_driver, driver));
    }
    json_object_foreach (paste->devices, name, device)
        if (!json_array_size(disks) && facts_flag(device, DEVICE_IS_SETTINGS))
            json_array_append_new(disks, with_inherited(paste, name, device));
}

json_t *devices_list_disks(struct paste *paste)
{
    g_autoptr(json_t) parents = json_object();
    json_t *disks = json_array();
    const char *name;
    json_t *device;

    json_object_del(paste->devices, OVERFLOW_NAME);
    json_object_foreach (paste->devices, name, device)
        if (facts_text(device, DEVICE_PARENT))
            facts_set_flag(parents, facts_text(device, DEVICE_PARENT), true);
    json_object_foreach (paste->devices, name, device)
        if (!facts_flag(parents, name) && (is_disk(device) || tells_of_a_disk(device)))
            json_array_append_new(disks, with_inherited(paste, name, device));
    add_controllers(paste, disks);
    return disks;
}
