/* Uneven popularity: draws a block of a file, some far more often than others. */
#pragma once

#include "model/stream_plan.h"

struct skew {
    const struct placing *placing;
    uint64_t count;
    uint64_t unit_bytes;
    uint64_t salt;
    uint64_t stride; /* between the blocks of neighbouring ranks */
    double zeta;     /* Zipf's: the sum of the weights of all ranks */
    double eta;
    double power;
};

/* Over `count` blocks. Equal salts make the same blocks popular. */
void skew_init(struct skew *skew, const struct placing *placing, uint64_t count,
               uint64_t unit_bytes, uint64_t salt);
uint64_t skew_draw(const struct skew *skew, uint64_t *random);
