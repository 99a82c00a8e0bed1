/* What bonnie's parts share during one repeat. */
#pragma once

#include "workload/hand.h"

enum {
    BONNIE_SEEKERS = 5,
    BONNIE_SEEKS_PER_REWRITE = 10,
    BONNIE_NAME_BYTES = 24,
};

/* All of it follows from the size and --bs, and so is the same on every set-up. */
struct bonnie_work {
    uint64_t block_bytes;
    uint64_t blocks;
    uint64_t characters;
    unsigned seeks;
    unsigned files;
};

struct bonnie_name {
    char text[BONNIE_NAME_BYTES];
};

struct bonnie {
    const struct site *site;
    struct bonnie_work work;
    struct tree *tree;
    GPtrArray *hands; /* one for each seeker; the first does all other parts */
    const struct bonnie_part *part;
    struct open_file files[BONNIE_SEEKERS]; /* the part's data file, once for each thread */
    unsigned open_count;
    uint64_t *seek_blocks;
    atomic_uint seeks_begun;
    struct bonnie_name *names; /* in the order in which the part takes them */
    double flush_ns;
};

typedef bool bonnie_action(struct bonnie *bonnie, GError **error);

struct bonnie_part {
    const char *name;
    enum op_kind kind;
    enum metric primary;
    bonnie_action *get_ready; /* untimed */
    bonnie_action *perform;
    bool by_character;
    bool random;
};

bonnie_action bonnie_open_data, bonnie_stream, bonnie_seek;
bonnie_action bonnie_order_names, bonnie_visit_names;
