#include "model/facts.h"

#include "base/units.h"

#include <math.h>

json_t *json_from_number(double number)
{
    if (!isfinite(number))
        return json_null();
    if (number == floor(number) && fabs(number) < 0x1p63)
        return json_integer((json_int_t)number);
    return json_real(number);
}

json_t *json_from_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    return json_string(valid);
}

void facts_set_text(json_t *facts, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new(facts, key, json_from_text(text));
}

void facts_set_number(json_t *facts, const char *key, double number)
{
    if (isfinite(number))
        json_object_set_new(facts, key, json_from_number(number));
}

void facts_set_flag(json_t *facts, const char *key, bool flag)
{
    json_object_set_new(facts, key, json_boolean(flag));
}

const char *facts_text(const json_t *facts, const char *key)
{
    return json_string_value(json_object_get(facts, key));
}

double facts_number(const json_t *facts, const char *key)
{
    const json_t *value = json_object_get(facts, key);

    return json_is_number(value) ? json_number_value(value) : NAN;
}

bool facts_flag(const json_t *facts, const char *key)
{
    return json_is_true(json_object_get(facts, key));
}

void facts_add(json_t *facts, const char *key, double amount)
{
    double before = facts_number(facts, key);

    facts_set_number(facts, key, isnan(before) ? amount : before + amount);
}

json_t *facts_group(json_t *facts, const char *key)
{
    if (!json_is_object(json_object_get(facts, key)))
        json_object_set_new(facts, key, json_object());
    return json_object_get(facts, key);
}

/* NOLINTNEXTLINE(misc-no-recursion): Jansson bounds the depth of what it parses. */
void facts_add_all(json_t *into, json_t *from, double scale)
{
    const char *key;
    json_t *value;

    json_object_foreach (from, key, value) {
        if (json_is_object(value))
            facts_add_all(facts_group(into, key), value, scale);
        else if (json_is_number(value))
            facts_add(into, key, scale * json_number_value(value));
    }
}

static int by_size(const void *a, const void *b, void *facts)
{
    double difference =
        facts_number(facts, *(char *const *)b) - facts_number(facts, *(char *const *)a);

    return (difference > 0) - (difference < 0);
}

void facts_keep_largest(json_t *facts, size_t count)
{
    g_autoptr(json_t) all = json_copy(facts);
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    const char *key;
    json_t *value;

    json_object_foreach (all, key, value)
        g_ptr_array_add(keys, (char *)key);
    g_ptr_array_sort_with_data(keys, by_size, all);
    json_object_clear(facts);
    for (guint i = 0; i < MIN(count, keys->len); i++)
        json_object_set(facts, keys->pdata[i], json_object_get(all, keys->pdata[i]));
}

char *facts_describe(const json_t *facts, const char *key)
{
    const json_t *value = json_object_get(facts, key);

    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    if (json_is_boolean(value))
        return g_strdup(json_is_true(value) ? "yes" : "no");
    if (json_is_integer(value))
        return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    return g_strdup(format_value(facts_number(facts, key), UNIT_NONE).text);
}

GPtrArray *facts_differing(json_t *a, const json_t *b)
{
    GPtrArray *keys = g_ptr_array_new();
    const char *key;
    json_t *value;

    json_object_foreach (a, key, value) {
        const json_t *other = json_object_get(b, key);

        if (other && !json_equal(value, other))
            g_ptr_array_add(keys, (char *)key);
    }
    return keys;
}
