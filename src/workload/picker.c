#include "workload/picker.h"

#include "base/random.h"

#include <string.h>

#define WORD_BITS 64

static bool has_one_size(const struct flow *flow)
{
    return flow_least_bytes(flow) == flow_most_bytes(flow);
}

enum walk walk_of(const struct stream_plan *plan, enum direction direction)
{
    const struct flow *flow = &plan->flows[direction];

    if (flow->random_percent == 0)
        return WALK_IN_ORDER;
    if (plan->placing.spread != SPREAD_ONCE || flow->random_percent < 100 ||
        plan->placing.run_length > 1 ||
        (flow->align_bytes && flow->align_bytes != flow_least_bytes(flow)))
        return WALK_DRAWN;
    return has_one_size(flow) ? WALK_SHUFFLED : WALK_MAPPED;
}

static size_t map_bytes(const struct deck *deck)
{
    return (deck->pattern.count / WORD_BITS + 1) * sizeof(uint64_t);
}

static bool init_walker(struct picker *picker, enum direction direction, uint64_t salt)
{
    const struct stream_plan *plan = picker->plan;
    const struct flow *flow = &plan->flows[direction];
    const struct walker *other = &picker->walkers[!direction];
    struct walker *walker = &picker->walkers[direction];

    walker->walk = walk_of(plan, direction);
    walker->least_bytes = flow_least_bytes(flow);
    walker->unit_bytes = walker->walk == WALK_MAPPED ? stream_least_bytes(plan)
                         : flow->align_bytes         ? flow->align_bytes
                                                     : walker->least_bytes;
    if (walker->least_bytes > picker->bytes || walker->walk == WALK_IN_ORDER)
        return true;
    if (walker->walk == WALK_DRAWN) {
        skew_init(&walker->skew, &plan->placing,
                  (picker->bytes - walker->least_bytes) / walker->unit_bytes + 1,
                  walker->unit_bytes, salt);
        return true;
    }
    if (other->deck && other->walk == walker->walk && other->unit_bytes == walker->unit_bytes) {
        walker->deck = other->deck;
        return true;
    }
    walker->deck = g_new0(struct deck, 1);
    walker->deck->pattern.count = picker->bytes / walker->unit_bytes;
    return walker->walk != WALK_MAPPED || (picker->taken = g_try_malloc0(map_bytes(walker->deck)));
}

bool picker_init(struct picker *picker, const struct stream_plan *plan, uint64_t bytes,
                 uint64_t *random)
{
    uint64_t salt = random_next(random);

    *picker = (struct picker){plan, bytes};
    for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++)
        if (stream_uses(plan, direction) && !init_walker(picker, direction, salt))
            return false;
    return true;
}

void picker_clear(struct picker *picker)
{
    if (picker->walkers[0].deck != picker->walkers[1].deck)
        g_free(picker->walkers[1].deck);
    g_free(picker->walkers[0].deck);
    g_free(picker->taken);
}

void picker_rewind(struct picker *picker, uint64_t *random)
{
    for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++) {
        struct walker *walker = &picker->walkers[direction];
        struct deck *deck = walker->deck;

        walker->next = walker->run_left = 0;
        if (!deck || deck->left == deck->pattern.count)
            continue;
        if (walker->walk == WALK_MAPPED && deck->pattern.random)
            memset(picker->taken, 0, map_bytes(deck));
        deck->left = deck->pattern.count;
        pattern_init(&deck->pattern, 0, deck->left, true, random_next(random));
    }
}

/* As in fio, requests with gaps start over only if a gap passes the end by the offset or more. */
static bool ends_in_gap(const struct picker *picker, const struct walker *walker)
{
    return walker->next >= picker->bytes + picker->plan->filing.offset.bytes &&
           walker->next - picker->plan->placing.gap_bytes < picker->bytes;
}

/* Among random requests, the end of the file is not the end of the pass. */
static bool follow_on(const struct picker *picker, const struct walker *walker, uint64_t *offset,
                      uint64_t *length)
{
    *offset = walker->next;
    if (*offset + walker->least_bytes > picker->bytes) {
        if (walker->walk == WALK_IN_ORDER && !ends_in_gap(picker, walker))
            return false;
        *offset = 0;
    }
    if (*offset + *length > picker->bytes)
        *length = walker->least_bytes;
    return true;
}

static bool is_taken(const uint64_t *map, uint64_t block)
{
    return map[block / WORD_BITS] >> block % WORD_BITS & 1;
}

static uint64_t next_free(const uint64_t *map, uint64_t block, uint64_t count)
{
    for (;; block = block < count ? block : 0) {
        uint64_t free_bits = ~map[block / WORD_BITS] >> block % WORD_BITS;

        if (!free_bits)
            block = (block / WORD_BITS + 1) * WORD_BITS;
        else if ((block += (unsigned)__builtin_ctzll(free_bits)) < count)
            return block;
    }
}

/* A request ends where it meets blocks that were taken, so that each is covered once. */
static void take_mapped(struct picker *picker, const struct walker *walker, uint64_t *offset,
                        uint64_t *length)
{
    struct deck *deck = walker->deck;
    uint64_t unit = walker->unit_bytes;
    uint64_t first = next_free(picker->taken, pattern_next(&deck->pattern), deck->pattern.count);
    uint64_t end = first;

    for (; end < deck->pattern.count && (end - first) * unit < *length &&
           !is_taken(picker->taken, end);
         end++)
        picker->taken[end / WORD_BITS] |= UINT64_C(1) << end % WORD_BITS;
    deck->left -= end - first;
    *length = MAX(MIN(*length, (end - first) * unit), walker->least_bytes);
    *offset = MIN(first, (picker->bytes - *length) / unit) * unit;
}

static bool draw(const struct picker *picker, enum direction direction, struct walker *walker,
                 uint64_t *random, uint64_t *offset, uint64_t *length)
{
    unsigned percent = picker->plan->flows[direction].random_percent;

    if (walker->run_left || (percent < 100 && random_below(random, 100) >= percent)) {
        walker->run_left -= walker->run_left > 0;
        return follow_on(picker, walker, offset, length);
    }
    walker->run_left = MAX(picker->plan->placing.run_length, 1) - 1;
    if (*length > picker->bytes)
        *length = walker->least_bytes;
    *offset = skew_draw(&walker->skew, random) * walker->unit_bytes;
    if (*offset + *length > picker->bytes)
        *offset = (picker->bytes - *length) / walker->unit_bytes * walker->unit_bytes;
    return true;
}

bool picker_place(struct picker *picker, enum direction direction, uint64_t *random,
                  uint64_t *offset, uint64_t *length)
{
    struct walker *walker = &picker->walkers[direction];

    if (walker->least_bytes > picker->bytes || (walker->deck && !walker->deck->left))
        return false;
    if (walker->deck && walker->walk == WALK_MAPPED) {
        take_mapped(picker, walker, offset, length);
    } else if (walker->deck) {
        *offset = pattern_next(&walker->deck->pattern) * walker->unit_bytes;
        walker->deck->left--;
    } else if (walker->walk == WALK_DRAWN ? !draw(picker, direction, walker, random, offset, length)
                                          : !follow_on(picker, walker, offset, length)) {
        return false;
    }
    walker->next = *offset + *length + picker->plan->placing.gap_bytes;
    return true;
}
