/* Numbers in the records that devices return. */
#pragma once

#include <stdint.h>

/* Of any length, and exact up to 2^53. */
static inline double little_endian(const uint8_t *bytes, unsigned count)
{
    double value = 0;

    while (count--)
        value = value * 256 + bytes[count];
    return value;
}
