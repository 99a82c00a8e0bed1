#include "ata/mode.h"

#include <math.h>
#include <string.h>

/* Each moves two bytes in a cycle. */
static const struct {
    const char *name;
    double cycle_ns;
} modes[] = {
    {"PIO0", 600},   {"PIO1", 383},   {"PIO2", 240},  {"PIO3", 180}, {"PIO4", 120}, {"MWDMA0", 480},
    {"MWDMA1", 150}, {"MWDMA2", 120}, {"UDMA0", 120}, {"UDMA1", 80}, {"UDMA2", 60}, {"UDMA3", 45},
    {"UDMA4", 30},   {"UDMA5", 20},   {"UDMA6", 15},  {"UDMA7", 12},
};

double ata_mode_rank(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++)
        if (g_strcmp0(name, modes[i].name) == 0)
            return (double)i;
    return NAN;
}

double ata_mode_bytes_per_s(const char *name)
{
    double rank = ata_mode_rank(name);

    return isnan(rank) ? NAN : 2e9 / modes[(size_t)rank].cycle_ns;
}

bool ata_mode_check(const char *typed, GError **error)
{
    g_autofree char *name = g_ascii_strup(typed, -1);

    return !isnan(ata_mode_rank(name)) ||
           refuse(error,
                  "'%s' is no transfer mode; choose from PIO0 to PIO4, MWDMA0 to MWDMA2 or "
                  "UDMA0 to UDMA7",
                  typed);
}

bool ata_mode_is_pio(const char *name)
{
    return ata_mode_rank(name) < ata_mode_rank("MWDMA0");
}

uint8_t ata_mode_code(const char *name)
{
    int family = name[0] == 'P' ? 0x08 : name[0] == 'M' ? 0x20 : 0x40;

    return (uint8_t)(family | g_ascii_digit_value(name[strlen(name) - 1]));
}
