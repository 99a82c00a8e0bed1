/* The settings of one PostMark run, and how they are saved among a phase's parameters. */
#pragma once

#include "model/facts.h"

enum {
    POSTMARK_MOST_LOCATIONS = 64,
    POSTMARK_NO_STEP = -1, /* as a bias */
    POSTMARK_BIAS_SCALE = 10,
};

struct postmark_config {
    int number;
    int transactions;
    int size_low;
    int size_high;
    int subdirectories;
    int read_block;
    int write_block;
    int bias_read;
    int bias_create;
    int seed;
    bool buffering;
    unsigned location_count; /* at least 1 */
    int weights[POSTMARK_MOST_LOCATIONS];
};

extern const struct postmark_config postmark_defaults;

void postmark_config_save(const struct postmark_config *config, json_t *params);
struct postmark_config postmark_config_load(const json_t *params);

static inline int *postmark_setting(struct postmark_config *config, size_t offset)
{
    return G_STRUCT_MEMBER_P(config, offset);
}
