#include "workload/data.h"

#include "base/random.h"
#include "os/vector.h"

#include <string.h>

#define SECTOR_WORDS (DATA_SECTOR_BYTES / sizeof(uint64_t))
#define STAMP_WORDS 4
#define ODD UINT64_C(0x9e3779b97f4a7c15)

static _Alignas(64) uint64_t pools[2][SECTOR_WORDS];
static _Alignas(64) uint64_t past_stamp[SECTOR_WORDS];

__attribute__((constructor)) static void fill_pools(void)
{
    uint64_t state = 0;

    for (size_t i = 0; i < SECTOR_WORDS; i++) {
        pools[0][i] = random_next(&state);
        pools[1][i] = random_next(&state);
        past_stamp[i] = i < STAMP_WORDS ? 0 : UINT64_MAX;
    }
}

static inline uint64_t key_of(struct stamp stamp)
{
    return random_mix((stamp.run ^ stamp.place) + stamp.time * ODD);
}

static inline uint64_t rotate(uint64_t value, unsigned bits)
{
    return value << bits | value >> (64 - bits);
}

static inline uint64_t next_key(uint64_t key)
{
    return rotate(key * ODD, 29);
}

/* With one key, two sectors whose keys shared a byte would share every eighth, and compress. */
FOR_EACH_VECTOR_WIDTH static void fill_sectors(uint64_t *restrict words, size_t sectors,
                                               struct stamp stamp)
{
    for (; sectors > 0; sectors--, words += SECTOR_WORDS, stamp.place += DATA_SECTOR_BYTES) {
        uint64_t first = key_of(stamp);
        uint64_t second = next_key(first);

#pragma GCC unroll 16
        for (size_t i = 0; i < SECTOR_WORDS; i++)
            words[i] = (pools[0][i] + first) ^ (pools[1][i] + second);
        words[0] = first;
        words[1] = stamp.place ^ second;
        words[2] = stamp.time ^ (first + second);
        words[3] = stamp.run ^ (first - second);
    }
}

void data_fill(void *buffer, size_t bytes, struct stamp stamp)
{
    fill_sectors(buffer, data_room(bytes) / DATA_SECTOR_BYTES, stamp);
}

/* Compares in registers. The first words are checked as a stamp, and masked out of the rest. */
FOR_EACH_VECTOR_WIDTH static uint64_t difference(const uint64_t *words, size_t sectors,
                                                 struct stamp stamp)
{
    uint64_t differs = 0;

    for (; sectors > 0; sectors--, words += SECTOR_WORDS, stamp.place += DATA_SECTOR_BYTES) {
        uint64_t first = key_of(stamp);
        uint64_t second = next_key(first);

#pragma GCC unroll 16
        for (size_t i = 0; i < SECTOR_WORDS; i++)
            differs |= (words[i] ^ (pools[0][i] + first) ^ (pools[1][i] + second)) & past_stamp[i];
        differs |= (words[0] ^ first) | (words[1] ^ stamp.place ^ second) |
                   (words[2] ^ stamp.time ^ (first + second)) |
                   (words[3] ^ stamp.run ^ (first - second));
    }
    return differs;
}

bool data_matches(const void *buffer, size_t bytes, struct stamp stamp)
{
    return difference(buffer, bytes / DATA_SECTOR_BYTES, stamp) == 0;
}

bool data_read_stamp(const void *sector, struct stamp *stamp)
{
    const uint64_t *words = sector;
    uint64_t first = words[0];
    uint64_t second = next_key(first);

    *stamp =
        (struct stamp){words[3] ^ (first - second), words[1] ^ second, words[2] ^ (first + second)};
    return first != 0 && key_of(*stamp) == first;
}

bool data_is_zero(const void *buffer, size_t bytes)
{
    const char *at = buffer;

    return at[0] == 0 && memcmp(at, at + 1, bytes - 1) == 0;
}
