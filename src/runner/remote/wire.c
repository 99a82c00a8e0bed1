#include "runner/remote/wire.h"

#include "base/list.h"

#include <math.h>
#include <string.h>

#define DEEPEST_FACTS 8
#define MOST_TEXTS 1000000

static bool wrong_type(GError **error)
{
    return fail(error, "it has the wrong type");
}

static json_t *unless_empty(json_t *container)
{
    if (json_object_size(container) || json_array_size(container))
        return container;
    json_decref(container);
    return NULL;
}

static json_t *write_flag(const struct field *field, const void *member)
{
    (void)field;
    return *(const bool *)member ? json_true() : NULL;
}

static bool read_flag(const struct field *field, const json_t *value, void *member, GError **error)
{
    (void)field;
    *(bool *)member = json_is_true(value);
    return !value || json_is_boolean(value) || wrong_type(error);
}

/* JSON's integers are signed, so the upper half travels as negative numbers. */
static json_t *write_uint64(const struct field *field, const void *member)
{
    uint64_t number = *(const uint64_t *)member;

    (void)field;
    return number ? json_integer((json_int_t)number) : NULL;
}

static bool read_uint64(const struct field *field, const json_t *value, void *member,
                        GError **error)
{
    uint64_t number = (uint64_t)json_integer_value(value);

    if (value && !json_is_integer(value))
        return wrong_type(error);
    if (field->most && number > field->most)
        return fail(error, "it is out of range");
    *(uint64_t *)member = number;
    return true;
}

static json_t *write_unsigned(const struct field *field, const void *member)
{
    return write_uint64(field, &(uint64_t){*(const unsigned *)member});
}

static bool read_unsigned(const struct field *field, const json_t *value, void *member,
                          GError **error)
{
    uint64_t number;

    if (!read_uint64(&(struct field){.most = field->most ? field->most : G_MAXUINT}, value, &number,
                     error))
        return false;
    *(unsigned *)member = (unsigned)number;
    return true;
}

static json_t *write_double(const struct field *field, const void *member)
{
    (void)field;
    return *(const double *)member == 0 ? NULL : json_from_number(*(const double *)member);
}

static bool read_double(const struct field *field, const json_t *value, void *member,
                        GError **error)
{
    (void)field;
    *(double *)member = json_is_null(value) ? NAN : json_number_value(value);
    return !value || json_is_null(value) || json_is_number(value) || wrong_type(error);
}

/* A path need not be UTF-8, as JSON must. */
static json_t *write_text(const struct field *field, const void *member)
{
    const char *text = *(char *const *)member;
    g_autofree char *escaped = text ? g_uri_escape_string(text, " /:=,'", false) : NULL;

    (void)field;
    return escaped ? json_string(escaped) : NULL;
}

static bool read_text(const struct field *field, const json_t *value, void *member, GError **error)
{
    g_autofree char *text = g_uri_unescape_string(json_string_value(value), NULL);

    if (value && !text)
        return wrong_type(error);
    if (text && field->most && strlen(text) > field->most)
        return fail(error, "it is too long");
    g_free(*(char **)member);
    *(char **)member = g_steal_pointer(&text);
    return true;
}

static bool read_name(const struct field *field, const json_t *value, void *member, GError **error)
{
    g_autofree char *text = NULL;

    if (!read_text(field, value, &text, error))
        return false;
    *(const char **)member = text ? field->look_up(text, error) : NULL;
    return !text || *(const char **)member;
}

static json_t *write_some_texts(char *const *texts, size_t count)
{
    json_t *array = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, write_text(NULL, &texts[i]));
    return unless_empty(array);
}

static json_t *write_texts(const struct field *field, const void *member)
{
    const GPtrArray *texts = *(GPtrArray *const *)member;

    (void)field;
    return write_some_texts((char **)texts->pdata, texts->len);
}

static bool check_array(const json_t *value, uint64_t most, GError **error)
{
    if (value && !json_is_array(value))
        return wrong_type(error);
    return json_array_size(value) <= most || fail(error, "it has too many items");
}

static bool read_texts(const struct field *field, const json_t *value, void *member, GError **error)
{
    GPtrArray *texts = *(GPtrArray **)member;

    if (!check_array(value, field->most ? field->most : MOST_TEXTS, error))
        return false;
    g_ptr_array_set_size(texts, (int)json_array_size(value));
    for (guint i = 0; i < texts->len; i++)
        if (!read_text(&(struct field){0}, json_array_get(value, i), &texts->pdata[i], error))
            return false;
    return true;
}

static json_t *write_words(const struct field *field, const void *member)
{
    char **words = *(char **const *)member;

    (void)field;
    return words ? write_some_texts(words, g_strv_length(words)) : NULL;
}

static bool read_words(const struct field *field, const json_t *value, void *member, GError **error)
{
    g_autoptr(GPtrArray) texts = LIST_OF(g_free);

    if (!read_texts(field, value, &texts, error))
        return false;
    g_ptr_array_add(texts, NULL);
    g_strfreev(*(char ***)member);
    *(char ***)member = (char **)g_ptr_array_steal(texts, NULL);
    return true;
}

static json_t *write_facts(const struct field *field, const void *member)
{
    (void)field;
    return unless_empty(json_deep_copy(*(json_t *const *)member));
}

/* NOLINTNEXTLINE(misc-no-recursion): `levels` ends it. */
static bool is_within(const json_t *value, unsigned levels)
{
    const char *key;
    json_t *inner;

    if (levels == 0)
        return false;
    json_object_foreach ((json_t *)value, key, inner)
        if (!is_within(inner, levels - 1))
            return false;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!is_within(json_array_get(value, i), levels - 1))
            return false;
    return true;
}

