#include "model/postmark.h"

#define AT(member) offsetof(struct postmark_config, member)

const struct postmark_config postmark_defaults = {
    .number = 500,
    .transactions = 500,
    .size_low = 500,
    .size_high = 10000,
    .read_block = 512,
    .write_block = 512,
    .bias_read = 5,
    .bias_create = 5,
    .seed = 42,
    .buffering = true,
    .location_count = 1,
    .weights = {1},
};

static const struct {
    const char *key;
    size_t offset;
} numbers[] = {
    {"number", AT(number)},
    {"transactions", AT(transactions)},
    {"size_low", AT(size_low)},
    {"size_high", AT(size_high)},
    {"subdirectories", AT(subdirectories)},
    {"read_block", AT(read_block)},
    {"write_block", AT(write_block)},
    {"bias_read", AT(bias_read)},
    {"bias_create", AT(bias_create)},
    {"seed", AT(seed)},
};

void postmark_config_save(const struct postmark_config *config, json_t *params)
{
    g_autoptr(GString) weights = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        facts_set_number(params, numbers[i].key, G_STRUCT_MEMBER(int, config, numbers[i].offset));
    facts_set_flag(params, "buffering", config->buffering);
    for (unsigned i = 0; config->location_count > 1 && i < config->location_count; i++)
        g_string_append_printf(weights, "%s%d", i ? ":" : "", config->weights[i]);
    facts_set_text(params, "location_weights", weights->str);
}

struct postmark_config postmark_config_load(const json_t *params)
{
    struct postmark_config config = postmark_defaults;
    const char *text = facts_text(params, "location_weights");
    g_auto(GStrv) weights = g_strsplit(text ? text : "1", ":", POSTMARK_MOST_LOCATIONS);

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        *postmark_setting(&config, numbers[i].offset) = (int)facts_number(params, numbers[i].key);
    config.buffering = facts_flag(params, "buffering");
    config.location_count = g_strv_length(weights);
    for (unsigned i = 0; i < config.location_count; i++)
        config.weights[i] = (int)g_ascii_strtoll(weights[i], NULL, 10);
    return config;
}
