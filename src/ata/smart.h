/* The figures of SMART READ DATA that bear on speed. */
#pragma once

#include "ata/identify.h"

/* Adds health.* facts; none if the sector's checksum is wrong. */
void smart_add_facts(const uint8_t sector[IDENTIFY_BYTES], json_t *facts);
