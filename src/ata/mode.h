/* Transfer modes by name: PIO4, MWDMA2, UDMA5. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Both are NAN for what is no mode, or NULL. A disk that has a mode has those of lower rank. */
double ata_mode_rank(const char *name);
/* On a parallel cable. */
double ata_mode_bytes_per_s(const char *name);

/* Refuses what is no mode. `typed` may be in either case. */
bool ata_mode_check(const char *typed, GError **error);
bool ata_mode_is_pio(const char *name);
/* As SET FEATURES takes it. */
uint8_t ata_mode_code(const char *name);
