#include "cli/help.h"

#include "report/terminal.h"

#include <string.h>

#define TERM_COLUMNS 25

void help_add_entry(GString *text, const char *term, const char *explanation)
{
    g_auto(GStrv) words = g_strsplit(explanation, " ", -1);
    size_t column = MAX(strlen(term) + 2, TERM_COLUMNS - 1);

    g_string_append_printf(text, "  %-*s", TERM_COLUMNS - 3, term);
    for (char **word = words; *word; word++) {
        if (column + 1 + strlen(*word) > TERMINAL_COLUMNS) {
            column = TERM_COLUMNS - 1;
            g_string_append_printf(text, "\n%*s", (int)column, "");
        }
        g_string_append_printf(text, " %s", *word);
        column += 1 + strlen(*word);
    }
    g_string_append_c(text, '\n');
}

char *help_overview(const struct command_type *const *commands)
{
    GString *text =
        g_string_new("ioverdict: how fast is this storage, at what CPU cost, and is B really\n"
                     "different from A?\n\nUsage: ioverdict COMMAND [options]\n\n");

    for (; *commands; commands++) {
        g_autofree char *term = g_strjoin(" ", (*commands)->name, (*commands)->operands, NULL);

        help_add_entry(text, term, (*commands)->summary);
    }
    g_string_append(
        text, "\nExamples:\n"
              "  ioverdict run                       # the current directory, within 30 s\n"
              "  ioverdict run /mnt/ext4 /mnt/xfs    # which is faster?\n"
              "  ioverdict compare old new           # results saved with -o old/ and -o new/\n"
              "\n'ioverdict COMMAND --help' has a command's options and more examples.\n"
              "'ioverdict --generate man|bash|zsh' prints the manual page or a completion.\n"
              "Exit status: 0 done, 1 regression or missed expectation, 2 bad usage or refused,\n"
              "3 I/O error or mismatch, 4 a regression is not ruled out, 128+N signal N.\n");
    return g_string_free(text, false);
}

char *help_summary(const struct command_type *command)
{
    return g_strdup_printf("%c%s.", g_ascii_toupper(command->summary[0]), command->summary + 1);
}

char **help_more_lines(const struct command_type *command)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (command->more_help)
        command->more_help(text);
    return g_strsplit(g_strchomp(text->str), "\n", -1);
}

char *help_option_term(const struct option_type *type)
{
    GString *term = g_string_new(NULL);

    if (type->letter)
        g_string_printf(term, "-%c, ", type->letter);
    g_string_append_printf(term, "--%s%s%s", type->name, type->value ? " " : "",
                           type->value ? type->value : "");
    return g_string_free(term, false);
}

char *help_for(const struct command_type *command)
{
    GString *text = g_string_new(NULL);
    g_autofree char *summary = help_summary(command);

    g_string_printf(text, "Usage: ioverdict %s %s [options]\n%s\n\nOptions:\n", command->name,
                    command->operands, summary);
    for (int i = 0; i < OPTION_COUNT; i++) {
        g_autofree char *term = help_option_term(&option_types[i]);

        if (option_types[i].commands & command->id)
            help_add_entry(text, term, option_types[i].help);
    }
    if (command->more_help)
        command->more_help(text);
    g_string_append_printf(text, "\nExamples:\n%s", command->examples);
    return g_string_free(text, false);
}