static bool read_facts(const struct field *field, const json_t *value, void *member, GError **error)
{
    if (value && !json_is_object(value))
        return wrong_type(error);
    if (!is_within(value, field->most ? (unsigned)field->most : DEEPEST_FACTS))
        return fail(error, "it is nested too deeply");
    json_decref(*(json_t **)member);
    *(json_t **)member = value ? json_incref((json_t *)value) : json_object();
    return true;
}

static json_t *write_struct(const struct field *field, const void *member)
{
    return unless_empty(wire_write(field->layout, member));
}

static bool read_struct(const struct field *field, const json_t *value, void *member,
                        GError **error)
{
    return wire_read(field->layout, value, member, error);
}

static json_t *write_list(const struct field *field, const void *member)
{
    json_t *array = json_array();

    FOR_EACH (const void, item, *(GPtrArray *const *)member)
        json_array_append_new(array, wire_write(field->layout, item));
    return unless_empty(array);
}

static bool read_list(const struct field *field, const json_t *value, void *member, GError **error)
{
    GPtrArray *list = *(GPtrArray **)member;

    if (!check_array(value, field->most ? field->most : G_MAXINT, error))
        return false;
    for (guint i = 0; i < json_array_size(value); i++) {
        if (i == list->len)
            field->add_item((char *)member - field->offset);
        if (!wire_read(field->layout, json_array_get(value, i), list->pdata[i], error))
            return false;
    }
    g_ptr_array_set_size(list, (int)json_array_size(value));
    return true;
}

const struct carrier as_flag = {write_flag, read_flag, sizeof(bool)};
const struct carrier as_unsigned = {write_unsigned, read_unsigned, sizeof(unsigned)};
const struct carrier as_uint64 = {write_uint64, read_uint64, sizeof(uint64_t)};
const struct carrier as_double = {write_double, read_double, sizeof(double)};
const struct carrier as_text = {write_text, read_text, sizeof(char *)};
const struct carrier as_name = {write_text, read_name, sizeof(char *)};
const struct carrier as_texts = {write_texts, read_texts, sizeof(GPtrArray *)};
const struct carrier as_words = {write_words, read_words, sizeof(char **)};
const struct carrier as_facts = {write_facts, read_facts, sizeof(json_t *)};
const struct carrier as_struct = {write_struct, read_struct};
const struct carrier as_list = {write_list, read_list, sizeof(GPtrArray *)};

static size_t element_bytes(const struct field *field)
{
    return field->carrier->bytes ? field->carrier->bytes : field->layout->bytes;
}

/* An array is an object by index, as most of its elements are zero. */
static json_t *write_field(const struct field *field, const char *member)
{
    size_t step = element_bytes(field);

    if (field->bytes == step)
        return field->carrier->write(field, member);

    json_t *elements = json_object();
    char key[24];

    for (size_t i = 0; i < field->bytes / step; i++) {
        g_snprintf(key, sizeof key, "%zu", i);
        json_object_set_new(elements, key, field->carrier->write(field, member + i * step));
    }
    return unless_empty(elements);
}

static bool read_field(const struct field *field, const json_t *value, char *member, GError **error)
{
    size_t step = element_bytes(field);
    char key[24];

    if (field->bytes == step)
        return field->carrier->read(field, value, member, error);
    if (value && !json_is_object(value))
        return wrong_type(error);
    for (size_t i = 0; i < field->bytes / step; i++) {
        g_snprintf(key, sizeof key, "%zu", i);
        if (!field->carrier->read(field, json_object_get(value, key), member + i * step, error))
            return false;
    }
    return true;
}

json_t *wire_write(const struct layout *layout, const void *record)
{
    json_t *object = json_object();

    for (const struct field *field = layout->fields; field < layout->fields + layout->count;
         field++)
        if (field->carrier)
            json_object_set_new(object, field->name,
                                write_field(field, (const char *)record + field->offset));
    return object;
}

bool wire_read(const struct layout *layout, const json_t *object, void *record, GError **error)
{
    if (object && !json_is_object(object))
        return wrong_type(error);
    for (const struct field *field = layout->fields; field < layout->fields + layout->count;
         field++) {
        if (field->carrier && !read_field(field, json_object_get(object, field->name),
                                          (char *)record + field->offset, error)) {
            g_prefix_error(error, "%s: ", field->name);
            return false;
        }
    }
    return true;
}

char *wire_to_text(const struct layout *layout, const void *record)
{
    g_autoptr(json_t) object = wire_write(layout, record);

    return json_dumps(object, JSON_COMPACT | JSON_ENSURE_ASCII);
}

bool wire_from_text(const struct layout *layout, const char *text, size_t length, void *record,
                    GError **error)
{
    json_error_t problem;
    g_autoptr(json_t) object = json_loadb(text, length, 0, &problem);

    return object ? wire_read(layout, object, record, error) : fail(error, "%s", problem.text);
}

/* NOLINTNEXTLINE(misc-no-recursion): no layout holds itself. */
void wire_fingerprint(const struct layout *layout, GChecksum *sum)
{
    for (const struct field *field = layout->fields; field < layout->fields + layout->count;
         field++) {
        g_autofree char *row = g_strdup_printf("%s.%s<=%" G_GUINT64_FORMAT " ", layout->name,
                                               field->name, field->most);

        g_checksum_update(sum, (const guchar *)row, -1);
        if (field->layout)
            wire_fingerprint(field->layout, sum);
    }
}
