#include "os/libata.h"

#include "base/list.h"
#include "base/text.h"
#include "os/block.h"
#include "os/sysfs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>

enum {
    VPD_IDENTIFY_AT = 60,
    AHCI_SPEED_SHIFT = 20,
    KLOG_READ_ALL = 3,
    KLOG_SIZE = 10,
};

/* The kernel's log names an Ultra DMA mode by its rate. */
static const char *const udma_rates[] = {"16", "25", "33", "44", "66", "100", "133"};

/* Where a disk is in the driver's own tree. */
struct seat {
    char *channel;
    char *link;
    char *device;
    char *host;
    char *name; /* "1.00", as in the kernel's log */
};

static void seat_clear(struct seat *seat)
{
    g_free(seat->channel);
    g_free(seat->link);
    g_free(seat->device);
    g_free(seat->host);
    g_free(seat->name);
}

typedef struct seat seat_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(seat_t, seat_clear)

char *libata_channel(const char *disk)
{
    return sysfs_above(disk, "ata_port");
}

/* Its SCSI address is HOST:BUS:TARGET:0. BUS is a multiplier's port; TARGET is master or slave. */
static struct seat seat_of(const char *disk)
{
    g_autofree char *channel = libata_channel(disk);
    g_autofree char *address = sysfs_link_name(disk, "device");
    g_auto(GStrv) parts = g_strsplit(address ? address : "", ":", -1);

    if (!channel || g_strv_length(parts) != 4 || !g_str_has_prefix(block_name(channel), "ata"))
        return (struct seat){0};

    const char *port = block_name(channel) + strlen("ata");
    g_autofree char *branch = g_strdup_printf("link%s.%s", port, parts[1]);
    g_autofree char *link = g_strdup(sysfs_has(channel, branch) ? branch + strlen("link") : port);

    return (struct seat){
        .link = g_strdup_printf("%s/link%s/ata_link/link%s", channel, link, link),
        .device = g_strdup_printf("%s/link%s/dev%s.%s/ata_device/dev%s.%s", channel, link, link,
                                  parts[2], link, parts[2]),
        .host = g_strdup_printf("%s/host%s/scsi_host/host%s", channel, parts[0], parts[0]),
        .name = g_strdup_printf("%s.%02lu", port,
                                strtoul(parts[1], NULL, 10) + strtoul(parts[2], NULL, 10)),
        .channel = g_strdup(channel),
    };
}

double libata_channel_number(const char *disk)
{
    g_autofree char *channel = libata_channel(disk);
    g_autofree char *file =
        channel ? g_strconcat("ata_port/", block_name(channel), "/port_no", NULL) : NULL;

    return channel ? sysfs_number(channel, file) : NAN;
}

GPtrArray *libata_channel_disks(const char *channel)
{
    g_autoptr(GPtrArray) all = sysfs_list("/sys", "block");
    g_autofree char *prefix = g_strconcat(channel, "/", NULL);
    GPtrArray *disks = LIST_OF(g_free);

    FOR_EACH (const char, disk, all)
        if (g_str_has_prefix(disk, prefix))
            g_ptr_array_add(disks, g_strdup(disk));
    return disks;
}

static bool identify_from_words(const char *text, uint8_t sector[IDENTIFY_BYTES])
{
    for (int i = 0; i < IDENTIFY_BYTES; i += 2) {
        char *end;
        unsigned long word = strtoul(text, &end, 16);

        if (end == text)
            return false;
        sector[i] = (uint8_t)word;
        sector[i + 1] = (uint8_t)(word >> 8);
        text = end;
    }
    return true;
}

bool libata_identify(const char *disk, uint8_t sector[IDENTIFY_BYTES])
{
    g_auto(seat_t) seat = seat_of(disk);
    g_autofree char *words = seat.device ? sysfs_text(seat.device, "id") : NULL;
    g_autofree char *path = g_build_filename(disk, "device/vpd_pg89", NULL);
    g_autofree char *page = NULL;
    gsize length;

    if (words)
        return identify_from_words(words, sector);
    if (!g_file_get_contents(path, &page, &length, NULL) ||
        length < VPD_IDENTIFY_AT + IDENTIFY_BYTES)
        return false;
    memcpy(sector, page + VPD_IDENTIFY_AT, IDENTIFY_BYTES);
    return true;
}

