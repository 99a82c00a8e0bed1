/* Word and bit numbers are those of ACS-3, and of ATA/ATAPI-7 for the parallel cable. */
#include "ata/identify.h"

#include <math.h>
#include <string.h>

enum word {
    WORD_GENERAL = 0,
    WORD_CYLINDERS = 1,
    WORD_HEADS = 3,
    WORD_TRACK_SECTORS = 6,
    WORD_SERIAL = 10,
    WORD_BUFFER_SECTORS = 21,
    WORD_FIRMWARE = 23,
    WORD_MODEL = 27,
    WORD_MULTI_MAX = 47,
    WORD_CAPABILITIES = 49,
    WORD_OLD_PIO = 51,
    WORD_VALID = 53,
    WORD_MULTI = 59,
    WORD_SECTORS_28 = 60,
    WORD_MWDMA = 63,
    WORD_PIO = 64,
    WORD_ADDITIONAL = 69,
    WORD_QUEUE_DEPTH = 75,
    WORD_SATA = 76,
    WORD_SATA_SPEED = 77,
    WORD_STANDARDS = 80,
    WORD_SUPPORTED = 82, /* and the next two */
    WORD_ENABLED = 85,   /* likewise */
    WORD_UDMA = 88,
    WORD_APM_LEVEL = 91,
    WORD_RESET = 93,
    WORD_ACOUSTIC_LEVEL = 94,
    WORD_SECTORS_48 = 100,
    WORD_SECTOR_SIZE = 106,
    WORD_SECTOR_WORDS = 117,
    WORD_SECURITY = 128,
    WORD_DATA_SET = 169,
    WORD_ALIGNMENT = 209,
    WORD_ROTATION = 217,
    WORD_SECTORS_EXTENDED = 230,
    WORD_INTEGRITY = 255,
};

/* Bits of the three words of features, counted through. */
enum feature {
    FEATURE_SMART = 0,
    FEATURE_WRITE_CACHE = 5,
    FEATURE_LOOK_AHEAD = 6,
    FEATURE_APM = 16 + 3,
    FEATURE_ACOUSTIC = 16 + 9,
    FEATURE_LBA48 = 16 + 10,
    FEATURE_FLUSH = 16 + 12,
    FEATURE_FLUSH_EXT = 16 + 13,
    FEATURE_FUA = 32 + 6,
};

enum {
    SERIAL_WORDS = 10,
    FIRMWARE_WORDS = 4,
    MODEL_WORDS = 20,
    INTEGRITY_SIGNATURE = 0xa5,
    COMPACT_FLASH_SIGNATURE = 0x848a,
    DELKIN_FLASH_SIGNATURE = 0x844a,
    SLOWEST_RPM = 0x401,
};

/* For each, a fact that it is there and, if it is, one that it is switched on. */
static const struct {
    enum feature feature;
    const char *supported;
    const char *enabled;
} feature_facts[] = {
    {FEATURE_WRITE_CACHE, "ata.write_cache_supported", "ata.write_cache"},
    {FEATURE_LOOK_AHEAD, "ata.look_ahead_supported", "ata.look_ahead"},
    {FEATURE_SMART, "ata.smart_supported", "ata.smart"},
    {FEATURE_LBA48, "ata.lba48"},
    {FEATURE_FUA, "ata.fua"},
};

static const char *const standards[] = {
    [1] = "ATA-1", "ATA-2", "ATA-3", "ATA/ATAPI-4", "ATA/ATAPI-5", "ATA/ATAPI-6", "ATA/ATAPI-7",
    "ATA8-ACS",    "ACS-2", "ACS-3", "ACS-4",       "ACS-5",       "ACS-6",
};

static unsigned word(const uint8_t *id, unsigned index)
{
    return id[2 * index] | (unsigned)id[2 * index + 1] << 8;
}

static bool bit(const uint8_t *id, unsigned index, unsigned number)
{
    return word(id, index) >> number & 1;
}

static uint64_t long_number(const uint8_t *id, unsigned index, unsigned words)
{
    uint64_t number = 0;

    while (words--)
        number = number << 16 | word(id, index + words);
    return number;
}

/* For a word that is all ones or all zeros where it is not filled in. */
static unsigned filled(const uint8_t *id, unsigned index)
{
    return word(id, index) == 0xffff ? 0 : word(id, index);
}

