/*
 * libFuzzer's side; FUZZ_TARGET names the target. Most changes of single bytes end at the first
 * check of syntax, so half of the mutations put odd values into text that stays well formed.
 */
#include "base/random.h"
#include "fuzz.h"

#include <string.h>

#define PICK(random, array) (array)[random_below(random, G_N_ELEMENTS(array))]
#define MOST_CHANGES 6

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const odd_numbers[] = {"0",
                                          "1",
                                          "-1",
                                          "2",
                                          "0.5",
                                          "0.000000001",
                                          "100",
                                          "101",
                                          "4096",
                                          "65536",
                                          "2147483648",
                                          "4294967295",
                                          "4294967296",
                                          "9223372036854775807",
                                          "1152921504606846976",
                                          "1e19",
                                          "1e150",
                                          "1e308",
                                          "-1e308",
                                          "1e-150",
                                          "5e-324",
                                          "18446744073709551615",
                                          "99999999999999999999999"};
static const char *const odd_values[] = {"null",
                                         "true",
                                         "[]",
                                         "{}",
                                         "[[]]",
                                         "[null]",
                                         "{\"\":{}}",
                                         "\"\"",
                                         "\"/\"",
                                         "\"%s%n\"",
                                         ("\"" FUZZ_MARKUP "\""),
                                         "\"\\u001b[2J\\n\\u202e\\u6f22\""};

static void change_number(GString *text, uint64_t *random)
{
    size_t start = random_below(random, text->len + 1);

    start += strcspn(text->str + start, G_CSET_DIGITS);
    while (start && strchr(G_CSET_DIGITS ".", text->str[start - 1]))
        start--;
    g_string_erase(text, (gssize)start, (gssize)strspn(text->str + start, G_CSET_DIGITS "."));
    g_string_insert(text, (gssize)start, PICK(random, odd_numbers));
}

static json_t *odd_value(uint64_t *random)
{
    return json_loads(random_below(random, 2) ? PICK(random, odd_values)
                                              : PICK(random, odd_numbers),
                      JSON_DECODE_ANY, NULL);
}

/* NOLINTNEXTLINE(misc-no-recursion): Jansson bounds the depth of what it parses. */
static void list_containers(json_t *value, GPtrArray *containers)
{
    const char *key;
    json_t *inner;

    if (json_object_size(value) || json_array_size(value))
        g_ptr_array_add(containers, value);
    json_object_foreach (value, key, inner)
        list_containers(inner, containers);
    for (size_t i = 0; i < json_array_size(value); i++)
        list_containers(json_array_get(value, i), containers);
}

static void change_array(json_t *array, uint64_t *random)
{
    size_t index = random_below(random, json_array_size(array));
    uint64_t how = random_below(random, 3);

    if (how == 0)
        json_array_remove(array, index);
    else if (how == 1)
        json_array_append_new(array, json_deep_copy(json_array_get(array, index)));
    else
        json_array_set_new(array, index, odd_value(random));
}

static void change_object(json_t *object, uint64_t *random)
{
    void *member = json_object_iter(object);

    for (uint64_t steps = random_below(random, json_object_size(object)); steps; steps--)
        member = json_object_iter_next(object, member);
    if (random_below(random, 3) == 0)
        json_object_del(object, json_object_iter_key(member));
    else
        json_object_iter_set_new(object, member, odd_value(random));
}

/* In the value that starts a line, if any does. */
static bool change_json(GString *text, uint64_t *random)
{
    const char *line = g_strrstr_len(text->str, (gssize)random_below(random, text->len + 1), "\n{");
    size_t start = line ? (size_t)(line + 1 - text->str) : 0;
    json_error_t parsed;
    g_autoptr(json_t) root = json_loads(text->str + start, JSON_DISABLE_EOF_CHECK, &parsed);
    g_autoptr(GPtrArray) containers = g_ptr_array_new();

    list_containers(root, containers);
    if (containers->len == 0)
        return false;

    json_t *chosen = containers->pdata[random_below(random, containers->len)];

    (json_is_array(chosen) ? change_array : change_object)(chosen, random);

    g_autofree char *changed = json_dumps(root, JSON_COMPACT);

    g_string_erase(text, (gssize)start, parsed.position);
    g_string_insert(text, (gssize)start, changed);
    return true;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    uint64_t random = random_mix(seed);

    if (memchr(data, 0, size) || random_below(&random, memchr(data, '{', size) ? 8 : 2) == 0)
        return LLVMFuzzerMutate(data, size, room);

    g_autoptr(GString) text = g_string_new_len((char *)data, (gssize)size);

    for (uint64_t changes = 1 + random_below(&random, MOST_CHANGES); changes; changes--)
        if (random_below(&random, 3) == 0 || !change_json(text, &random))
            change_number(text, &random);
    memcpy(data, text->str, MIN(text->len, room));
    return MIN(text->len, room);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static fuzz_target *run;
    g_autoptr(GString) input = g_string_new_len((const char *)data, (gssize)size);

    run = run ? run : fuzz_begin(g_getenv("FUZZ_TARGET"));
    /* In a report this text is taken for a null pointer that was printed. */
    if (!memmem(data, size, "(null)", strlen("(null)")))
        run(input);
    return 0;
}
