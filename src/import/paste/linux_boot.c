/* Linux's messages about libata, SCSI, IDE, virtio and NVMe disks, after any prefix of a log. */
#include "base/text.h"
#include "import/paste/devices.h"

#include <string.h>

#define SECTOR_BYTES 512

struct linux_state {
    struct span driver; /* of the latest host; ports are announced after theirs */
    bool has_several_drivers;
    double link_max_gbps;
};

static struct linux_state *state_of(struct paste *paste)
{
    return paste_state(paste, &format_linux_boot, sizeof(struct linux_state));
}

/* "ata2.00" is on "ata2". */
static json_t *ata_device(struct paste *paste, struct span name)
{
    const char *dot = memchr(name.start, '.', (size_t)span_length(name));
    json_t *device =
        dot ? disk_seen(paste, name, name.start) : device_seen(paste, name, name.start);

    if (json_object_get(device, "ata.port"))
        return device;
    facts_set_span(device, "ata.port", name);
    if (dot)
        facts_set_span(device, DEVICE_PARENT, (struct span){name.start, dot});
    if (!state_of(paste)->has_several_drivers)
        facts_set_span(device, "driver", state_of(paste)->driver);
    return device;
}

static void read_identity(json_t *disk, const char *at, struct span line)
{
    struct span model;
    struct span firmware;
    struct span mode;
    double sectors;
    double number;

    if (scan(&at, ": %t, %t, max", &model, &firmware)) {
        facts_set_span(disk, "ata.model", model);
        facts_set_span(disk, "ata.firmware", firmware);
        line.end = MAX(line.end, at);
    }
    if (scan_within(line, "max %w", &mode))
        device_set_mode(disk, "ata.mode_max", mode);
    if (!scan_within(line, "%u sectors", &sectors))
        return;
    device_set_sectors(disk, sectors, SECTOR_BYTES);
    facts_set_flag(disk, "ata.lba48", scan_within(line, "LBA48"));
    if (scan_within(line, "multi %u", &number))
        facts_set_number(disk, "ata.multi_count", number);
    if (!scan_within(line, "NCQ ("))
        return;
    facts_set_flag(disk, "ata.ncq_supported", true);
    facts_set_flag(disk, "ata.ncq", scan_within(line, "depth %u", &number) && number > 1);
    if (scan_within(line, "depth %U/%u", &number) || scan_within(line, "depth %u)", &number))
        facts_set_number(disk, "ata.ncq_depth", number);
}

static bool read_speed(struct paste *paste, struct span name, const char *at)
{
    struct span mode;
    double gbps;

    if (scan(&at, "SATA link up %n Gbps", &gbps)) {
        device_set_link(ata_device(paste, name), gbps);
    } else if (scan(&at, "limiting SATA link speed to %n Gbps", &gbps)) {
        device_set_link(ata_device(paste, name), gbps);
        facts_set_number(ata_device(paste, name), "ata.link_limit_gbps", gbps);
    } else if (scan(&at, "configured for %w", &mode)) {
        device_set_mode(ata_device(paste, name), "ata.mode", mode);
    } else if (scan(&at, "limited to %w due to 40-wire cable", &mode)) {
        device_set_mode(ata_device(paste, name), "ata.mode", mode);
        facts_set_number(ata_device(paste, name), "ata.cable_wires", 40);
        facts_set_text(ata_device(paste, name), "ata.transport", "PATA");
    } else if (scan(&at, "limiting speed to %w", &mode)) {
        device_set_mode(ata_device(paste, name), "ata.mode", mode);
        facts_add(ata_device(paste, name), "ata.slowdowns", 1);
    } else if (scan(&at, "NCQ disabled")) {
        facts_set_flag(ata_device(paste, name), "ata.ncq", false);
    } else {
        return false;
    }
    return true;
}

static const char *read_ata(struct paste *paste, const char *at)
{
    struct span name = {at};
    struct span kind;
    struct span mode;

    scan(&at, "ata%U");
    scan(&at, ".%U");
    name.end = at;
    if (!scan(&at, ": "))
        return NULL;

    struct span line = rest_of_line(at);

    if (scan(&at, "ATAPI")) {
        facts_set_flag(ata_device(paste, name), DEVICE_IS_OTHER, true);
    } else if (scan(&at, "ATA-%U") || scan(&at, "CFA") || scan(&at, "%U sectors,")) {
        read_identity(ata_device(paste, name), at, line);
    } else if (scan(&at, "%a max %w", &kind, &mode) && span_among(kind, "SATA PATA")) {
        json_t *port = ata_device(paste, name);

        facts_set_span(port, "ata.transport", kind);
        facts_set_span(port, "driver", state_of(paste)->driver);
        device_set_mode(port, "controller.mode_max", mode);
        if (state_of(paste)->link_max_gbps > 0 && scan_within(line, "abar"))
            facts_set_number(port, "controller.link_max_gbps", state_of(paste)->link_max_gbps);
    } else if (scan(&at, "exception Emask")) {
        device_count_error(ata_device(paste, name), false);
    } else if (scan(&at, "SError: {") || scan(&at, "error: {")) {
        if (scan_within(line, "BadCRC") || scan_within(line, "ICRC"))
            device_count_error(ata_device(paste, name), true);
    } else if (!read_speed(paste, name, line.start)) {
        return NULL;
    }
    return at;
}

