/* FreeBSD's messages from the wd, ata and CAM drivers. camcontrol repeats some of them. */
#include "import/paste/freebsd.h"

#include <string.h>

#define SECTOR_BYTES 512

void freebsd_set_mode(json_t *device, struct span text)
{
    struct span word;
    double number;

    for (const char *at = text.start; at < text.end && scan(&at, "\t%w", &word);)
        if (device_set_mode(device, "ata.mode", word))
            break;
    if (scan_within(text, "SATA %nGb/s", &number))
        device_set_link(device, number);
    else if (scan_within(text, "SATA%u", &number) && number >= 150)
        device_set_link(device, number / 100);
    else if (scan_within(text, "BIOSPIO"))
        facts_set_flag(device, "ata.dma", false);
}

json_t *freebsd_slot(struct paste *paste, double channel, struct span place)
{
    char name[32];
    int length = g_snprintf(name, sizeof name, "ata%.0f", fmin(channel, 1e6));

    g_strlcat(name, g_ascii_tolower(*place.start) == 'm' ? "-master" : "-slave", sizeof name);

    json_t *slot = device_seen(paste, span_of(name), place.start);

    facts_set_span(slot, DEVICE_PARENT, (struct span){name, name + length});
    facts_set_text(slot, "ata.port", name);
    facts_set_text(slot, "driver", "ata");
    return slot;
}

static bool scan_name(const char **at, struct span *name)
{
    name->start = *at;
    while (g_ascii_islower(**at) || **at == '-' || **at == '_')
        if (++*at - name->start > 10)
            return false;
    name->end = *at;
    return scan(at, "%U") && (name->end = *at);
}

static void read_place(struct paste *paste, json_t *disk, struct span line)
{
    const char *at = line.start;
    struct span place;
    double channel;

    if (!scan_find(&at, line.end, "at ata%u-%a", &channel, &place) &&
        !(at = line.start, scan_find(&at, line.end, "at ata%u as %a", &channel, &place)))
        return;
    facts_set_text(disk, DEVICE_PARENT,
                   facts_text(freebsd_slot(paste, channel, place), "ata.port"));
    freebsd_set_mode(disk, rest_of_line(at));
}

/* "ad0: <MODEL/FIRMWARE> ATA-3 disk", "ad0: 100MB <MODEL> ..." or "ada0: <MODEL FIRMWARE> ...". */
static void read_identity(struct paste *paste, struct span name, const char *at, struct span model)
{
    json_t *disk = disk_seen(paste, name, at);
    struct span line = rest_of_line(at);
    double number;

    if (scan_within(line, "CD-ROM") || scan_within(line, "ATAPI device") ||
        scan_within(line, "Enclosure"))
        facts_set_flag(disk, DEVICE_IS_OTHER, true);
    device_set_model(
        disk, model,
        span_has(model, '/') || scan_within(line, "[") || scan_within(line, "NVMe") ? '/' : ' ');
    if (scan_within(line, "SATA %u.x", &number))
        facts_set_number(disk, "ata.link_max_gbps", 0.75 * exp2(number));
    read_place(paste, disk, line);
}

/* "150.000MB/s transfers (SATA, UDMA5, PIO 8192bytes)": the last is a size, not a mode. */
static void read_transfers(json_t *disk, const char *at, double mb_per_s)
{
    struct span mode;

    if (scan(&at, " (SATA%T, %w", &mode)) {
        device_set_link(disk, mb_per_s / 100);
        device_set_mode(disk, "ata.mode", mode);
    } else if (scan(&at, " (%w", &mode) && device_set_mode(disk, "ata.mode", mode)) {
        facts_set_text(disk, "ata.transport", "PATA");
    }
    facts_set_flag(disk, "has_transfers", true);
}

static void read_size(json_t *disk, const char *at, double sectors)
{
    double bytes = SECTOR_BYTES;

    scan(&at, " %u byte", &bytes);
    device_set_sectors(disk, sectors, bytes);
    /* Queueing is announced between the link and the size. */
    if (facts_flag(disk, "has_transfers") && json_object_get(disk, "ata.link_gbps") &&
        !json_object_get(disk, "ata.ncq"))
        facts_set_flag(disk, "ata.ncq", false);
}

static bool read_cable(struct paste *paste, struct span name, const char *at)
{
    struct span mode;

    if (!scan(&at, "DMA limited to %w", &mode) || !scan_within(rest_of_line(at), "cable"))
        return false;

    json_t *device = device_seen(paste, name, at);

    device_set_mode(device, "ata.mode", mode);
    facts_set_number(device, "ata.cable_wires", 40);
    facts_set_text(device, "ata.transport", "PATA");
    return true;
}