/* "XFER_MW_DMA_2" is MWDMA2. Kernels before 5.19 print a list that means nothing. */
static void add_mode(const char *device, json_t *facts)
{
    g_autofree char *text = sysfs_text(device, "xfer_mode");

    if (!text || !g_regex_match_simple("^XFER_[A-Z_]+_[0-9]$", text, 0, 0))
        return;

    g_auto(GStrv) parts = g_strsplit(text, "_", -1);
    g_autofree char *mode = g_strjoinv("", parts + 1);

    facts_set_text(facts, "ata.mode", mode);
    facts_set_flag(facts, "ata.dma", !g_str_has_prefix(mode, "PIO"));
}

void libata_add_facts(const char *disk, json_t *facts)
{
    g_auto(seat_t) seat = seat_of(disk);

    if (!seat.channel)
        return;

    g_autofree char *port = g_strconcat("ata", seat.name, NULL);
    g_autofree char *abilities = sysfs_text(seat.host, "ahci_host_caps");
    g_autofree char *power = sysfs_text(seat.host, "link_power_management_policy");
    unsigned long generation =
        abilities ? strtoul(abilities, NULL, 16) >> AHCI_SPEED_SHIFT & 15 : 0;

    add_mode(seat.device, facts);
    facts_set_text(facts, "ata.port", port);
    facts_set_number(facts, "ata.link_gbps", sysfs_number(seat.link, "sata_spd"));
    facts_set_number(facts, "ata.link_limit_gbps", sysfs_number(seat.link, "sata_spd_limit"));
    facts_set_text(facts, "ata.link_power", power);
    facts_set_number(facts, "ata.slowdowns", sysfs_number(seat.device, "spdn_cnt"));
    if (generation >= 1 && generation <= 3)
        facts_set_number(facts, "controller.link_max_gbps", 0.75 * (1 << generation));
}

static char *read_kernel_log(void)
{
    int size = klogctl(KLOG_SIZE, NULL, 0);
    char *log = g_malloc((size_t)MAX(size, 0) + 1);
    int length = size > 0 ? klogctl(KLOG_READ_ALL, log, size) : 0;

    log[MAX(length, 0)] = '\0';
    return log;
}

static char *mode_of_logged(const char *text)
{
    g_autofree char *mode = g_strndup(text, strcspn(text, " \n"));

    for (size_t i = 0; i < G_N_ELEMENTS(udma_rates); i++)
        if (g_str_has_prefix(mode, "UDMA/") && text_equal(mode + strlen("UDMA/"), udma_rates[i]))
            return g_strdup_printf("UDMA%zu", i);
    return g_steal_pointer(&mode);
}

/* "ata1: PATA max UDMA/100 cmd 0x1f0 ..." and "ata1.00: limited to UDMA/33 due to 40-wire cable" */
void libata_add_logged_facts(const char *disk, json_t *facts)
{
    g_auto(seat_t) seat = seat_of(disk);

    if (!seat.channel)
        return;

    g_autofree char *log = read_kernel_log();
    g_autofree char *cable = g_strdup_printf("ata%s: limited to UDMA/33 due to 40-wire", seat.name);

    for (const char *kind = "PS"; *kind; kind++) {
        g_autofree char *start = g_strdup_printf("%s: %cATA max ", block_name(seat.channel), *kind);
        const char *line = g_strrstr(log, start);
        g_autofree char *mode = line ? mode_of_logged(line + strlen(start)) : NULL;

        facts_set_text(facts, "controller.mode_max", mode);
    }
    if (strstr(log, cable))
        facts_set_number(facts, "ata.cable_wires", 40);
}

char *libata_mode_parameter(const char *disk, const char *mode)
{
    g_auto(seat_t) seat = seat_of(disk);
    g_autofree char *lower = g_ascii_strdown(mode, -1);

    return seat.name ? g_strdup_printf("libata.force=%s:%s", seat.name, lower) : NULL;
}

static bool check_stored(int problem, const char *action, const char *folder, GError **error)
{
    return !problem || refuse(error, "cannot %s %s: %s%s", action, block_name(folder),
                              g_strerror(problem), problem == EACCES ? "; it needs root" : "");
}

/* The write returns when the reset is over; a new disk appears a little later. */
bool libata_reset(const char *channel, GError **error)
{
    g_autoptr(GPtrArray) hosts = sysfs_match(channel, "host*");
    g_autofree char *scan =
        hosts->len ? g_strconcat("scsi_host/", block_name(hosts->pdata[0]), "/scan", NULL) : NULL;

    return check_stored(scan ? sysfs_store(hosts->pdata[0], scan, "- - -") : ENOENT, "reset",
                        channel, error);
}

bool libata_detach(const char *disk, GError **error)
{
    return check_stored(sysfs_store(disk, "device/delete", "1"), "detach", disk, error);
}