/* For a word whose top bits are 01 where it is filled in. */
static unsigned vouched(const uint8_t *id, unsigned index)
{
    return word(id, index) >> 14 == 1 ? word(id, index) : 0;
}

/* -1 if none is set. */
static int top_bit(unsigned bits)
{
    return g_bit_nth_msf(bits, -1);
}

/* The second word vouches for the first two, and the third for itself. */
static bool supports(const uint8_t *id, enum feature feature)
{
    return vouched(id, WORD_SUPPORTED + MAX(feature / 16, 1)) &&
           bit(id, WORD_SUPPORTED + feature / 16, feature % 16);
}

static bool enables(const uint8_t *id, enum feature feature)
{
    return supports(id, feature) && vouched(id, WORD_ENABLED + 2) &&
           bit(id, WORD_ENABLED + feature / 16, feature % 16);
}

/* Two letters to a word, the first in its high byte. */
static char *text_at(const uint8_t *id, unsigned index, unsigned words)
{
    char *text = g_malloc0(2 * words + 1);

    for (unsigned i = 0; i < 2 * words; i++)
        text[i] = (char)(id[2 * index + (i ^ 1)] ? id[2 * index + (i ^ 1)] : ' ');
    return g_strstrip(text);
}

static bool has_checksum(const uint8_t *id)
{
    return (word(id, WORD_INTEGRITY) & 0xff) == INTEGRITY_SIGNATURE;
}

bool ata_sector_sums_to_zero(const uint8_t sector[IDENTIFY_BYTES])
{
    unsigned sum = 0;

    for (int i = 0; i < IDENTIFY_BYTES; i++)
        sum += sector[i];
    return sum % 256 == 0;
}

unsigned identify_likeness(const uint8_t sector[IDENTIFY_BYTES])
{
    unsigned capabilities = word(sector, WORD_CAPABILITIES);
    unsigned heads = word(sector, WORD_HEADS);
    const bool marks[] = {
        has_checksum(sector),
        word(sector, WORD_MULTI_MAX) >> 8 == 0x80,
        capabilities && !(capabilities & 0xfc),
        heads >= 1 && heads <= 16,
        word(sector, WORD_VALID) && (word(sector, WORD_VALID) & 0xff) <= 7 &&
            bit(sector, WORD_VALID, 1),
        vouched(sector, WORD_SUPPORTED + 1) && vouched(sector, WORD_ENABLED + 2),
    };
    unsigned count = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        count += marks[i];
    return count;
}

bool identify_check(const uint8_t sector[IDENTIFY_BYTES], GError **error)
{
    unsigned general = word(sector, WORD_GENERAL);
    g_autofree char *model = text_at(sector, WORD_MODEL, MODEL_WORDS);
    unsigned odd_letters = 0;

    for (const char *at = model; *at; at++)
        odd_letters += !g_ascii_isprint(*at);
    if (!*model || odd_letters > MODEL_WORDS / 4 || identify_likeness(sector) < 2)
        return refuse(error, "this is not what an ATA disk answers to IDENTIFY DEVICE");
    if (general >> 14 == 2 && general != COMPACT_FLASH_SIGNATURE &&
        general != DELKIN_FLASH_SIGNATURE)
        return refuse(error, "%s is a packet device, such as an optical drive, and no disk", model);
    return true;
}

static uint64_t sector_count(const uint8_t *id)
{
    uint64_t extended =
        filled(id, WORD_ADDITIONAL) >> 3 & 1 ? long_number(id, WORD_SECTORS_EXTENDED, 3) : 0;
    uint64_t wide = extended ? extended : long_number(id, WORD_SECTORS_48, 3);

    if (!bit(id, WORD_CAPABILITIES, 9))
        return (uint64_t)word(id, WORD_CYLINDERS) * word(id, WORD_HEADS) *
               word(id, WORD_TRACK_SECTORS);
    return supports(id, FEATURE_LBA48) && wide ? wide : long_number(id, WORD_SECTORS_28, 2);
}

struct ata_identity identify_decode(const uint8_t sector[IDENTIFY_BYTES])
{
    bool long_sectors = vouched(sector, WORD_SECTOR_SIZE) >> 12 & 1;
    bool queues = filled(sector, WORD_SATA) >> 8 & 1;

