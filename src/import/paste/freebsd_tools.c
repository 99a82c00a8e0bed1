/* FreeBSD's atacontrol, camcontrol, pciconf and sysctl. Serial numbers are not read. */
#include "import/paste/freebsd.h"

#include <string.h>

#define IDENTIFY_BYTES 1500
#define ENTRY_BYTES 300

struct tools_state {
    struct span disk;
    double channel;
    const char *used_at; /* the end of the last IDENTIFY data of that disk */
};

static struct tools_state *state_of(struct paste *paste)
{
    return paste_state(paste, &format_freebsd_tools, sizeof(struct tools_state));
}

struct span freebsd_asked_disk(struct paste *paste, struct span otherwise)
{
    struct tools_state *state = state_of(paste);

    if (!state->disk.start || state->used_at)
        *state = (struct tools_state){otherwise, state->channel};
    return state->disk;
}

static const char *read_command(struct paste *paste, const char *at)
{
    struct tools_state *state = state_of(paste);
    struct span disk;

    if (scan(&at, "ATA channel %u:", &state->channel))
        return at;
    if (!scan(&at, "%A\t%A\t"))
        return NULL;
    scan(&at, "/dev/");
    *state = (struct tools_state){.channel = state->channel};
    if (scan(&at, "%u", &state->channel) || scan(&at, "ata%u", &state->channel))
        return at;
    disk.start = at;
    if (scan(&at, "%A%U")) {
        disk.end = at;
        state->disk = disk;
    }
    return at;
}

/* "Master = UDMA100", or "Master: ad0 <MODEL/FIRMWARE> ...". */
static const char *read_slot(struct paste *paste, const char *at)
{
    double channel = state_of(paste)->channel;
    struct span place;
    struct span name;
    struct span text;

    if (scan(&at, "%a = %w", &place, &text)) {
        /* An empty place shows as BIOSPIO. */
        if (scan_within(text, "%A%U"))
            freebsd_set_mode(freebsd_slot(paste, channel, place), text);
    } else if (scan(&at, "%a: %w <%t>", &place, &name, &text)) {
        json_t *disk = disk_seen(paste, name, at);

        facts_set_flag(disk, DEVICE_IS_OTHER, !span_begins(name, "ad"));
        facts_set_text(disk, DEVICE_PARENT,
                       facts_text(freebsd_slot(paste, channel, place), "ata.port"));
        device_set_model(disk, text, '/');
    }
    return at;
}

static const char *read_mode(struct paste *paste, const char *at)
{
    if (!scan(&at, "current mode =") || !scan_within(rest_of_line(at), "%A%U"))
        return NULL;
    freebsd_set_mode(disk_seen(paste, freebsd_asked_disk(paste, span_of("disk")), at),
                     rest_of_line(at));
    return at;
}

static void read_features(json_t *disk, struct span table)
{
    static const char *const features[][3] = {
        {"write cache %a %a", "ata.write_cache_supported", "ata.write_cache"},
        {"read ahead %a %a", "ata.look_ahead_supported", "ata.look_ahead"},
    };
    struct span has;
    struct span enabled;
    double number;

    for (size_t i = 0; i < G_N_ELEMENTS(features); i++) {
        if (!scan_within(table, features[i][0], &has, &enabled))
            continue;
        facts_set_flag(disk, features[i][1], span_is(has, "yes"));
        facts_set_flag(disk, features[i][2], span_is(enabled, "yes"));
    }
    if (scan_within(table, "Native Command Queuing (NCQ) %a", &has))
        facts_set_flag(disk, "ata.ncq_supported", span_is(has, "yes"));
    if (scan_within(table, "%u tags", &number))
        facts_set_number(disk, "ata.ncq_depth", number);
    if (scan_within(table, "media RPM %u", &number))
        facts_set_number(disk, "ata.rpm", number);
    else if (scan_within(table, "media RPM non-rotating"))
        facts_set_flag(disk, "ata.solid_state", true);
}

/* camcontrol identify, and atacontrol cap. */
static const char *read_identify(struct paste *paste, const char *at)
{
    struct span model;
    struct span text;
    double sectors;
    double bytes = 512;

    if (!scan(&at, "device model\t%t\n", &model))
        return NULL;

    struct span table = {at, ahead(at, IDENTIFY_BYTES)};
    const char *next = at;

    if (scan_find(&next, table.end, "device model"))
        table.end = next;
    if (!scan_within(table, "firmware revision %w", &text))
        return NULL;

    json_t *disk = disk_seen(paste, freebsd_asked_disk(paste, model), at);

    facts_set_span(disk, "ata.model", model);
    facts_set_span(disk, "ata.firmware", text);
    scan_within(table, "sector size logical %u", &bytes);
    if (scan_within(table, "48 supported %u sectors", &sectors) ||
        scan_within(table, "supported %u sectors", &sectors))
        device_set_sectors(disk, sectors, bytes);
    if (scan_within(table, "DMA supported\t%t\n", &text))
        device_set_mode(disk, "ata.mode_max", word_before(text.end));
    read_features(disk, table);
    return state_of(paste)->used_at = at;
}

