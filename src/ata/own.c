#include "ata/own.h"

#include "ata/ahci/ahci.h"
#include "ata/mode.h"
#include "base/text.h"

struct own_disk {
    struct ata_disk *disk;
    struct ahci_port *port;
    json_t *original; /* the disk's facts under the kernel */
    char *mode;       /* the last that was set: a disk does not tell when it is in PIO */
    unsigned tags;
};

static json_t *facts_of(const struct ata_disk *disk)
{
    json_t *facts = json_object();

    identify_add_facts(disk->identify, facts);
    return facts;
}

bool own_check_wishes(const struct ata_disk *disk, const struct own_wishes *wishes, GError **error)
{
    g_autoptr(json_t) facts = facts_of(disk);
    const char *best =
        facts_text(facts, ata_mode_is_pio(wishes->mode) ? "ata.pio_max" : "ata.mode_max");
    unsigned tags = MAX(disk->identity.ncq_depth, 1);

    if (ata_mode_rank(wishes->mode) > ata_mode_rank(best))
        return refuse(error, "it has no %s; its best is %s", wishes->mode, best);
    if (wishes->tags > tags)
        return refuse(error, "its queue-depth is %u at most", tags);
    return !wishes->write_cache || facts_flag(facts, "ata.write_cache_supported") ||
           refuse(error, "it has no write cache that can be switched");
}

struct ata_identity own_identity(struct ata_identity identity, const struct own_wishes *wishes,
                                 bool controller_queues)
{
    identity.dma &= !ata_mode_is_pio(wishes->mode);
    if (!identity.dma || !controller_queues)
        identity.ncq_depth = 0;
    return identity;
}

static bool execute(const struct ata_disk *disk, struct ata_command command, void *data,
                    GError **error)
{
    struct ata_answer answer = ata_disk_execute(disk, command, data);
    g_autofree char *words =
        answer.outcome == ATA_DONE ? NULL : ata_describe_failure(&command, &answer);

    return !words || fail(error, "%s", words);
}

static bool identify_again(struct own_disk *own, GError **error)
{
    struct ata_disk *disk = own->disk;
    uint8_t sector[IDENTIFY_BYTES];

    if (!execute(disk, ata_identify(), sector, error))
        return false;
    if (!identify_same_disk(sector, disk->identify))
        return refuse(error, "another disk answers on its port");
    memcpy(disk->identify, sector, sizeof sector);
    disk->identity = identify_decode(sector);
    ahci_set_disk(own->port, sector);
    return true;
}

static void own_disk_free(struct own_disk *own)
{
    ahci_close(own->port);
    own->disk->tally.in_flight = NULL;
    json_decref(own->original);
    g_free(own->mode);
    g_free(own);
}

struct own_disk *own_disk_open(struct ata_disk *disk, struct pci_device *device, unsigned port,
                               uint64_t command_bytes, GError **error)
{
    struct ahci_port *started = ahci_open(device, port, error);

    if (!started)
        return NULL;

    struct ahci_abilities abilities = ahci_abilities(started);
    struct own_disk *own = g_new(struct own_disk, 1);
    uint64_t sectors = MIN(command_bytes, abilities.command_bytes) / disk->identity.sector_bytes;

    *own = (struct own_disk){disk, started, facts_of(disk)};
    disk->transport = &ata_ahci;
    disk->port = started;
    disk->fd = -1;
    disk->tally.in_flight = ahci_in_flight(started);
    disk->short_pio = !abilities.long_pio;
    disk->most_sectors = (uint32_t)CLAMP(sectors, 1, ata_most_sectors(&disk->identity));
    if (!identify_again(own, error)) {
        own_disk_free(own);
        return NULL;
    }
    /* The kernel left it in standby, and a spin-up must not fall into a slice. */
    ata_disk_execute(disk, ata_wake(), NULL);
    return own;
}

bool own_disk_close(struct own_disk *own, GError **error)
{
    const struct ata_identity *identity = &own->disk->identity;
    bool flushed = !identity->flush || execute(own->disk, ata_flush(identity), NULL, error);

    own_disk_free(own);
    return flushed;
}

static bool set_mode(struct own_disk *own, const char *mode, GError **error)
{
    if (text_equal(mode, own->mode))
        return true;
    g_free(own->mode);
    own->mode = g_strdup(mode);
    return execute(own->disk, ata_set_mode(mode), NULL, error);
}

static bool set_switch(struct own_disk *own, const char *fact, bool wanted,
                       struct ata_command (*command)(bool), GError **error)
{
    g_autoptr(json_t) before = facts_of(own->disk);

    if (facts_flag(before, fact) == wanted)
        return true;
    if (!execute(own->disk, command(wanted), NULL, error) || !identify_again(own, error))
        return false;

    g_autoptr(json_t) after = facts_of(own->disk);

    return facts_flag(after, fact) == wanted ||
           refuse(error, "it took %s, but nothing changed", command(wanted).name);
}

/* A reset may take these back to the disk's defaults, and the kernel's side had them so. */
static bool set_features(struct own_disk *own, const struct own_wishes *wishes, GError **error)
{
    const json_t *original = own->original;
    unsigned multi_count = (unsigned)or_zero(facts_number(original, "ata.multi_count"));
    bool caches = wishes->write_cache ? text_equal(wishes->write_cache, "on")
                                      : facts_flag(original, "ata.write_cache");

    return set_mode(own, wishes->mode ? wishes->mode : facts_text(original, "ata.mode_max"),
                    error) &&
           (!multi_count || multi_count == own->disk->identity.multi_count ||
            execute(own->disk, ata_set_multiple(multi_count), NULL, error)) &&
           set_switch(own, "ata.write_cache", caches, ata_set_write_cache, error) &&
           set_switch(own, "ata.look_ahead", facts_flag(original, "ata.look_ahead"),
                      ata_set_look_ahead, error);
}

bool own_disk_configure(struct own_disk *own, const struct own_wishes *wishes, GError **error)
{
    struct ata_disk *disk = own->disk;
    unsigned slots = ahci_abilities(own->port).tags;

    if (!ahci_set_interrupts(own->port, wishes->interrupts, error) ||
        !set_features(own, wishes, error) || !identify_again(own, error))
        return false;

    g_autoptr(json_t) now = facts_of(disk);

    disk->writes_through = json_is_false(json_object_get(now, "ata.write_cache"));
    disk->identity = own_identity(disk->identity, wishes, slots > 0);
    disk->tally.polled = !wishes->interrupts;
    own->tags =
        CLAMP(MIN(slots, disk->identity.ncq_depth), 1, wishes->tags ? wishes->tags : ATA_MOST_TAGS);
    ahci_set_tags(own->port, own->tags);
    return true;
}

void own_disk_add_facts(const struct own_disk *own, json_t *facts)
{
    g_autoptr(json_t) now = facts_of(own->disk);

    facts_set_text(facts, "driver", "own");
    facts_set_text(facts, "ata.mode", own->mode);
    facts_set_flag(facts, "ata.dma", own->disk->identity.dma);
    facts_set_flag(facts, "ata.ncq", own->tags > 1);
    facts_set_number(facts, "queue.depth", own->tags);
    if (json_object_get(now, "ata.write_cache")) {
        facts_set_flag(facts, "ata.write_cache", facts_flag(now, "ata.write_cache"));
        facts_set_flag(facts, "device.write_cache", facts_flag(now, "ata.write_cache"));
    }
}
