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
