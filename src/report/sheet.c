#include "report/sheet.h"

#include "base/text.h"
#include "base/units.h"

#include <string.h>

#define MOST_PHRASES 9

static const struct {
    const char *label;
    const char *phrases[MOST_PHRASES];
} lines[] = {
    {"file system", {"{fs.type} on {fs.mount_point}", "{fs.options}"}},
    {"through", {"{device.route}"}},
    {"partition",
     {"{partition.name}", "{partition.size_bytes:size}", "from byte {partition.start_bytes}"}},
    {"disk",
     {"{ata.model}|{device.model}", "firmware {ata.firmware}|firmware {device.firmware}",
      "{device.size_bytes:size}", "{ata.rpm} rpm|{ata.solid_state:solid state/-}", "{ata.standard}",
      "{ata.shingled:shingled/-}", "{ata.locked:locked/-}"}},
    {"backed by", {"{loop.file}", "{loop.direct_io:direct I/O/through the page cache}"}},
    {"sectors",
     {"{ata.sectors} of {ata.sector_bytes} bytes|{queue.logical_block_size} bytes",
      "{ata.physical_sector_bytes} physical|{queue.physical_block_size} physical",
      "{ata.lba48:48/28}-bit addresses", "{ata.trim:TRIM/-}"}},
    {"driver",
     {"{driver}", "{ata.port}", "interrupt {controller.interrupts}", "NVMe over {nvme.transport}",
      "{nvme.queues} queues"}},
    {"own driver",
     {"cannot take it: {own_driver.obstacle}|{own_driver.qualifies:can take it (--driver own)/-}"}},
    {"controller", {"{controller.name}", "PCI {controller.id} at {controller.address}"}},
    {"mode",
     {"{ata.mode}|{ata.dma:-/PIO}", "the disk has {ata.mode_max}",
      "the controller {controller.mode_max}", "{ata.cable_wires}-wire cable"}},
    {"SATA link",
     {"{ata.link_gbps} Gb/s", "the disk has {ata.link_max_gbps} Gb/s",
      "the controller has {controller.link_max_gbps} Gb/s", "limited to {ata.link_limit_gbps} Gb/s",
      "power policy {ata.link_power}"}},
    {"PCIe link",
     {"{pcie.speed_gts} GT/s x{pcie.lanes}",
      "the device has {pcie.speed_max_gts} GT/s x{pcie.lanes_max}",
      "the slot {pcie.slot_speed_max_gts} GT/s x{pcie.slot_lanes_max}"}},
    {"USB link",
     {"{usb.speed_mbps} Mb/s", "{usb.product}", "USB {usb.version}",
      "the hub has {usb.hub_speed_mbps} Mb/s"}},
    {"multi-sector",
     {"{ata.multi_count:-/off}|{ata.multi_count} sectors", "the disk has up to {ata.multi_max}"}},
    {"cache",
     {"write cache {ata.write_cache:on/off}|write cache "
      "{device.write_cache:on/off}|{queue.write_cache}",
      "look-ahead {ata.look_ahead:on/off}", "{ata.buffer_bytes:size}"}},
    {"NCQ",
     {"{ata.ncq_supported:-/the disk has none}|{ata.ncq:on/off}",
      "the disk has {ata.ncq_depth} tags"}},
    {"power",
     {"{ata.asleep:in standby, and left so/-}", "management level {ata.power_level}",
      "acoustic level {ata.acoustic_level}"}},
    {"queue",
     {"scheduler {queue.scheduler}", "queue-depth {queue.depth}", "nr-requests {queue.nr_requests}",
      ("max-sectors-kb {queue.max_sectors_kb} of {queue.max_hw_sectors_kb:limit}|"
       "max-sectors-kb {queue.max_sectors_kb}"),
      "read-ahead-kb {queue.read_ahead_kb}"}},
    {"health",
     {"{health.temperature_c} C", "{health.crc_errors} CRC errors",
      "{health.reallocated_sectors} sectors reallocated", "{health.pending_sectors} pending",
      "{health.media_errors} media errors", "{health.worn_percent}% worn",
      "{health.minutes_too_hot} minutes too hot"}},
};

/* `field` is what stands between the braces. */
static char *fill_field(const char *field, const json_t *facts)
{
    g_auto(GStrv) parts = g_strsplit(field, ":", 2);
    const json_t *value = json_object_get(facts, parts[0]);

    if (!value || !parts[1])
        return value ? facts_describe(facts, parts[0]) : NULL;
    if (text_equal(parts[1], "limit"))
        return json_number_value(value) < INT32_MAX ? facts_describe(facts, parts[0]) : NULL;
    if (text_equal(parts[1], "size"))
        return g_strdup(format_value(json_number_value(value), UNIT_BYTES).text);

    const char *slash = strrchr(parts[1], '/');
    g_autofree char *word = json_is_true(value) || json_number_value(value) != 0
                                ? g_strndup(parts[1], (size_t)(slash - parts[1]))
                                : g_strdup(slash + 1);

    return text_equal(word, "-") ? NULL : g_steal_pointer(&word);
}

static char *fill_form(const char *form, const json_t *facts)
{
    g_auto(GStrv) pieces = g_strsplit_set(form, "{}", -1);
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; pieces[i]; i++) {
        g_autofree char *piece = i % 2 ? fill_field(pieces[i], facts) : g_strdup(pieces[i]);

        if (!piece)
            return NULL;
        g_string_append(text, piece);
    }
    return g_strdup(text->str);
}

char *sheet_phrase(const char *forms, const json_t *facts)
{
    g_auto(GStrv) choices = g_strsplit(forms, "|", -1);
    char *text = NULL;

    for (char **form = choices; *form && !text; form++)
        text = fill_form(*form, facts);
    return text;
}

void sheet_add(struct document *document, const json_t *facts)
{
    struct block *table = document_add_table(document, "lw");

    table_add_row(table, "", "", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autoptr(GString) text = g_string_new(NULL);

        for (size_t j = 0; j < MOST_PHRASES && lines[i].phrases[j]; j++) {
            g_autofree char *phrase = sheet_phrase(lines[i].phrases[j], facts);

            if (phrase)
                g_string_append_printf(text, "%s%s", text->len ? "; " : "", phrase);
        }
        if (text->len)
            table_add_row(table, lines[i].label, text->str, NULL);
    }
}