    return (struct ata_identity){
        .sectors = sector_count(sector),
        .sector_bytes =
            long_sectors ? 2 * (uint32_t)long_number(sector, WORD_SECTOR_WORDS, 2) : 512,
        .multi_count = bit(sector, WORD_MULTI, 8) ? word(sector, WORD_MULTI) & 0xff : 0,
        .ncq_depth = queues ? (word(sector, WORD_QUEUE_DEPTH) & 31) + 1 : 0,
        .lba = bit(sector, WORD_CAPABILITIES, 9),
        .lba48 = supports(sector, FEATURE_LBA48),
        .dma = bit(sector, WORD_CAPABILITIES, 8),
        .flush = supports(sector, FEATURE_FLUSH),
        .flush_ext = supports(sector, FEATURE_FLUSH_EXT),
        .smart = enables(sector, FEATURE_SMART),
    };
}

bool identify_same_disk(const uint8_t a[IDENTIFY_BYTES], const uint8_t b[IDENTIFY_BYTES])
{
    return memcmp(a + 2 * WORD_SERIAL, b + 2 * WORD_SERIAL, 2 * SERIAL_WORDS) == 0 &&
           memcmp(a + 2 * WORD_MODEL, b + 2 * WORD_MODEL, 2 * MODEL_WORDS) == 0 &&
           sector_count(a) == sector_count(b) &&
           identify_decode(a).sector_bytes == identify_decode(b).sector_bytes;
}

bool identify_same_settings(const uint8_t a[IDENTIFY_BYTES], const uint8_t b[IDENTIFY_BYTES])
{
    return word(a, WORD_MULTI) == word(b, WORD_MULTI) &&
           word(a, WORD_MWDMA) == word(b, WORD_MWDMA) && word(a, WORD_UDMA) == word(b, WORD_UDMA) &&
           word(a, WORD_ENABLED) == word(b, WORD_ENABLED);
}

/* A later call overrides an earlier one, so the faster family comes last. */
static void set_mode(json_t *facts, const char *key, const char *family, int number)
{
    g_autofree char *name = number >= 0 ? g_strdup_printf("%s%d", family, number) : NULL;

    facts_set_text(facts, key, name);
}

/* The disk does not tell which PIO mode is in force. */
static void add_modes(const uint8_t *id, json_t *facts)
{
    unsigned fast_pio = bit(id, WORD_VALID, 1) ? word(id, WORD_PIO) & 3 : 0;
    unsigned mwdma = bit(id, WORD_CAPABILITIES, 8) ? word(id, WORD_MWDMA) & 0x0707 : 0;
    unsigned udma = bit(id, WORD_VALID, 2) ? filled(id, WORD_UDMA) : 0;
    int pio = fast_pio ? 3 + top_bit(fast_pio) : (int)MIN(word(id, WORD_OLD_PIO) >> 8, 2);

    set_mode(facts, "ata.mode", "MWDMA", top_bit(mwdma >> 8));
    set_mode(facts, "ata.mode", "UDMA", top_bit(udma >> 8));
    set_mode(facts, "ata.mode_max", "PIO", pio);
    set_mode(facts, "ata.mode_max", "MWDMA", top_bit(mwdma & 0xff));
    set_mode(facts, "ata.mode_max", "UDMA", top_bit(udma & 0xff));
    set_mode(facts, "ata.pio_max", "PIO", pio);
    facts_set_flag(facts, "ata.dma", (mwdma | udma) >> 8);
}

static double link_gbps(int generation)
{
    return generation >= 1 && generation <= 3 ? 0.75 * (1 << generation) : NAN;
}

static void add_link(const uint8_t *id, json_t *facts)
{
    unsigned sata = filled(id, WORD_SATA);
    unsigned reset = vouched(id, WORD_RESET);

    facts_set_text(facts, "ata.transport", sata ? "SATA" : "PATA");
    facts_set_number(facts, "ata.link_max_gbps", link_gbps(top_bit(sata & 0x0e)));
    if (sata)
        facts_set_number(facts, "ata.link_gbps",
                         link_gbps((int)(filled(id, WORD_SATA_SPEED) >> 1 & 7)));
    else if (reset)
        facts_set_number(facts, "ata.cable_wires", reset >> 13 & 1 ? 80 : 40);
}

