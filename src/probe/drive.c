#include "probe/drive.h"

#include "ata/disk.h"
#include "ata/smart.h"
#include "base/text.h"
#include "os/disk.h"
#include "os/nvme.h"
#include "os/scsi.h"

#include <fcntl.h>
#include <unistd.h>

/* Of CHECK POWER MODE; anything less is a kind of standby. */
#define LEAST_AWAKE_COUNT 0x41

static void add_ata_facts(const char *disk, const uint8_t *identify, json_t *facts)
{
    double size_bytes = facts_number(facts, "device.size_bytes");

    identify_add_facts(identify, facts);
    libata_add_facts(disk, facts);
    /* What can be used is what the kernel sees. */
    facts_set_number(facts, "device.size_bytes", size_bytes);
    facts_set_flag(facts, "ata.ncq",
                   facts_flag(facts, "ata.ncq_supported") && facts_flag(facts, "ata.dma") &&
                       facts_number(facts, "queue.depth") > 1);
    /* Only a serial link has a speed, though a bridged or early disk claims none. */
    if (is_known(facts_number(facts, "ata.link_gbps"))) {
        facts_set_text(facts, "ata.transport", "SATA");
        json_object_del(facts, "ata.cable_wires");
    }
}

void drive_add_facts(const char *disk, json_t *facts)
{
    uint8_t identify[IDENTIFY_BYTES];

    disk_add_facts(disk, facts);
    if (!libata_identify(disk, identify) || !identify_check(identify, NULL))
        return;

    g_autofree char *channel = libata_channel(disk);
    struct ata_identity identity = identify_decode(identify);

    /* A RAID volume or an emulator may give the data of some other disk. */
    if (channel || (double)identity.sectors * identity.sector_bytes ==
                       facts_number(facts, "device.size_bytes"))
        add_ata_facts(disk, identify, facts);
}

static bool is_asleep(const struct ata_disk *ata)
{
    struct ata_answer answer = ata_disk_execute(ata, ata_check_power(), NULL);

    return answer.outcome == ATA_DONE && answer.status && answer.count < LEAST_AWAKE_COUNT;
}

static void ask_ata(const char *disk, int fd, json_t *facts)
{
    g_autoptr(ata_disk_t) ata = ata_disk_open(fd, NULL);
    uint8_t smart[IDENTIFY_BYTES];

    if (!ata)
        return;
    add_ata_facts(disk, ata->identify, facts);
    if (is_asleep(ata)) {
        facts_set_flag(facts, "ata.asleep", true);
        return;
    }
    if (ata->identity.smart && ata_disk_execute(ata, ata_smart_read(), smart).outcome == ATA_DONE)
        smart_add_facts(smart, facts);
    /* After errors the kernel turns NCQ off, and shows it nowhere. */
    if (facts_flag(facts, "ata.ncq") && facts_text(facts, "ata.port"))
        facts_set_flag(facts, "ata.ncq", ata_disk_check_protocol(ata, ATA_NCQ, NULL));
}

void drive_ask(const char *disk, json_t *facts)
{
    const char *bus = facts_text(facts, "device.bus");
    /* Sticks and card readers may hang on an ATA command, so udev too asks only fixed disks. */
    bool may_be_ata = facts_text(facts, "ata.model") ||
                      (text_equal(bus, "USB") && facts_number(facts, "device.removable") == 0);
    int fd = may_be_ata || text_equal(bus, "SCSI") ? block_open(disk, O_RDONLY) : -1;

    if (nvme_is_disk(disk))
        nvme_ask(disk, facts);
    else if (fd >= 0 && may_be_ata)
        ask_ata(disk, fd, facts);
    else if (fd >= 0)
        facts_set_number(facts, "health.temperature_c", scsi_temperature_c(fd));
    if (fd >= 0)
        close(fd);
    libata_add_logged_facts(disk, facts);
}
