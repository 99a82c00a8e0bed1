/* The order of blocks: each once in a pass, in sequence or shuffled, with no map of them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    PATTERN_BATCH = 256
};

/* Consecutive blocks that are set aside for one kind of request. */
struct lane {
    uint64_t next;
    uint64_t left;
};

struct pattern {
    uint64_t first;
    uint64_t count;
    bool random;
    uint64_t seed;
    uint64_t keys[3];
    uint64_t counter;
    uint64_t unlisted; /* blocks of this pass that are not yet in `upcoming` */
    unsigned next;
    unsigned listed;
    struct lane lanes[2];
    uint64_t upcoming[PATTERN_BATCH];
};

/* Blocks `first` to `first + count - 1`. */
void pattern_init(struct pattern *pattern, uint64_t first, uint64_t count, bool random,
                  uint64_t seed);
/* Starts a sequential pattern's first pass this far in. */
void pattern_skip(struct pattern *pattern, double fraction);
void pattern_refill(struct pattern *pattern);
/*
 * Instead of pattern_next, for two kinds of request on one sequential pattern. Each kind takes
 * `run` blocks at a time, so that each is sequential too and neither meets the other's blocks.
 */
uint64_t pattern_next_in_lane(struct pattern *pattern, bool second, uint64_t run);
/* At least 1: at the end of a pass, it is the whole of the next. */
uint64_t pattern_left_in_pass(const struct pattern *pattern);

static inline uint64_t pattern_next(struct pattern *pattern)
{
    if (__builtin_expect(pattern->next == pattern->listed, 0))
        pattern_refill(pattern);
    return pattern->upcoming[pattern->next++];
}