static void read_message(struct paste *paste, struct span name, const char *at)
{
    struct span text;
    double number;
    double depth;

    if (scan(&at, "%UMB <%t>", &text) || scan(&at, "<%t>", &text)) {
        read_identity(paste, name, at, text);
    } else if (scan(&at, "%nMB/s transfers", &number)) {
        read_transfers(disk_seen(paste, name, at), at, number);
    } else if (scan(&at, "%UMB (%u", &number)) {
        read_size(disk_seen(paste, name, at), at, number);
    } else if (scan(&at, "Command Queueing") || scan(&at, "Native Command Queueing")) {
        if (span_begins(name, "ad"))
            facts_set_flag(disk_seen(paste, name, at), "ata.ncq", true);
    } else if (scan(&at, "%u secs/int, %u depth queue, %w", &number, &depth, &text)) {
        json_t *disk = disk_seen(paste, name, at);

        facts_set_number(disk, "ata.multi_count", number);
        facts_set_number(disk, "queue.depth", depth);
        facts_set_flag(disk, "ata.dma", !span_begins(text, "PIO"));
        device_set_mode(disk, "ata.mode", text);
    } else if (scan(&at, "WARNING -") || scan(&at, "FAILURE -") || scan(&at, "TIMEOUT -") ||
               scan(&(const char *){at}, "UDMA ICRC")) {
        device_count_error(disk_seen(paste, name, at), scan_within(rest_of_line(at), "ICRC"));
    } else {
        read_cable(paste, name, at);
    }
}

static const char *read_disk(struct paste *paste, const char *at)
{
    struct span name;
    struct span bus;

    if (!scan_name(&at, &name))
        return NULL;
    if (scan(&at, " at %w bus %U", &bus)) {
        json_t *disk = disk_seen(paste, name, at);

        facts_set_span(disk, DEVICE_PARENT, bus);
        bus.end = back_over(bus.end, G_CSET_DIGITS);
        facts_set_span(disk, "driver", span_is(bus, "ahcich") ? span_of("ahci") : bus);
    } else if (name.start[-1] == '(' && scan(&at, ":%T) : CAM status:")) {
        device_count_error(disk_seen(paste, name, at), scan_within(rest_of_line(at), "CRC"));
    } else if (scan(&at, ":\t")) {
        read_message(paste, span_begins(name, "pass") ? freebsd_asked_disk(paste, name) : name, at);
    }
    return at;
}

/* "wdc0: unit 0 (wd0): <MODEL>, DMA, 32-bit, multi-block-8" */
static const char *read_wd(struct paste *paste, const char *at)
{
    struct span name;
    struct span model;
    double count;

    if (!scan(&at, "wdc%U: unit %U (%t): <%t>", &name, &model) || !span_begins(name, "wd"))
        return NULL;

    json_t *disk = disk_seen(paste, name, at);
    struct span flags = rest_of_line(at);

    facts_set_text(disk, "driver", "wd");
    facts_set_text(disk, DEVICE_PARENT, "ide_pci0");
    facts_set_span(disk, "ata.model", model);
    facts_set_flag(disk, "ata.dma", scan_within(flags, "DMA"));
    if (scan_within(flags, "multi-block-%u", &count))
        facts_set_number(disk, "ata.multi_count", count);
    return at;
}

/* A controller, or one of its channels. */
static const char *read_controller(struct paste *paste, const char *at)
{
    struct span name;
    struct span text;
    double gbps;

    if (!scan_name(&at, &name))
        return NULL;
    (void)(scan(&at, "-master") || scan(&at, "-slave"));
    name.end = at;

    struct span line = rest_of_line(at);
    bool is_channel = span_begins(name, "ahcich") || g_ascii_isdigit(name.start[3]);

    if (scan(&at, ": ") && read_cable(paste, name, at))
        return at;
    if (is_channel && (scan(&at, "<") || scan(&at, "at 0x")) && scan_within(line, "on %w", &text))
        facts_set_span(device_seen(paste, name, at), DEVICE_PARENT, text);
    else if (!is_channel && scan(&at, "<%t>", &text))
        facts_set_span(device_seen(paste, name, at), "controller.name", text);
    else if (scan(&at, "AHCI v%N with %U %nGbps", &gbps) ||
             scan(&at, "AHCI v%N controller with %U %nGbps", &gbps))
        facts_set_number(device_seen(paste, name, at), "controller.link_max_gbps", gbps);
    else
        return NULL;
    return at;
}

static const char *read_kernel(struct paste *paste, const char *at)
{
    struct span release;

    if (!scan(&at, "FreeBSD %w", &release) || !g_ascii_isdigit(*release.start) ||
        !span_has(release, '-') ||
        !(scan(&at, " #%U") || scan(&at, "\t%W GENERIC") || scan(&at, "\tGENERIC")))
        return NULL;
    facts_set_text(paste->machine, "kernel.name", "FreeBSD");
    facts_set_span(paste->machine, "kernel.release", release);
    paste_saw(paste, release);
    return at;
}

static const char *read_cpu(struct paste *paste, const char *at)
{
    struct span line = rest_of_line(at + strlen("CPU:"));
    const char *end = line.start;

    if (!scan_find(&end, line.end, "(%N-MHz"))
        return NULL;
    facts_set_span(paste->machine, "cpu.model", (struct span){line.start, word_before(end).start});
    paste_saw(paste, line);
    return end;
}

static const struct cue cues[] = {
    {"ad#", read_disk},
    {"ada#", read_disk},
    {"da#", read_disk},
    {"wd#", read_disk},
    {"nvd#", read_disk},
    {"nda#", read_disk},
    {"pass#", read_disk},
    {"wdc#", read_wd},
    {"ata#", read_controller},
    {"atapci#", read_controller},
    {"ata-pci#", read_controller},
    {"ide_pci#", read_controller},
    {"ahci#", read_controller},
    {"ahcich#", read_controller},
    {"FreeBSD ", read_kernel},
    {"CPU: ", read_cpu},
    {NULL},
};

const struct format format_freebsd_boot = {"FreeBSD boot messages", cues};
