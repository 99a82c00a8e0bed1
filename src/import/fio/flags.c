/* fio's command line: one dash or two, names cut short, and a value after = or as the next word. */
#include "base/list.h"
#include "base/text.h"
#include "import/fio/parse.h"

#include <string.h>

enum takes {
    TAKES_NOTHING,
    TAKES_VALUE,
    TAKES_ATTACHED, /* a value only after = */
};

#define NO_FLAG FIO_FLAG_COUNT
#define NO_PROGRESS "there is one line of progress, on a terminal, and one report at the end"
#define NOT_NEEDED "ioverdict has no use for it"
#define NO_SERVER "ioverdict has no server; 'ioverdict run HOST:PATH --fio JOB' uses ssh"
#define NO_TRIGGER "ioverdict runs no command at a trigger"
#define NO_TOOL "ioverdict has no such tool"

static const struct flag_type {
    const char *name;
    enum takes takes;
    enum fio_flag flag;
    enum fio_treatment treatment;
    const char *note;
} flag_types[] = {
    {"section", TAKES_VALUE, FIO_FLAG_SECTION},
    {"readonly", TAKES_NOTHING, FIO_FLAG_READONLY},
    {"output", TAKES_VALUE, FIO_FLAG_OUTPUT},
    {"output-format", TAKES_VALUE, FIO_FLAG_OUTPUT_FORMAT},
    {"minimal", TAKES_ATTACHED, FIO_FLAG_MINIMAL},
    {"append-terse", TAKES_ATTACHED, FIO_FLAG_APPEND_TERSE},
    {"terse-version", TAKES_VALUE, FIO_FLAG_TERSE_VERSION},
    {"parse-only", TAKES_NOTHING, FIO_FLAG_PARSE_ONLY},
    {"version", TAKES_NOTHING, FIO_FLAG_VERSION},
    {"v", TAKES_NOTHING, FIO_FLAG_VERSION},
    {"help", TAKES_NOTHING, FIO_FLAG_HELP},
    {"h", TAKES_NOTHING, FIO_FLAG_HELP},
    {"cmdhelp", TAKES_ATTACHED, FIO_FLAG_CMDHELP},
    {"enghelp", TAKES_ATTACHED, FIO_FLAG_ENGHELP},
    {"destroy-data", TAKES_VALUE, FIO_FLAG_DESTROY_DATA},
    {"dry-run", TAKES_NOTHING, FIO_FLAG_DRY_RUN},
    {"json", TAKES_NOTHING, FIO_FLAG_JSON},
    {"o", TAKES_VALUE, FIO_FLAG_SAVE},
    {"eta", TAKES_VALUE, NO_FLAG, FIO_HARMLESS, NO_PROGRESS},
    {"eta-interval", TAKES_VALUE, NO_FLAG, FIO_HARMLESS, NO_PROGRESS},
    {"eta-newline", TAKES_VALUE, NO_FLAG, FIO_HARMLESS, NO_PROGRESS},
    {"status-interval", TAKES_VALUE, NO_FLAG, FIO_HARMLESS, NO_PROGRESS},
    {"debug", TAKES_VALUE, NO_FLAG, FIO_HARMLESS, NOT_NEEDED},
    {"alloc-size", TAKES_VALUE, NO_FLAG, FIO_HARMLESS, NOT_NEEDED},
    {"max-jobs", TAKES_VALUE, NO_FLAG, FIO_HARMLESS, NOT_NEEDED},
    {"aux-path", TAKES_VALUE, NO_FLAG, FIO_HARMLESS, NOT_NEEDED},
    {"warnings-fatal", TAKES_NOTHING, NO_FLAG, FIO_HARMLESS, NOT_NEEDED},
    {"server", TAKES_ATTACHED, NO_FLAG, FIO_REFUSED, NO_SERVER},
    {"daemonize", TAKES_VALUE, NO_FLAG, FIO_REFUSED, NO_SERVER},
    {"client", TAKES_VALUE, NO_FLAG, FIO_REFUSED, NO_SERVER},
    {"remote-config", TAKES_VALUE, NO_FLAG, FIO_REFUSED, NO_SERVER},
    {"trigger", TAKES_VALUE, NO_FLAG, FIO_REFUSED, NO_TRIGGER},
    {"trigger-file", TAKES_VALUE, NO_FLAG, FIO_REFUSED, NO_TRIGGER},
    {"trigger-timeout", TAKES_VALUE, NO_FLAG, FIO_REFUSED, NO_TRIGGER},
    {"trigger-remote", TAKES_VALUE, NO_FLAG, FIO_REFUSED, NO_TRIGGER},
    {"bandwidth-log", TAKES_NOTHING, NO_FLAG, FIO_REFUSED, "use write_bw_log"},
    {"showcmd", TAKES_NOTHING, NO_FLAG, FIO_REFUSED, "--dry-run shows what a job would do"},
    {"idle-prof", TAKES_VALUE, NO_FLAG, FIO_REFUSED, "'ioverdict run' measures the CPU's cost"},
    {"merge-blktrace-only", TAKES_NOTHING, NO_FLAG, FIO_REFUSED, NO_TOOL},
    {"cpuclock-test", TAKES_NOTHING, NO_FLAG, FIO_REFUSED, NO_TOOL},
    {"crctest", TAKES_ATTACHED, NO_FLAG, FIO_REFUSED, NO_TOOL},
    {"inflate-log", TAKES_VALUE, NO_FLAG, FIO_REFUSED, NO_TOOL},
};

