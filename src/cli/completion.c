#include "cli/completion.h"

#include "base/list.h"
#include "base/text.h"
#include "cli/help.h"
#include "engine/engine.h"
#include "import/fio/options.h"
#include "os/setting.h"
#include "workload/workload.h"

#include <string.h>

/* What may be typed in one place. */
struct offer {
    enum {
        OFFER_WORDS,
        OFFER_LIST,
        OFFER_FILES,
        OFFER_DIRECTORIES,
        OFFER_COMMANDS
    } kind;
    GString *words; /* each after a blank. A key ends in "=" */
};

static void offer_clear(struct offer *offer)
{
    g_string_free(offer->words, true);
}

typedef struct offer offer_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(offer_t, offer_clear)

static void add_setting_keys(GString *words)
{
    for (int i = 0; i < SETTING_COUNT; i++)
        g_string_append_printf(words, " %s=", setting_names[i]);
}

static void add_vary_keys(GString *words)
{
    for (int i = 0; i < OPTION_COUNT; i++)
        if (option_types[i].describes_setup)
            g_string_append_printf(words, " %s=", option_types[i].name);
    add_setting_keys(words);
}

static void add_workloads(GString *words)
{
    for (const struct workload_type *const *type = workload_types; *type; type++)
        if ((*type)->summary)
            g_string_append_printf(words, " %s", (*type)->name);
}

static void add_engines(GString *words)
{
    g_autoptr(GPtrArray) names = engine_names();

    FOR_EACH (const char, name, names)
        g_string_append_printf(words, " %s", name);
}

static void add_cache_modes(GString *words)
{
    for (int mode = CACHE_DIRECT; mode < CACHE_MODE_COUNT; mode++)
        g_string_append_printf(words, " %s", cache_mode_names[mode]);
}

static void (*const add_choices[OPTION_COUNT])(GString *words) = {
    [OPTION_WORKLOAD] = add_workloads,
    [OPTION_ENGINE] = add_engines,
    [OPTION_CACHE] = add_cache_modes,
    [OPTION_VARY] = add_vary_keys,
};

/* The name that --help gives a value tells what it is. */
static struct offer offer_for_value(int option)
{
    const char *value = option_types[option].value;
    struct offer offer = {OFFER_WORDS, g_string_new(NULL)};

    if (add_choices[option])
        add_choices[option](offer.words);
    if (option_types[option].choices)
        g_string_append_printf(offer.words, " %s", option_types[option].choices);
    if (strstr(value, "FILE") || strstr(value, "PATH"))
        offer.kind = OFFER_FILES;
    else if (strstr(value, "DIR"))
        offer.kind = OFFER_DIRECTORIES;
    else if (strstr(value, "CMD"))
        offer.kind = OFFER_COMMANDS;
    else if (strstr(value, "LIST") && offer.words->len)
        offer.kind = OFFER_LIST;
    return offer;
}

/* The first operand is always a path; this is for the others. */
static struct offer offer_for_operands(const struct command_type *command)
{
    struct offer offer = {command->id == COMMAND_SET ? OFFER_WORDS : OFFER_FILES,
                          g_string_new(NULL)};

    if (offer.kind == OFFER_WORDS)
        add_setting_keys(offer.words);
    return offer;
}

/* Options that are not in our table: those that the command's help lists, and a fio job's. */
static GPtrArray *foreign_options(const struct command_type *command)
{
    GPtrArray *options = LIST_OF(g_free);
    g_auto(GStrv) lines = help_more_lines(command);

    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, "  --"))
            continue;

        const char *name = *line + 2;
        size_t length = strcspn(name, " [=");

        g_ptr_array_add(options, g_strndup(name, length + (name[length] == '=')));
    }
    if (command->id != COMMAND_FIO)
        return options;
    FOR_EACH (const struct fio_option, option, fio_options()) {
        g_autofree char *word = g_strconcat("--", option->name, "=", NULL);

        if (option->treatment == FIO_HONOURED)
            text_add_once(options, word);
    }
    return options;
}

static const char bash_opening[] =
    "# bash completion for ioverdict, from 'ioverdict --generate bash'.\n\n"
    "# $1 is the kind of thing to offer, and the rest are words. The caller sets $typed.\n"
    "_ioverdict_offer() {\n"
    "    local kind=$1 before=\n"
    "    shift\n"
    "    case $kind in\n"
    "    files) compopt -o default ;;\n"
    "    directories) compopt -o dirnames ;;\n"
    "    commands) mapfile -t COMPREPLY < <(compgen -c -- \"$typed\") ;;\n"
    "    *)\n"
    "        [[ $kind == list && $typed == *,* ]] && before=${typed%,*},\n"
    "        mapfile -t COMPREPLY < <(compgen -P \"$before\" -W \"$*\" -- "
    "\"${typed#\"$before\"}\")\n"
    "        [[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace ;;\n"
    "    esac\n"
    "    return 0\n"
    "}\n\n"
    "_ioverdict() {\n"
    "    local typed=$2 previous=$3 command=${COMP_WORDS[1]-}\n"
    "    COMPREPLY=()\n"
    "    # bash makes the = of --name=value a word of its own.\n"
    "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    [[ ($3 == = || ${COMP_WORDS[COMP_CWORD]} == =) && $previous != -* ]] && return\n"
    "    [[ $COMP_CWORD == 1 || $command == help ]] && command=\n"
    "    case \"$command $previous $typed\" in\n";

static const char bash_closing[] = "    esac\n}\n\ncomplete -F _ioverdict ioverdict\n";

