#include "ata/smart.h"

#include "base/bytes.h"

enum {
    TABLE_AT = 2,
    ENTRIES = 30,
    ENTRY_BYTES = 12,
    RAW_AT = 5,
};

/*
 * The numbers are custom, not standard, and makers keep other figures in the upper bytes of a raw
 * value. A later row overrides an earlier one.
 */
static const struct {
    uint8_t id;
    uint8_t bytes;
    bool zero_is_unknown;
    const char *key;
} attributes[] = {
    {190, 1, true, "health.temperature_c"},      {194, 1, true, "health.temperature_c"},
    {5, 2, false, "health.reallocated_sectors"}, {197, 2, false, "health.pending_sectors"},
    {199, 4, false, "health.crc_errors"},
};

void smart_add_facts(const uint8_t sector[IDENTIFY_BYTES], json_t *facts)
{
    if (!ata_sector_sums_to_zero(sector))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        for (int slot = 0; slot < ENTRIES; slot++) {
            const uint8_t *entry = sector + TABLE_AT + slot * ENTRY_BYTES;
            double raw = little_endian(entry + RAW_AT, attributes[i].bytes);

            if (entry[0] == attributes[i].id && (raw > 0 || !attributes[i].zero_is_unknown))
                facts_set_number(facts, attributes[i].key, raw);
        }
    }
}
