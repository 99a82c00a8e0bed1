#include "analysis/loads.h"

#include "base/list.h"

/* In a phase's details, while runs are gathered. */
#define GIVEN_NAME "given_name"
#define LOAD "load"

/* Without what differs between true repeats: a size chosen by speed, a seed, and places. */
static json_t *load_of(const struct phase *phase)
{
    json_t *load = json_copy(phase->params);
    const char *command = facts_text(load, "command");

    json_object_del(load, "size");
    json_object_del(load, "seed");
    json_object_del(load, "job_file");
    if (command) {
        g_auto(GStrv) pieces =
            g_regex_split_simple("(?<=[ =<>'\"])/[^ '\"]*", command, G_REGEX_RAW, 0);
        g_autofree char *placeless = g_strjoinv("PATH", pieces);

        facts_set_text(load, "command", placeless);
    }
    return load;
}

static json_t *gathered_load(const struct phase *phase)
{
    return json_object_get(phase->details, LOAD);
}

const char *loads_given_name(const struct phase *phase)
{
    return facts_text(phase->details, GIVEN_NAME);
}

struct phase *loads_phase_for(struct setup *side, const char *name, const struct phase *like)
{
    g_autoptr(json_t) load = load_of(like);
    struct phase *phase = setup_find_phase(side, name);
    g_autofree char *longer = NULL;

    if (phase && !json_equal(load, gathered_load(phase))) {
        g_autofree char *text = json_dumps(load, JSON_SORT_KEYS);

        longer = g_strconcat(name, " ", text, NULL);
        phase = setup_find_phase(side, longer);
    }
    if (phase)
        return phase;
    phase = setup_add_phase(side, longer ? longer : name);
    json_object_set_new(phase->details, GIVEN_NAME, json_from_text(name));
    json_object_set(phase->details, LOAD, load);
    return phase;
}

/* Adds the keys that `other` lacks or has another value for. */
static void add_differing(json_t *keys, json_t *load, const json_t *other)
{
    const char *key;
    json_t *value;

    json_object_foreach (load, key, value)
        if (!json_equal(value, json_object_get(other, key)))
            facts_set_flag(keys, key, true);
}

/* By given name, the keys in which the loads of one side differ. */
static json_t *telling_keys(const struct result *result)
{
    json_t *by_name = json_object();

    FOR_EACH (const struct setup, side, result->setups) {
        FOR_EACH (const struct phase, phase, side->phases) {
            const char *name = loads_given_name(phase);
            const struct phase *first = setup_find_phase(side, name);

            if (!first || first == phase)
                continue;
            add_differing(facts_group(by_name, name), gathered_load(first), gathered_load(phase));
            add_differing(facts_group(by_name, name), gathered_load(phase), gathered_load(first));
        }
    }
    return by_name;
}

static char *name_with(const struct phase *phase, json_t *keys)
{
    GString *name = g_string_new(loads_given_name(phase));
    const char *before = " (";
    const char *key;
    json_t *unused;

    json_object_foreach (keys, key, unused) {
        g_autofree char *value = json_object_get(gathered_load(phase), key)
                                     ? facts_describe(gathered_load(phase), key)
                                     : g_strdup("none");

        g_string_append_printf(name, "%s%s=%s", before, key, value);
        before = " ";
    }
    return g_string_free(g_string_append_c(name, ')'), false);
}

void loads_name_apart(struct result *result)
{
    g_autoptr(json_t) keys_by_name = telling_keys(result);

    FOR_EACH (struct setup, side, result->setups) {
        /* Each goes from the front to the back, which keeps their order. */
        for (guint left = side->phases->len; left > 0; left--) {
            struct phase *phase = setup_take_phase(side, 0);
            json_t *keys = json_object_get(keys_by_name, loads_given_name(phase));

            if (keys) {
                g_free(phase->name);
                phase->name = name_with(phase, keys);
            }
            json_object_del(phase->details, GIVEN_NAME);
            json_object_del(phase->details, LOAD);
            setup_put_phase(side, phase);
        }
    }
}