static double unless_zero(double number)
{
    return number > 0 ? number : NAN;
}

static void add_medium(const uint8_t *id, const struct ata_identity *identity, json_t *facts)
{
    unsigned size = vouched(id, WORD_SECTOR_SIZE);
    unsigned rotation = filled(id, WORD_ROTATION);
    double sector_bytes = unless_zero(identity->sector_bytes);

    facts_set_number(facts, "ata.sectors", unless_zero((double)identity->sectors));
    facts_set_number(facts, "device.size_bytes",
                     unless_zero((double)identity->sectors * sector_bytes));
    facts_set_number(facts, "ata.sector_bytes", sector_bytes);
    facts_set_number(facts, "ata.physical_sector_bytes",
                     sector_bytes * (size >> 13 & 1 ? 1 << (size & 15) : 1));
    if (vouched(id, WORD_ALIGNMENT))
        facts_set_number(facts, "ata.alignment_sectors", word(id, WORD_ALIGNMENT) & 0x3fff);
    if (rotation == 1 || rotation >= SLOWEST_RPM)
        facts_set_flag(facts, "ata.solid_state", rotation == 1);
    if (rotation >= SLOWEST_RPM)
        facts_set_number(facts, "ata.rpm", rotation);
    facts_set_number(facts, "ata.buffer_bytes",
                     unless_zero(512.0 * filled(id, WORD_BUFFER_SECTORS)));
    facts_set_flag(facts, "ata.trim", filled(id, WORD_DATA_SET) & 1);
    if (filled(id, WORD_ADDITIONAL) & 3)
        facts_set_flag(facts, "ata.shingled", true);
}

static void add_features(const uint8_t *id, json_t *facts)
{
    for (size_t i = 0; i < G_N_ELEMENTS(feature_facts); i++) {
        enum feature feature = feature_facts[i].feature;

        facts_set_flag(facts, feature_facts[i].supported, supports(id, feature));
        /* A disk from before these words may well have a cache, and not say so. */
        if (feature_facts[i].enabled && vouched(id, WORD_ENABLED + 2))
            facts_set_flag(facts, feature_facts[i].enabled, enables(id, feature));
    }
    if (enables(id, FEATURE_APM))
        facts_set_number(facts, "ata.power_level", word(id, WORD_APM_LEVEL) & 0xff);
    if (enables(id, FEATURE_ACOUSTIC))
        facts_set_number(facts, "ata.acoustic_level", word(id, WORD_ACOUSTIC_LEVEL) & 0xff);
    if ((filled(id, WORD_SECURITY) & 5) == 5)
        facts_set_flag(facts, "ata.locked", true);
}

void identify_add_facts(const uint8_t sector[IDENTIFY_BYTES], json_t *facts)
{
    struct ata_identity identity = identify_decode(sector);
    g_autofree char *model = text_at(sector, WORD_MODEL, MODEL_WORDS);
    g_autofree char *firmware = text_at(sector, WORD_FIRMWARE, FIRMWARE_WORDS);
    int standard = top_bit(filled(sector, WORD_STANDARDS) & ((1U << G_N_ELEMENTS(standards)) - 1));

    facts_set_text(facts, "ata.model", model);
    facts_set_text(facts, "ata.firmware", firmware);
    facts_set_text(facts, "ata.standard", standard > 0 ? standards[standard] : NULL);
    add_medium(sector, &identity, facts);
    add_modes(sector, facts);
    add_link(sector, facts);
    facts_set_number(facts, "ata.multi_max", unless_zero(word(sector, WORD_MULTI_MAX) & 0xff));
    if (bit(sector, WORD_MULTI, 8))
        facts_set_number(facts, "ata.multi_count", identity.multi_count);
    facts_set_flag(facts, "ata.ncq_supported", identity.ncq_depth);
    facts_set_number(facts, "ata.ncq_depth", unless_zero(identity.ncq_depth));
    add_features(sector, facts);
    if (has_checksum(sector))
        facts_set_flag(facts, "ata.checksum_correct", ata_sector_sums_to_zero(sector));
}