/* One of the two is set. */
struct meaning {
    const struct flag_type *flag;
    const struct fio_option *option;
};

static bool is_ours(const struct flag_type *type)
{
    return type->flag >= FIO_FLAG_DESTROY_DATA && type->flag != NO_FLAG;
}

/* Our own flags count only when whole, so that they make none of fio's short forms ambiguous. */
static void find_longer(const char *name, GPtrArray *names, struct meaning *meaning)
{
    for (size_t i = 0; i < G_N_ELEMENTS(flag_types); i++) {
        if (!is_ours(&flag_types[i]) && g_str_has_prefix(flag_types[i].name, name)) {
            *meaning = (struct meaning){.flag = &flag_types[i]};
            g_ptr_array_add(names, (char *)flag_types[i].name);
        }
    }
    FOR_EACH (const struct fio_option, option, fio_options()) {
        bool by_name = g_str_has_prefix(option->name, name);

        if (by_name || (option->alias && g_str_has_prefix(option->alias, name))) {
            *meaning = (struct meaning){.option = option};
            g_ptr_array_add(names, (char *)(by_name ? option->name : option->alias));
        }
    }
}

static bool refuse_unknown_flag(const char *name, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(flag_types); i++)
        if (flag_types[i].name[1])
            g_ptr_array_add(known, (char *)flag_types[i].name);
    if (text_nearest(name, known))
        return refuse_unknown(error, "option", name, known);
    return fio_option_find(name, error) != NULL;
}

static bool find_meaning(const char *name, struct meaning *meaning, GError **error)
{
    g_autoptr(GPtrArray) longer = g_ptr_array_new();

    *meaning = (struct meaning){.option = fio_option_find(name, NULL)};
    for (size_t i = 0; i < G_N_ELEMENTS(flag_types); i++)
        if (text_equal(name, flag_types[i].name))
            meaning->flag = &flag_types[i];
    if (meaning->flag || meaning->option)
        return true;
    if (*name)
        find_longer(name, longer, meaning);
    if (longer->len <= 1)
        return longer->len == 1 || refuse_unknown_flag(name, error);

    g_autofree char *choices = text_join(longer, "or");

    return refuse(error, "--%s is ambiguous: it could be %s", name, choices);
}

