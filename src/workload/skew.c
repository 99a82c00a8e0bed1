#include "workload/skew.h"

#include "base/random.h"

#define SUMMED_RANKS 100
#define NORMAL_TERMS 12
#define GOLDEN_SECTION 0.6180339887

/* Past the first ranks, the integral is as good as the sum. */
static double zeta_of(uint64_t count, double theta)
{
    uint64_t summed = MIN(count, SUMMED_RANKS);
    double sum = 0;

    for (uint64_t rank = 1; rank <= summed; rank++)
        sum += pow((double)rank, -theta);
    return sum + (pow((double)count + 0.5, 1 - theta) - pow((double)summed + 0.5, 1 - theta)) /
                     (1 - theta);
}

/* With no factor in common with `count`, so that no two ranks fall on one block. */
static uint64_t stride_for(uint64_t count)
{
    for (uint64_t stride = (uint64_t)(GOLDEN_SECTION * (double)count);; stride++) {
        uint64_t divisor = count;

        for (uint64_t rest = stride, next; rest; divisor = rest, rest = next)
            next = divisor % rest;
        if (divisor == 1)
            return stride;
    }
}

void skew_init(struct skew *skew, const struct placing *placing, uint64_t count,
               uint64_t unit_bytes, uint64_t salt)
{
    double theta = placing->skew;

    *skew = (struct skew){placing, count, unit_bytes, salt % count, stride_for(count)};
    if (placing->spread == SPREAD_PARETO)
        skew->power = log(theta) / log(1 - theta);
    if (placing->spread != SPREAD_ZIPF)
        return;
    skew->zeta = zeta_of(count, theta);
    skew->power = 1 / (1 - theta);
    skew->eta = (1 - pow(2 / (double)count, 1 - theta)) / (1 - zeta_of(2, theta) / skew->zeta);
}

/* The method of Gray and others (SIGMOD 1994): exact for two ranks, and a curve for the rest. */
static double zipf_rank(const struct skew *skew, double chance)
{
    if (chance * skew->zeta < 1)
        return 0;
    if (chance * skew->zeta < 1 + exp2(-skew->placing->skew))
        return 1;
    return (double)skew->count * pow(skew->eta * (chance - 1) + 1, skew->power);
}

static double normal_rank(const struct skew *skew, uint64_t *random)
{
    double place = skew->placing->skew / 100 * (random_fraction(random) - 0.5);

    for (int i = 0; i < NORMAL_TERMS; i++)
        place += random_fraction(random) / NORMAL_TERMS;
    return (place - floor(place)) * (double)skew->count;
}

static uint64_t zoned_block(const struct skew *skew, uint64_t *random)
{
    const struct zone *zone = skew->placing->zones;
    const struct zone *last = zone + skew->placing->zone_count - 1;
    double chance = random_fraction(random);
    double start = 0;

    for (;; zone++) {
        double blocks = zone->size.share * (double)skew->count +
                        (double)zone->size.bytes / (double)skew->unit_bytes;

        chance -= zone->share;
        if (chance < 0 || zone == last)
            return (uint64_t)(start + random_fraction(random) * blocks) % skew->count;
        start += blocks;
    }
}

/* Popular blocks lie scattered over the file. */
static uint64_t block_of_rank(const struct skew *skew, double rank)
{
    uint64_t whole = MIN((uint64_t)fmax(rank, 0), skew->count - 1);

    /* Dividing 128 bits is slow, and seldom needed. */
    if (skew->count <= UINT32_MAX)
        return (whole * skew->stride + skew->salt) % skew->count;
    return (uint64_t)(((__uint128_t)whole * skew->stride + skew->salt) % skew->count);
}

uint64_t skew_draw(const struct skew *skew, uint64_t *random)
{
    switch (skew->placing->spread) {
    case SPREAD_ZIPF:
        return block_of_rank(skew, zipf_rank(skew, random_fraction(random)));
    case SPREAD_PARETO:
        return block_of_rank(skew, (double)skew->count * pow(random_fraction(random), skew->power));
    case SPREAD_NORMAL:
        return block_of_rank(skew, normal_rank(skew, random));
    case SPREAD_ZONED:
        return zoned_block(skew, random);
    default:
        return random_below(random, skew->count);
    }
}