/* camcontrol devlist: "<MODEL FIRMWARE> at scbus0 target 0 lun 0 (pass0,ada0)" */
static const char *read_listed(struct paste *paste, const char *at)
{
    struct span line = {line_at(at).start, at};
    struct span model;
    struct span names[2];

    if (!scan(&at, "scbus%U target %W lun %W (%t,%t)", &names[0], &names[1]) ||
        !scan_within(line, "<%t>", &model))
        return NULL;

    struct span name = names[span_begins(names[0], "pass")];

    if (span_begins(name, "ada") || span_begins(name, "da") || span_begins(name, "nda"))
        device_set_model(disk_seen(paste, name, at), model, ' ');
    return at;
}

/* pciconf -lv, of a mass storage controller. List archives write " at " for its "@". */
static const char *read_pci(struct paste *paste, const char *at)
{
    struct span address = word_before(at);
    const char *sign = memchr(address.start, '@', (size_t)span_length(address));
    struct span name =
        sign ? (struct span){address.start, sign} : word_before(word_before(address.start).start);
    struct span entry = {at, ahead(at, ENTRY_BYTES)};
    const char *next = at + 1;
    struct span vendor;
    struct span product;

    if (!scan_within(address, "pci%U:"))
        return NULL;
    if (scan_find(&next, entry.end, "class=0x"))
        entry.end = next;

    json_t *controller = device_seen(paste, name, at);
    g_autofree char *text = NULL;

    facts_set_flag(controller, DEVICE_IS_CONTROLLER, true);
    name.end = back_over(name.end, G_CSET_DIGITS);
    facts_set_span(controller, "driver", span_is(name, "atapci") ? span_of("ata") : name);
    if (scan_within(entry, "chip=0x%w", &product) && span_length(product) == 8)
        text = g_strdup_printf("%.4s:%.4s", product.start + 4, product.start);
    else if (scan_within(entry, "vendor=0x%w device=0x%w", &vendor, &product))
        text = g_strdup_printf("%.*s:%.*s", SPAN(vendor), SPAN(product));
    facts_set_text(controller, "controller.id", text);
    if (scan_within(entry, "vendor = '%t' device = '%t'", &vendor, &product)) {
        g_autofree char *both = g_strdup_printf("%.*s %.*s", SPAN(vendor), SPAN(product));

        facts_set_span(controller, "controller.name", span_of(both));
    }
    return at + 1;
}

static const char *read_sysctl(struct paste *paste, const char *at)
{
    const char *start = at;
    double value;

    while (at - start < 60 && (g_ascii_isalnum(*at) || *at == '.' || *at == '_'))
        at++;

    struct span name = {start, at};

    if (!(scan(&at, ": %n", &value) || scan(&at, "=%n", &value) || scan(&at, "=\"%n", &value)) ||
        json_object_size(paste->machine) > ENTRY_BYTES)
        return NULL;
    scan(&at, " -> %n", &value);

    g_autofree char *key = g_strdup_printf("sysctl.%.*s", SPAN(name));

    facts_set_number(paste->machine, key, value);
    if (span_among(name, "hw.ata.wc kern.cam.ada.write_cache") && value >= 0) {
        facts_set_flag(paste->machine, "ata.write_cache", value > 0);
        facts_set_flag(paste->machine, "device.write_cache", value > 0);
    }
    if (span_among(name, "hw.ata.ata_dma") && value == 0)
        facts_set_flag(paste->machine, "ata.dma", false);
    facts_set_flag(device_seen(paste, span_of("sysctl"), at), DEVICE_IS_SETTINGS, true);
    return at;
}

static const struct cue cues[] = {
    {"atacontrol ", read_command},
    {"camcontrol ", read_command},
    {"ATA channel #", read_command},
    {"Master", read_slot},
    {"Slave", read_slot},
    {"current mode", read_mode},
    {"device model", read_identify},
    {"scbus#", read_listed},
    {"class=0x01", read_pci},
    {"hw.ata.", read_sysctl},
    {"kern.cam.ada.", read_sysctl},
    {"kern.maxphys", read_sysctl},
    {"vfs.read_max", read_sysctl},
    {NULL},
};

const struct format format_freebsd_tools = {"atacontrol/camcontrol/pciconf/sysctl", cues};