static bool take_flag(struct fio_script *script, const struct flag_type *type, const char *value,
                      GError **error)
{
    if (type->treatment == FIO_REFUSED)
        return refuse(error, "--%s: not supported: %s", type->name, type->note);
    if (value && type->takes == TAKES_NOTHING)
        return refuse(error, "--%s takes no value", type->name);
    if (!(value && *value) && type->takes == TAKES_VALUE)
        return refuse(error, "--%s needs a value", type->name);
    if (type->treatment == FIO_HARMLESS)
        fio_notice(script, "--%s is ignored: %s", type->name, type->note);
    else
        g_ptr_array_add(script->flags[type->flag], g_strdup(value ? value : ""));
    return true;
}

static bool take_option(struct fio_parse *parse, const struct fio_option *option, const char *value,
                        GError **error)
{
    if (text_equal(option->name, "name") && value && *value) {
        g_autofree char *place = g_strdup_printf("--name=%s", value);

        if (!fio_begin_section(parse, value, place, error))
            return false;
    }
    return fio_assign(parse, option, value, "--", error);
}

static bool takes_next_word(const struct meaning *meaning, const char *next)
{
    /* Otherwise `--name $UNSET --readonly` could write. */
    if (g_str_has_prefix(next, "--"))
        return false;
    if (meaning->flag)
        return meaning->flag->takes == TAKES_VALUE;
    if (meaning->option->read == fio_read_log_name)
        return next[0] != '-';
    return !fio_option_is_switch(meaning->option);
}

static bool take_word(struct fio_parse *parse, char *const **words, GError **error)
{
    const char *word = **words + ((**words)[1] == '-' ? 2 : 1);
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
    struct meaning meaning;

    if (!find_meaning(name, &meaning, error))
        return false;
    if (!value && (*words)[1] && takes_next_word(&meaning, (*words)[1]))
        value = *++*words;
    return meaning.flag ? take_flag(parse->script, meaning.flag, value, error)
                        : take_option(parse, meaning.option, value, error);
}

static bool read_formats(struct fio_script *script, GError **error)
{
    static const char *const names[] = {"normal", "terse", "json", "json+"};
    const char *given = fio_flag(script, FIO_FLAG_OUTPUT_FORMAT);
    const char *otherwise = fio_flag(script, FIO_FLAG_MINIMAL) ? "terse" : "normal";
    g_auto(GStrv) formats = g_strsplit(given ? given : otherwise, ",", -1);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    guint index;

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_ptr_array_add(known, (char *)names[i]);
    for (char **format = formats; *format; format++) {
        if (!g_ptr_array_find_with_equal_func(known, *format, g_str_equal, &index))
            return refuse_unknown(error, "output format", *format, known);
        script->formats |= 1U << index;
    }
    script->formats |= script->formats & FIO_FORMAT_BINS ? FIO_FORMAT_JSON : 0;
    script->formats |= fio_flag(script, FIO_FLAG_APPEND_TERSE) ? FIO_FORMAT_TERSE : 0;
    return true;
}

static bool read_terse_version(struct fio_script *script, GError **error)
{
    const char *given = fio_flag(script, FIO_FLAG_TERSE_VERSION);

    return parse_count(given ? given : "3", 3, 5, &script->terse_version, NULL) ||
           refuse(error, "--terse-version=%s: ioverdict writes versions 3, 4 and 5", given);
}

bool fio_read_flags(struct fio_parse *parse, char *const *words, GPtrArray *paths, GError **error)
{
    bool flags_ended = false;

    for (; *words; words++) {
        if (flags_ended || (*words)[0] != '-' || !(*words)[1])
            g_ptr_array_add(paths, *words);
        else if (text_equal(*words, "--"))
            flags_ended = true;
        else if (!take_word(parse, &words, error))
            return false;
    }
    return read_formats(parse->script, error) && read_terse_version(parse->script, error);
}