static void add_bash_offer(GString *script, const struct offer *offer)
{
    static const char *const kinds[] = {"words", "list", "files", "directories", "commands"};

    g_string_append_printf(script, ") _ioverdict_offer %s%s ;;\n", kinds[offer->kind],
                           offer->words->str);
}

static void add_bash_value(GString *script, const char *command, int option)
{
    const struct option_type *type = &option_types[option];
    g_auto(offer_t) offer = offer_for_value(option);

    g_string_append_printf(script, "    '%s --%s '*", command, type->name);
    if (type->letter)
        g_string_append_printf(script, " | '%s -%c '*", command, type->letter);
    add_bash_offer(script, &offer);
}

static void add_bash_command(GString *script, const struct command_type *command)
{
    g_auto(offer_t) options = {OFFER_WORDS, g_string_new(NULL)};
    g_auto(offer_t) operands = offer_for_operands(command);
    g_autoptr(GPtrArray) foreign = foreign_options(command);

    FOR_EACH (const char, option, foreign)
        g_string_append_printf(options.words, " %s", option);
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (!(option_types[i].commands & command->id))
            continue;
        g_string_append_printf(options.words, " --%s", option_types[i].name);
        if (option_types[i].value)
            add_bash_value(script, command->name, i);
    }
    g_string_append_printf(script, "    '%s '*' -'*", command->name);
    add_bash_offer(script, &options);
    g_string_append_printf(script, "    '%s %s '*) _ioverdict_offer files ;;\n    '%s '*",
                           command->name, command->name, command->name);
    add_bash_offer(script, &operands);
}

char *completion_for_bash(const struct command_type *const *commands)
{
    GString *script = g_string_new(bash_opening);
    g_auto(offer_t) first = {OFFER_WORDS, g_string_new(" --help --version")};

    for (; *commands; commands++) {
        g_string_append_printf(first.words, " %s", (*commands)->name);
        add_bash_command(script, *commands);
    }
    g_string_append(script, "    ' '*");
    add_bash_offer(script, &first);
    g_string_append(script, bash_closing);
    return g_string_free(script, false);
}

/* For within single quotes, and past what _arguments itself takes for syntax. */
static void add_zsh_text(GString *script, const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            g_string_append(script, "'\\'");
        else if (strchr("[]:\\", *text))
            g_string_append_c(script, '\\');
        g_string_append_c(script, *text);
    }
}

static void add_zsh_offer(GString *script, const char *title, const struct offer *offer)
{
    static const char *const actions[] = {"{compadd", "_sequence compadd -", "_files", "_files -/",
                                          "_cmdstring"};
    bool are_keys = g_str_has_suffix(offer->words->str, "=");

    g_string_append_c(script, ':');
    add_zsh_text(script, title);
    if (offer->kind == OFFER_WORDS && offer->words->len == 0)
        g_string_append(script, ": ");
    else
        g_string_append_printf(script, ":%s%s%s%s", actions[offer->kind],
                               are_keys ? " -S \"\"" : "", offer->words->str,
                               offer->kind == OFFER_WORDS ? "}" : "");
}

/* The * lets an option be repeated, which the parser allows for all of them. */
static void add_zsh_option(GString *script, int option)
{
    const struct option_type *type = &option_types[option];

    g_string_append(script, " \\\n      '*'");
    if (type->letter)
        g_string_append_printf(script, "{-%c%s,", type->letter, type->value ? "+" : "");
    g_string_append_printf(script, "--%s%s%s'[", type->name, type->value ? "=" : "",
                           type->letter ? "}" : "");
    add_zsh_text(script, type->help);
    g_string_append_c(script, ']');
    if (type->value) {
        g_auto(offer_t) offer = offer_for_value(option);

        add_zsh_offer(script, type->value, &offer);
    }
    g_string_append_c(script, '\'');
}

static void add_zsh_command(GString *script, const struct command_type *command)
{
    g_auto(offer_t) operands = offer_for_operands(command);
    g_autoptr(GPtrArray) foreign = foreign_options(command);

    g_string_append_printf(script, "  %s)\n    _arguments -S '1:path:_files' '*", command->name);
    add_zsh_offer(script, command->operands, &operands);
    g_string_append_c(script, '\'');
    for (int i = 0; i < OPTION_COUNT; i++)
        if (option_types[i].commands & command->id)
            add_zsh_option(script, i);
    FOR_EACH (const char, option, foreign)
        g_string_append_printf(script, " \\\n      '*%s%s'", option,
                               g_str_has_suffix(option, "=") ? ":value:_files" : "");
    g_string_append(script, " ;;\n");
}

char *completion_for_zsh(const struct command_type *const *commands)
{
    GString *script =
        g_string_new("#compdef ioverdict\n"
                     "# zsh completion for ioverdict, from 'ioverdict --generate zsh'.\n\n"
                     "local -a subcommands=(\n");

    for (const struct command_type *const *command = commands; *command; command++) {
        g_string_append_printf(script, "  '%s:", (*command)->name);
        add_zsh_text(script, (*command)->summary);
        g_string_append(script, "'\n");
    }
    g_string_append(script, ")\n\n"
                            "if [[ $CURRENT == 2 && $PREFIX == -* ]]; then\n"
                            "  compadd -- --help --version\n"
                            "  return\n"
                            "elif [[ $CURRENT == 2 || $words[2] == help ]]; then\n"
                            "  _describe command subcommands\n"
                            "  return\n"
                            "fi\n"
                            "shift words\n"
                            "(( CURRENT-- ))\n"
                            "case $words[1] in\n");
    for (; *commands; commands++)
        add_zsh_command(script, *commands);
    g_string_append(script, "esac\n");
    return g_string_free(script, false);
}
