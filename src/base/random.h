/* A small seeded generator (SplitMix64), cheap enough for the timed loop. */
#pragma once

#include <stdint.h>

static inline uint64_t random_mix(uint64_t value)
{
    value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
    return value ^ (value >> 31);
}

static inline uint64_t random_next(uint64_t *state)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    return random_mix(*state);
}

/* From 0 to limit - 1. */
static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
    return (uint64_t)(((__uint128_t)random_next(state) * limit) >> 64);
}

/* From 0 to just under 1. */
static inline double random_fraction(uint64_t *state)
{
    return (double)(random_next(state) >> 11) * 0x1p-53;
}

/* Fills `order` with 0 to count - 1, every order equally likely. */
static inline void random_order(uint64_t *state, unsigned *order, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        uint64_t other = random_below(state, i + 1);

        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}
