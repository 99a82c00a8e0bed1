#include "analysis/flaws.h"

#include "ata/mode.h"
#include "base/list.h"
#include "base/text.h"

#define BEST_ON_40_WIRES "UDMA2"
#define USB2_MBPS 480
#define FLASH_PAGE_BYTES 4096
/* Above what most disks, and most NVMe drives, are made to run at. */
#define HOT_DISK_C 60
#define HOT_FLASH_C 70

static double rank_of(const json_t *facts, const char *key)
{
    return ata_mode_rank(facts_text(facts, key));
}

static bool is_false(const json_t *facts, const char *key)
{
    return json_is_false(json_object_get(facts, key));
}

/* The best that both ends have, as far as they are known. */
static const char *common_mode(const json_t *facts)
{
    bool controller = rank_of(facts, "controller.mode_max") < rank_of(facts, "ata.mode_max");

    return facts_text(facts, controller ? "controller.mode_max" : "ata.mode_max");
}

static bool damaged(const json_t *facts, struct finding *finding)
{
    finding_set_text(finding, "The IDENTIFY data fails its checksum. It was edited or damaged, so "
                              "any of these facts may be wrong.");
    return is_false(facts, "ata.checksum_correct");
}

static bool runs_in_pio(const json_t *facts, struct finding *finding)
{
    const char *best = common_mode(facts);

    if (!is_false(facts, "ata.dma") || !(ata_mode_rank(best) >= ata_mode_rank("MWDMA0")))
        return false;
    finding_set_text(
        finding, "It runs in PIO, which is slow and costs CPU, though it could use %s. %s", best,
        facts_number(facts, "ata.slowdowns") > 0
            ? "The kernel fell back after errors: check the cable, then 'ioverdict reinit'."
            : "Look for libata.dma or libata.force on the kernel's command line.");
    return true;
}

static bool held_by_cable(const json_t *facts)
{
    return facts_number(facts, "ata.cable_wires") == 40 &&
           text_equal(facts_text(facts, "ata.mode"), BEST_ON_40_WIRES);
}

static bool narrow_cable(const json_t *facts, struct finding *finding)
{
    const char *best = common_mode(facts);

    if (!held_by_cable(facts) || !(ata_mode_rank(best) > ata_mode_rank(BEST_ON_40_WIRES)))
        return false;
    finding_set_text(finding,
                     "A 40-wire cable holds it to " BEST_ON_40_WIRES
                     " (%s). With an 80-wire cable it could use %s (%s).",
                     format_value(ata_mode_bytes_per_s(BEST_ON_40_WIRES), UNIT_BYTES_PER_S).text,
                     best, format_value(ata_mode_bytes_per_s(best), UNIT_BYTES_PER_S).text);
    return true;
}

/* On a serial link the mode's number means nothing. Without the controller's best it may be right.
 */
static bool lowered_mode(const json_t *facts, struct finding *finding)
{
    bool slowed = facts_number(facts, "ata.slowdowns") > 0;

    if (!text_equal(facts_text(facts, "ata.transport"), "PATA") || !facts_flag(facts, "ata.dma") ||
        held_by_cable(facts) || !(slowed || facts_text(facts, "controller.mode_max")) ||
        !(rank_of(facts, "ata.mode") < ata_mode_rank(common_mode(facts))))
        return false;
    finding_set_text(
        finding, "It runs in %s, though it could use %s. %s", facts_text(facts, "ata.mode"),
        common_mode(facts),
        slowed ? "The kernel lowered it after errors: check the cable, then 'ioverdict reinit'."
               : "'dmesg' may say why.");
    return true;
}

static bool slow_sata_link(const json_t *facts, struct finding *finding)
{
    double now = facts_number(facts, "ata.link_gbps");
    double disk = facts_number(facts, "ata.link_max_gbps");
    double controller = facts_number(facts, "controller.link_max_gbps");

    if (!(now < disk) || now >= controller)
        return false;
    if (is_known(controller))
        finding_set_text(
            finding,
            "The link runs at %g Gb/s, though both ends have %g Gb/s. Check the cable, "
            "the port, a jumper on the disk and libata.force.",
            now, fmin(disk, controller));
    else
        finding_set_text(
            finding,
            "The link runs at %g Gb/s, though the disk has %g Gb/s. Either the controller "
            "has no more, or the link was lowered.",
            now, disk);
    return true;
}

