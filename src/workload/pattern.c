#include "workload/pattern.h"

#include "base/random.h"

static void start_pass(struct pattern *pattern)
{
    pattern->counter = 0;
    pattern->unlisted = pattern->count;
    for (int i = 0; i < 3; i++)
        pattern->keys[i] = random_next(&pattern->seed);
}

void pattern_init(struct pattern *pattern, uint64_t first, uint64_t count, bool random,
                  uint64_t seed)
{
    *pattern = (struct pattern){.first = first, .count = count, .random = random, .seed = seed};
    start_pass(pattern);
}

void pattern_skip(struct pattern *pattern, double fraction)
{
    pattern->counter = (uint64_t)(fraction * (double)(pattern->count - 1));
    pattern->unlisted = pattern->count - pattern->counter;
}

/* Each step can be undone modulo 2^bits, so the whole is a permutation. */
static inline uint64_t shuffle(uint64_t value, const uint64_t *keys, uint64_t mask, unsigned shift)
{
    value = (value * UINT64_C(0x9e3779b97f4a7c15) + keys[0]) & mask;
    value = ((value ^ value >> shift) * UINT64_C(0xbf58476d1ce4e5b9) + keys[1]) & mask;
    value = ((value ^ value >> shift) * UINT64_C(0x94d049bb133111eb) + keys[2]) & mask;
    return value ^ value >> shift;
}

/* Walks the next power of two, and drops what falls outside without a branch to mispredict. */
static void list_shuffled(struct pattern *pattern, unsigned wanted)
{
    const uint64_t keys[3] = {pattern->keys[0], pattern->keys[1], pattern->keys[2]};
    const uint64_t first = pattern->first;
    const uint64_t count = pattern->count;
    const unsigned bits = 64U - (unsigned)__builtin_clzll((count - 1) | 1);
    uint64_t counter = pattern->counter;

    for (unsigned listed = 0; listed < wanted;) {
        uint64_t block = shuffle(counter++, keys, UINT64_MAX >> (64 - bits), (bits + 1) / 2);

        pattern->upcoming[listed] = first + block;
        listed += block < count;
    }
    pattern->counter = counter;
}

void pattern_refill(struct pattern *pattern)
{
    if (pattern->unlisted == 0)
        start_pass(pattern);

    unsigned wanted =
        pattern->unlisted < PATTERN_BATCH ? (unsigned)pattern->unlisted : PATTERN_BATCH;

    if (pattern->random)
        list_shuffled(pattern, wanted);
    for (unsigned i = 0; !pattern->random && i < wanted; i++)
        pattern->upcoming[i] = pattern->first + pattern->counter++;
    pattern->unlisted -= wanted;
    pattern->listed = wanted;
    pattern->next = 0;
}

uint64_t pattern_next_in_lane(struct pattern *pattern, bool second, uint64_t run)
{
    struct lane *lane = &pattern->lanes[second];

    if (lane->left == 0 && pattern->unlisted == 0) {
        if (pattern->lanes[!second].left)
            lane = &pattern->lanes[!second];
        else
            start_pass(pattern);
    }
    if (lane->left == 0) {
        *lane = (struct lane){pattern->first + pattern->counter,
                              pattern->unlisted < run ? pattern->unlisted : run};
        pattern->counter += lane->left;
        pattern->unlisted -= lane->left;
    }
    lane->left--;
    return lane->next++;
}

uint64_t pattern_left_in_pass(const struct pattern *pattern)
{
    uint64_t left = pattern->unlisted + pattern->listed - pattern->next + pattern->lanes[0].left +
                    pattern->lanes[1].left;

    return left ? left : pattern->count;
}
