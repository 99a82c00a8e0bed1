#include "cli/vary.h"

#include "ata/mode.h"
#include "base/list.h"
#include "base/text.h"
#include "cli/run_fio.h"
#include "cli/substitute.h"
#include "os/setting.h"

#include <string.h>

static void variation_free(struct variation *variation)
{
    g_free(variation->key);
    g_ptr_array_unref(variation->values);
    g_free(variation);
}

static struct variation *add_variation(GPtrArray *variations, char *key)
{
    struct variation *variation = g_new0(struct variation, 1);

    variation->key = key;
    variation->values = LIST_OF(g_free);
    variation->option = OPTION_COUNT;
    g_ptr_array_add(variations, variation);
    return variation;
}

/* "\," is a comma within a value. */
static void split_values(const char *text, GPtrArray *values)
{
    GString *value = g_string_new(NULL);

    for (; *text; text++) {
        if (*text == ',') {
            g_ptr_array_add(values, g_string_free(value, false));
            value = g_string_new(NULL);
        } else {
            text += text[0] == '\\' && text[1] == ',';
            g_string_append_c(value, *text);
        }
    }
    g_ptr_array_add(values, g_string_free(value, false));
}

static bool any_mentions(const GPtrArray *texts, const char *key)
{
    FOR_EACH (const char, text, texts)
        if (mentions(text, key))
            return true;
    return false;
}

static bool is_placeholder(const struct arguments *arguments, const char *key)
{
    static const enum option texts[] = {OPTION_COMMAND, OPTION_SETUP, OPTION_PREPARE,
                                        OPTION_CLEANUP, OPTION_VARY};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (any_mentions(arguments->given[texts[i]], key))
            return true;
    return any_mentions(arguments->operands, key);
}

static bool refuse_key(const char *key, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();

    for (int i = 0; i < OPTION_COUNT; i++)
        if (option_types[i].describes_setup)
            g_ptr_array_add(known, (char *)option_types[i].name);
    for (int i = 0; i < SETTING_COUNT; i++)
        g_ptr_array_add(known, (char *)setting_names[i]);

    const char *nearest = text_nearest(key, known);

    return refuse(
        error, "'%s' is no option or device setting, and no command or hook uses {%s}%s%s%s", key,
        key, nearest ? "; did you mean '" : "", nearest ? nearest : "", nearest ? "'?" : "");
}

static bool identify_mode(struct variation *variation, GError **error)
{
    variation->is_setting = true;
    FOR_EACH (const char, value, variation->values)
        if (!ata_mode_check(value, error))
            return false;
    return true;
}

static bool identify(const struct arguments *arguments, struct variation *variation, GError **error)
{
    const char *key = variation->key;
    bool placeholder = is_placeholder(arguments, key);
    /* In `make -j{jobs}`, jobs is the command's own affair. */
    bool commands_own =
        placeholder && !argument(arguments, OPTION_WORKLOAD) && argument(arguments, OPTION_COMMAND);
    enum setting setting;

    /* Our own driver runs no command and no hook, so where one uses these keys they are its own. */
    if (placeholder && (text_equal(key, "driver") || text_equal(key, "completion")))
        return true;
    if (!placeholder && text_equal(key, "mode"))
        return identify_mode(variation, error);
    variation->is_setting = setting_find(key, &setting);
    FOR_EACH (const char, value, variation->values)
        if (variation->is_setting && !setting_check_value(setting, value, error))
            return false;
    for (enum option option = 0; option < OPTION_COUNT && !commands_own; option++) {
        const struct option_type *type = &option_types[option];

        if (!(type->commands & COMMAND_RUN) ||
            !(text_equal(key, type->name) ||
              (key[0] == type->letter && !key[1] && option == OPTION_WORKLOAD)))
            continue;
        if (!type->describes_setup)
            return placeholder || fio_can_vary(arguments, key) ||
                   refuse(error, "--%s holds for the whole run, so set-ups cannot differ in it",
                          type->name);
        if (argument(arguments, option))
            return refuse(error, "--%s is given as well; leave it out", type->name);
        variation->option = option;
        return true;
    }
    return variation->is_setting || placeholder || fio_can_vary(arguments, key) ||
           refuse_key(key, error);
}

static bool read_one(const struct arguments *arguments, const char *text, GPtrArray *variations,
                     GError **error)
{
    size_t key_length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");

    if (key_length == 0 || text[key_length] != '=' || !text[key_length + 1])
        return refuse(error, "it should look like KEY=V1,V2");
    if (!g_utf8_validate(text, -1, NULL))
        return refuse(error, "it is not UTF-8");

    struct variation *variation = add_variation(variations, g_strndup(text, key_length));
    bool is_word_of_a_command = is_placeholder(arguments, variation->key);

    split_values(text + key_length + 1, variation->values);
    /* In "depth=1, 2" the blank means nothing, but in a command's word it may. */
    FOR_EACH (char, value, variation->values)
        if (!is_word_of_a_command)
            g_strchug(value);
    FOR_EACH (const struct variation, earlier, variations)
        if (earlier != variation && text_equal(earlier->key, variation->key))
            return refuse(error, "%s is varied twice", variation->key);
    return identify(arguments, variation, error);
}

GPtrArray *variations_read(const struct arguments *arguments, GError **error)
{
    g_autoptr(GPtrArray) variations = LIST_OF(variation_free);

    if (arguments->given[OPTION_COMMAND]->len > 1) {
        struct variation *commands = add_variation(variations, g_strdup("command"));

        commands->option = OPTION_COMMAND;
        commands->named_by_value = true;
        FOR_EACH (const char, command, arguments->given[OPTION_COMMAND])
            g_ptr_array_add(commands->values, g_strdup(command));
    }
    FOR_EACH (const char, text, arguments->given[OPTION_VARY]) {
        if (!read_one(arguments, text, variations, error)) {
            g_prefix_error(error, "--vary %s: ", text);
            return NULL;
        }
    }
    return g_steal_pointer(&variations);
}
