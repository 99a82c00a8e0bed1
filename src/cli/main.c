#include "base/text.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "os/signals.h"

#include <gsl/gsl_errno.h>

char *invocation;
bool invoked_as_fio;

static const struct command_type *const commands[] = {
    &command_run,    &command_compare, &command_show,  &command_info, &command_set,
    &command_reinit, &command_fio,     &command_agent, NULL};

static char *join_quoted(char *const *words)
{
    GString *line = g_string_new(invoked_as_fio ? "ioverdict fio" : "ioverdict");

    for (; *words; words++) {
        g_autofree char *word = text_shell_word(*words);

        g_string_append_printf(line, " %s", word);
    }
    return g_string_free(line, false);
}

/* Other benchmarks take a path as their first word. */
static const char *command_for_path(const char *path)
{
    if (g_str_has_suffix(path, ".fio"))
        return command_fio.name;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? command_show.name : command_run.name;
}

static const struct command_type *find_command(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const struct command_type *const *type = commands; *type; type++) {
        if (text_equal(name, (*type)->name))
            return *type;
        g_ptr_array_add(names, (char *)(*type)->name);
    }

    g_autofree char *word = text_shell_word(name);

    if (name[0] == '-')
        error_set(error, STATUS_REFUSED,
                  "a command comes before %s, unless you mean --help or --version", word);
    else if (g_file_test(name, G_FILE_TEST_EXISTS))
        error_set(error, STATUS_REFUSED, "a command comes first, as in: ioverdict %s %s",
                  command_for_path(name), word);
    else
        refuse_unknown(error, "command", name, names);
    return NULL;
}

static bool generate(const char *kind, GError **error)
{
    g_autofree char *text = text_equal(kind, "man")    ? manual_page(commands)
                            : text_equal(kind, "bash") ? completion_for_bash(commands)
                            : text_equal(kind, "zsh")  ? completion_for_zsh(commands)
                                                       : NULL;

    return text ? console_print(text, error) : refuse(error, "--generate takes man, bash or zsh");
}

static enum exit_status hand_over(const struct command_type *command, char *const *words,
                                  GError **error)
{
    g_autoptr(arguments_t) arguments = arguments_new();

    for (; *words; words++)
        g_ptr_array_add(arguments->operands, *words);
    return command->perform(arguments, error);
}

static enum exit_status dispatch(char *const *words, GError **error)
{
    bool asks_help = text_equal(words[0], "help") || text_equal(words[0], "--help") ||
                     text_equal(words[0], "-h");
    g_autofree char *help = NULL;

    if (text_equal(words[0], "--version")) {
        console_print("ioverdict " IOVERDICT_VERSION "\n", error);
        return STATUS_DONE;
    }
    if (text_equal(words[0], "--generate"))
        return generate(words[1], error) ? STATUS_DONE : STATUS_REFUSED;
    if (!words[0] || (asks_help && !words[1])) {
        help = help_overview(commands);
        console_print(help, error);
        return words[0] ? STATUS_DONE : STATUS_REFUSED;
    }

    const struct command_type *command = find_command(words[asks_help], error);

    if (command && command->reads_own_options && !asks_help)
        return hand_over(command, words + 1, error);

    g_autoptr(arguments_t) arguments =
        command ? arguments_parse(command->id, words + 1, error) : NULL;

    if (!arguments)
        return STATUS_REFUSED;
    if (!asks_help && !argument(arguments, OPTION_HELP))
        return command->perform(arguments, error);
    help = help_for(command);
    console_print(help, error);
    return STATUS_DONE;
}

int cli_main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    if (argc < 1 || !console_open())
        return STATUS_REFUSED;
    g_set_prgname(argv[0]);
    gsl_set_error_handler_off();
    g_autofree char *program = g_path_get_basename(argv[0]);

    invoked_as_fio = text_equal(program, command_fio.name);
    invocation = join_quoted(argv + 1);

    int status = (int)(invoked_as_fio ? hand_over(&command_fio, argv + 1, &error)
                                      : dispatch(argv + 1, &error));

    g_free(invocation);
    if (error)
        console_say("%s", error->message);
    if (stop_requested())
        return STATUS_SIGNAL_BASE + stop_requested();
    return error ? error->code : status;
}
