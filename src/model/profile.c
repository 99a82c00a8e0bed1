#include "model/profile.h"

#define BATCHES 10
#define KEPT_STACKS 300
#define KEPT_FUNCTIONS 300

json_t *phase_profile(const struct phase *phase)
{
    json_t *profile = json_object_get(phase->details, "profile");

    return json_array_size(json_object_get(profile, "batches")) ? profile : NULL;
}

static json_t *batches_of(json_t *profile)
{
    if (!json_is_array(json_object_get(profile, "batches")))
        json_object_set_new(profile, "batches", json_array());
    return json_object_get(profile, "batches");
}

static void add_group(json_t *into, json_t *from, const char *name)
{
    facts_add_all(facts_group(into, name), json_object_get(from, name), 1);
}

void profile_add_slice(struct phase *phase, json_t *window, const struct slice *slice)
{
    static const enum counter work[] = {COUNTER_OPS, COUNTER_BYTES, COUNTER_REPEATS,
                                        COUNTER_SECONDS};
    json_t *profile = facts_group(phase->details, "profile");
    json_t *batches = batches_of(profile);

    while (json_array_size(batches) <= slice->round % BATCHES)
        json_array_append_new(batches, json_object());

    json_t *batch = json_array_get(batches, slice->round % BATCHES);

    for (size_t i = 0; i < G_N_ELEMENTS(work); i++)
        facts_add(facts_group(batch, "counters"), counter_types[work[i]].name,
                  slice->counters.of[work[i]]);
    add_group(batch, window, "layers");
    add_group(batch, window, "functions");
    add_group(profile, window, "stacks");
    add_group(profile, window, "interrupts");
    if (json_object_size(facts_group(profile, "stacks")) > 100 * KEPT_STACKS)
        facts_keep_largest(facts_group(profile, "stacks"), 20 * KEPT_STACKS);
}

json_t *profile_sum(const json_t *profile)
{
    const json_t *batches = json_object_get(profile, "batches");
    json_t *sum = json_object();

    for (size_t i = 0; i < json_array_size(batches); i++)
        facts_add_all(sum, json_array_get(batches, i), 1);
    return sum;
}

void profile_trim(struct phase *phase)
{
    json_t *profile = phase_profile(phase);

    if (!profile)
        return;

    g_autoptr(json_t) sum = profile_sum(profile);

    facts_keep_largest(facts_group(profile, "stacks"), KEPT_STACKS);
    facts_keep_largest(facts_group(sum, "functions"), KEPT_FUNCTIONS);
    for (size_t i = 0; i < json_array_size(batches_of(profile)); i++) {
        json_t *functions = facts_group(json_array_get(batches_of(profile), i), "functions");
        g_autoptr(json_t) all = json_copy(functions);
        const char *name;
        json_t *value;

        json_object_foreach (all, name, value)
            if (!json_object_get(facts_group(sum, "functions"), name))
                json_object_del(functions, name);
    }
}

void profile_add_run(struct phase *phase, json_t *profile)
{
    json_t *ours = phase_profile(phase);

    if (!ours) {
        json_object_set_new(phase->details, "profile", json_deep_copy(profile));
        return;
    }
    if (!facts_flag(ours, "by_run")) {
        json_object_set_new(ours, "batches", json_pack("[o]", profile_sum(ours)));
        facts_set_flag(ours, "by_run", true);
    }
    json_array_append_new(batches_of(ours), profile_sum(profile));
    add_group(ours, profile, "stacks");
    add_group(ours, profile, "interrupts");
}
