/* Transfer modes by name: PIO4, MWDMA2, UDMA5. */
#pragma once

/* Both are NAN for what is no mode, or NULL. A disk that has a mode has those of lower rank. */
double ata_mode_rank(const char *name);
/* On a parallel cable. */
double ata_mode_bytes_per_s(const char *name);