/* A bridge or an adapter for many disks may well have more lanes than it was given. */
static bool slow_pcie_link(const json_t *facts, struct finding *finding)
{
    double speed = facts_number(facts, "pcie.speed_gts");
    double lanes = facts_number(facts, "pcie.lanes");
    double best_speed = facts_number(facts, "pcie.speed_max_gts");
    double best_lanes = facts_number(facts, "pcie.lanes_max");
    bool slot_is_limit =
        speed >= fmin(best_speed, facts_number(facts, "pcie.slot_speed_max_gts")) &&
        lanes >= fmin(best_lanes, facts_number(facts, "pcie.slot_lanes_max"));

    if (!text_equal(facts_text(facts, "device.bus"), "NVMe") ||
        !is_known(speed + lanes + best_speed + best_lanes) ||
        !(speed < best_speed || lanes < best_lanes))
        return false;
    finding_set_text(finding,
                     "The PCIe link runs at %g GT/s x%g, though the drive has %g GT/s x%g. %s",
                     speed, lanes, best_speed, best_lanes,
                     slot_is_limit ? "The slot has no more."
                                   : "Check its seating, and whether the slot shares its lanes.");
    return true;
}

static bool slow_usb_link(const json_t *facts, struct finding *finding)
{
    double speed = facts_number(facts, "usb.speed_mbps");

    finding_set_text(
        finding,
        "The USB link runs at %g Mb/s, which carries less than a disk delivers. If the "
        "device has USB 3, try another port or cable.",
        speed);
    return speed <= USB2_MBPS;
}

static bool ncq_off(const json_t *facts, struct finding *finding)
{
    if (!facts_flag(facts, "ata.ncq_supported") || !is_false(facts, "ata.ncq"))
        return false;
    finding_set_text(
        finding, "NCQ is off, so the disk holds one command where it could hold %g. %s",
        facts_number(facts, "ata.ncq_depth"),
        facts_number(facts, "queue.depth") > 1
            ? "The kernel turned it off after errors or for PIO; 'ioverdict reinit' may help."
        : text_equal(facts_text(facts, "driver"), "ahci")
            ? "Try 'ioverdict set DEVICE queue-depth=32', and look for noncq on the kernel's "
              "command line."
            : "This controller or bridge may lack it, as one in IDE mode does.");
    return true;
}

/* The kernel's offset allows for disks that are themselves shifted. Flash does not own up to its
 * pages. */
static bool misaligned(const json_t *facts, struct finding *finding)
{
    double start = facts_number(facts, "partition.start_bytes");
    double physical = facts_number(facts, "queue.physical_block_size");
    bool off_sector = facts_number(facts, "partition.alignment_offset") > 0;
    bool off_page = facts_number(facts, "queue.rotational") == 0 && physical < FLASH_PAGE_BYTES &&
                    fmod(start, FLASH_PAGE_BYTES) > 0;

    if (!facts_text(facts, "partition.name") || (!off_sector && !off_page))
        return false;
    finding_set_text(
        finding,
        "%s starts at byte %.0f, within one of the disk's %s, so a small write makes the disk "
        "read and rewrite two. Start it on a multiple of 1 MiB.",
        facts_text(facts, "partition.name"), start,
        off_sector ? "physical sectors" : "4 KiB flash pages");
    return true;
}

static bool cable_errors(const json_t *facts, struct finding *finding)
{
    double count = facts_number(facts, "health.crc_errors");

    finding_set_text(
        finding,
        "CRC errors on the cable, in the disk's whole life: %.0f. If the count still grows, "
        "change the cable; each costs a retry, and the kernel slows the link.",
        count);
    return count > 0;
}