static const char *read_host(struct paste *paste, const char *at)
{
    struct linux_state *state = state_of(paste);
    struct span driver;

    if (!scan(&at, "scsi host%U: %w", &driver) && !scan(&at, "scsi%U : %w", &driver))
        return NULL;
    if (!span_begins(driver, "ahci") && !scan_within(driver, "ata_") &&
        !span_begins(driver, "sata_") && !span_begins(driver, "pata_"))
        return at;
    state->has_several_drivers |= state->driver.start && strncmp(state->driver.start, driver.start,
                                                                 (size_t)span_length(driver)) != 0;
    state->driver = driver;
    return at;
}

static const char *read_ahci(struct paste *paste, const char *at)
{
    struct span line = rest_of_line(at);

    if (!scan_within(line, "slots") ||
        !scan_within(line, "%n Gbps", &state_of(paste)->link_max_gbps))
        return NULL;
    return at + 1;
}

/* libata does not say which disk is which; their sizes do, and else their order. */
static void find_on_libata(struct paste *paste, json_t *disk)
{
    const char *name;
    json_t *device;

    json_object_foreach (paste->devices, name, device) {
        if (facts_text(disk, DEVICE_PARENT))
            return;
        if (!facts_text(device, "ata.port") || facts_flag(device, "is_named") ||
            facts_number(device, "ata.sectors") != facts_number(disk, "blocks"))
            continue;
        facts_set_flag(device, "is_named", true);
        facts_set_text(disk, DEVICE_PARENT, name);
    }
}

/* "[sda] ..." */
static const char *read_block_device(struct paste *paste, const char *at)
{
    struct span name;
    struct span state;
    double blocks;
    double bytes;

    if (!scan(&at, "[%a] ", &name))
        return NULL;
    if (scan(&at, "Write cache: %a", &state)) {
        facts_set_flag(disk_seen(paste, name, at), "device.write_cache", span_is(state, "enabled"));
    } else if (scan(&at, "%u %u-byte", &blocks, &bytes)) {
        json_t *disk = disk_seen(paste, name, at);
        bool is_first = !json_object_get(disk, "blocks");

        facts_set_number(disk, "blocks", blocks);
        facts_set_number(disk, "device.size_bytes", blocks * bytes);
        facts_set_number(disk, "queue.logical_block_size", bytes);
        if (*name.start == 'v')
            facts_set_text(disk, "driver", "virtio_blk");
        else if (is_first)
            find_on_libata(paste, disk);
    }
    return at;
}

/* The driver before libata: "hda: ..." */
static const char *read_ide(struct paste *paste, const char *at)
{
    struct span name;
    struct span text;
    double number;

    if (!scan(&at, "%a: ", &name) || span_length(name) != 3)
        return NULL;

    struct span line = rest_of_line(at);

    if (scan(&at, "%t, ATA DISK drive", &text)) {
        facts_set_span(disk_seen(paste, name, at), "ata.model", text);
        facts_set_text(disk_seen(paste, name, at), "driver", "ide");
    } else if (scan_within(line, "ATAPI")) {
        facts_set_flag(device_seen(paste, name, at), DEVICE_IS_OTHER, true);
    } else if (scan(&at, "%u sectors (", &number)) {
        json_t *disk = disk_seen(paste, name, at);

        device_set_sectors(disk, number, SECTOR_BYTES);
        if (scan_within(line, "w/%uKiB", &number))
            facts_set_number(disk, "ata.buffer_bytes", number * KIB);
        if (scan_within(line, "CHS=%T, %w", &text) && !device_set_mode(disk, "ata.mode", text) &&
            scan_within(text, "DMA"))
            facts_set_flag(disk, "ata.dma", true);
    } else if (scan(&at, "%w mode selected", &text)) {
        device_set_mode(device_seen(paste, name, at), "ata.mode", text);
    } else if (scan(&at, "DMA disabled")) {
        facts_set_flag(disk_seen(paste, name, at), "ata.dma", false);
        json_object_del(disk_seen(paste, name, at), "ata.mode");
    } else if (scan_within(line, "error=0x")) {
        device_count_error(device_seen(paste, name, at), scan_within(line, "BadCRC"));
    }
    return at;
}

static const char *read_nvme(struct paste *paste, const char *at)
{
    struct span name;
    struct span address = {NULL, NULL};
    double queues = NAN;

    if (!scan(&at, "nvme %t: ", &name) || !span_begins(name, "nvme"))
        return NULL;
    if (scan(&at, "I/O %T timeout") || scan(&at, "controller is down") ||
        (scan(&(const char *){at}, "I/O") && scan_within(rest_of_line(at), "timeout")))
        device_count_error(disk_seen(paste, name, at), false);
    else if (!scan(&at, "pci function %w", &address) && !scan(&at, "%u/%U/%U default", &queues))
        return NULL;

    json_t *disk = disk_seen(paste, name, at);

    facts_set_text(disk, "driver", "nvme");
    facts_set_text(disk, "device.bus", "NVMe");
    facts_set_span(disk, "controller.address", address);
    facts_set_number(disk, "nvme.queues", queues);
    return at;
}

static const char *read_kernel(struct paste *paste, const char *at)
{
    struct span release;

    if (!scan(&at, "Linux version %w (", &release) && !scan(&at, "Linux %W %w #%U", &release))
        return NULL;
    if (g_ascii_isdigit(*release.start)) {
        facts_set_text(paste->machine, "kernel.name", "Linux");
        facts_set_span(paste->machine, "kernel.release", release);
        paste_saw(paste, release);
    }
    return at;
}

static const struct cue cues[] = {
    {"ata#", read_ata},         {"scsi", read_host},        {"AHCI ", read_ahci},
    {"[sd", read_block_device}, {"[vd", read_block_device}, {"hd", read_ide},
    {"nvme nvme", read_nvme},   {"Linux ", read_kernel},    {NULL},
};

const struct format format_linux_boot = {"Linux boot messages", cues};
