/*
 * The data that is written. Every sector is new, incompressible, and says where and when it was
 * written. All of it follows from that stamp, so it can be made again to check it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DATA_SECTOR_BYTES 512

struct stamp {
    uint64_t run;
    uint64_t place; /* of the first sector, in bytes */
    uint64_t time;
};

/* Fills whole sectors, so `buffer` needs room for `bytes` rounded up. Aligned to 8 bytes. */
void data_fill(void *buffer, size_t bytes, struct stamp stamp);
/* Whether whole sectors are just what data_fill makes. */
bool data_matches(const void *buffer, size_t bytes, struct stamp stamp);
/* False if the sector carries no stamp. */
bool data_read_stamp(const void *sector, struct stamp *stamp);
bool data_is_zero(const void *buffer, size_t bytes);

static inline size_t data_room(size_t bytes)
{
    return (bytes + DATA_SECTOR_BYTES - 1) & ~(size_t)(DATA_SECTOR_BYTES - 1);
}

/* A place is a file's number and an offset in it. */
enum {
    DATA_OFFSET_BITS = 60
};

static inline uint64_t data_place(unsigned file, uint64_t offset)
{
    return (uint64_t)file << DATA_OFFSET_BITS | offset;
}

static inline uint64_t data_place_offset(uint64_t place)
{
    return place & ((UINT64_C(1) << DATA_OFFSET_BITS) - 1);
}