static bool medium_errors(const json_t *facts, struct finding *finding)
{
    double count = or_zero(facts_number(facts, "health.reallocated_sectors")) +
                   or_zero(facts_number(facts, "health.pending_sectors")) +
                   or_zero(facts_number(facts, "health.media_errors"));

    finding_set_text(
        finding,
        "Bad sectors or media errors: %.0f. Reads near them are slow, and the disk may be failing.",
        count);
    return count > 0;
}

static bool hot(const json_t *facts, struct finding *finding)
{
    double celsius = facts_number(facts, "health.temperature_c");

    finding_set_text(finding, "It is at %g C, where a drive may slow itself down.", celsius);
    return celsius >= (facts_number(facts, "queue.rotational") == 0 ? HOT_FLASH_C : HOT_DISK_C);
}

/* A log tells what the driver did, and seldom what the disk could do. */
static bool logged_pio(const json_t *facts, struct finding *finding)
{
    finding_set_text(finding, "It runs in PIO, which is slow and costs CPU.");
    return facts_flag(facts, DESCRIBED_BY_LOG) && is_false(facts, "ata.dma") && !common_mode(facts);
}

static bool logged_cable(const json_t *facts, struct finding *finding)
{
    finding_set_text(finding,
                     "The driver found a 40-wire cable, and holds it to " BEST_ON_40_WIRES " (%s).",
                     format_value(ata_mode_bytes_per_s(BEST_ON_40_WIRES), UNIT_BYTES_PER_S).text);
    return facts_flag(facts, DESCRIBED_BY_LOG) && held_by_cable(facts) && !common_mode(facts);
}

static bool logged_slower_link(const json_t *facts, struct finding *finding)
{
    finding_set_text(finding, "The link fell from %g to %g Gb/s. Check the cable and the port.",
                     facts_number(facts, "log.link_gbps"), facts_number(facts, "ata.link_gbps"));
    return facts_number(facts, "log.link_gbps") > facts_number(facts, "ata.link_gbps");
}

static bool logged_errors(const json_t *facts, struct finding *finding)
{
    if (facts_number(facts, "log.crc_errors") > 0)
        finding_set_text(finding, "The kernel logged CRC errors, which come from the cable or its "
                                  "plugs. Each costs a retry, and the kernel slows the link.");
    else if (facts_number(facts, "log.errors") > 0)
        finding_set_text(finding, "Errors or timeouts that the kernel logged: %.0f.",
                         facts_number(facts, "log.errors"));
    return finding->text;
}

static const struct {
    const char *id;
    bool (*applies)(const json_t *facts, struct finding *finding);
} flaws[] = {
    {"damaged", damaged},
    {"transfer-mode", runs_in_pio},
    {"transfer-mode", narrow_cable},
    {"transfer-mode", lowered_mode},
    {"transfer-mode", logged_pio},
    {"transfer-mode", logged_cable},
    {"link-speed", logged_slower_link},
    {"link-speed", slow_sata_link},
    {"link-speed", slow_pcie_link},
    {"link-speed", slow_usb_link},
    {"queue-depth", ncq_off},
    {"misaligned", misaligned},
    {"device-errors", cable_errors},
    {"device-errors", medium_errors},
    {"device-errors", logged_errors},
    {"hot", hot},
};

static void add_flaws_of(struct result *result, const struct setup *setup)
{
    for (size_t i = 0; i < G_N_ELEMENTS(flaws); i++) {
        struct finding *finding =
            result_add_finding(result, flaws[i].id, FINDING_NOTE, setup->name, NULL);

        if (!flaws[i].applies(setup->facts, finding))
            g_ptr_array_remove_index(result->findings, result->findings->len - 1);
    }
}

void add_flaws(struct result *result)
{
    FOR_EACH (const struct setup, setup, result->setups)
        add_flaws_of(result, setup);
}

void add_logged_flaws(struct result *result)
{
    FOR_EACH (const struct setup, setup, result->setups)
        if (facts_flag(setup->facts, DESCRIBED_BY_LOG) && !result->judged)
            add_flaws_of(result, setup);
}
