#include "cli/substitute.h"

#include "base/text.h"

#include <string.h>

/* The key whose placeholder starts at `at`, and its number. ${KEY} is the shell's own. */
static const char *key_at(const char *text, const char *at, json_t *values, unsigned *number)
{
    const char *key;
    json_t *value;

    *number = 0;
    if (*at != '{' || (at > text && at[-1] == '$'))
        return NULL;
    json_object_foreach (values, key, value) {
        ++*number;
        if (g_str_has_prefix(at + 1, key) && at[1 + strlen(key)] == '}')
            return key;
    }
    return NULL;
}

bool mentions(const char *text, const char *key)
{
    g_autoptr(json_t) values = json_pack("{s:n}", key);
    unsigned number;

    for (const char *at = text; at && *at; at++)
        if (key_at(text, at, values, &number))
            return true;
    return false;
}

char *substitute_plainly(const char *text, json_t *values)
{
    GString *out = g_string_new(NULL);
    unsigned number;

    for (const char *at = text; *at; at++) {
        const char *key = key_at(text, at, values, &number);

        if (key) {
            g_string_append(out, facts_text(values, key));
            at += strlen(key) + 1;
        } else {
            g_string_append_c(out, *at);
        }
    }
    return g_string_free(out, false);
}

/* `open` is the stack of quotes and parentheses that are open. Returns how many letters it took. */
static size_t follow_quoting(const char *at, GString *open)
{
    char inner = open->str[open->len - 1];

    if (inner != '\'' && *at == '\\' && at[1])
        return 2;
    if (inner == '"' && g_str_has_prefix(at, "$(")) {
        g_string_append_c(open, '(');
        return 2;
    }
    if ((inner == '(' && *at == ')' && open->len > 1) || (inner != '(' && *at == inner))
        g_string_truncate(open, open->len - 1);
    else if ((inner == '"' && *at == '`') ||
             (inner != '"' && inner != '\'' && strchr("'\"(`", *at)))
        g_string_append_c(open, *at);
    return 1;
}

static void append_word(GString *out, char quote, const char *value, unsigned number,
                        char ***environment)
{
    g_autofree char *variable = g_strdup_printf("IOVERDICT_VALUE_%u", number);

    if (text_is_plain_word(value)) {
        g_string_append(out, value);
        return;
    }
    *environment = g_environ_setenv(*environment, variable, value, true);
    g_string_append_printf(out,
                           quote == '"'    ? "${%s}"
                           : quote == '\'' ? "'\"${%s}\"'"
                                           : "\"${%s}\"",
                           variable);
}

char *substitute_in_command(const char *command, json_t *values, char ***environment)
{
    g_autoptr(GString) open = g_string_new("(");
    GString *out = g_string_new(NULL);
    unsigned number;

    for (const char *at = command; *at;) {
        const char *key = key_at(command, at, values, &number);
        size_t length = key ? strlen(key) + 2 : follow_quoting(at, open);

        if (key)
            append_word(out, open->str[open->len - 1], facts_text(values, key), number,
                        environment);
        else
            g_string_append_len(out, at, (gssize)length);
        at += length;
    }
    return g_string_free(out, false);
}
