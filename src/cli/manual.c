#include "cli/manual.h"

#include "base/text.h"
#include "cli/help.h"

#include <string.h>

static const char opening[] =
    ".TH IOVERDICT 1 \"\" \"ioverdict " IOVERDICT_VERSION "\" \"User Commands\"\n"
    ".nh\n.ad l\n"
    ".SH NAME\n"
    "ioverdict \\- measure storage, compare two set-ups, and say why they differ\n"
    ".SH SYNOPSIS\n";

static const char description[] =
    ".SH DESCRIPTION\n"
    "ioverdict measures how fast a disk, file system or driver is, and at what CPU cost.\n"
    "Several set-ups take turns in random order until the answer is clear.\n"
    "Each metric then gets a ratio to the first set-up, an interval and a verdict:\n"
    "better, worse, same or undecided.\n"
    "Where there is a gap, the report names its cause.\n"
    ".PP\n"
    "In a directory it uses only files of its own.\n"
    "An existing file or device is only read unless\n.B \\-\\-destroy\\-data\nnames it,\n"
    "and is never written if it is in use or holds a file system.\n"
    "Settings that a run changes are restored however it ends.\n"
    ".PP\n"
    "Results go to standard output; progress and errors go to standard error.\n"
    ".SH COMMANDS\n";

static const char closing[] =
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nDone.\n"
    ".TP\n.B 1\nA regression was found, or an expectation missed.\n"
    ".TP\n.B 2\nBad usage or bad input, or the work was refused.\n"
    ".TP\n.B 3\nAn I/O error, or data that did not match.\n"
    ".TP\n.B 4\n.B \\-\\-fail\\-on\\-regression\ncould not rule one out.\n"
    ".TP\n.B 128+N\nEnded by signal N. What was measured is still reported and saved.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B IOVERDICT_STATE_DIR\nWhere the undo journal is kept, in place of\n"
    ".I /var/lib/ioverdict\nfor root and\n.I /var/tmp/ioverdict\\-UID\nfor others.\n"
    ".TP\n.B NO_COLOR\nIf not empty, the report has no colour.\n"
    ".SH SEE ALSO\n"
    ".BR fio (1),\n.BR hdparm (8),\n.BR wipefs (8)\n"
    ".PP\n"
    "Recipes, the method and the result file's schema are in\n"
    ".IR share/doc/ioverdict ,\nunder\n.I /usr\nor wherever ioverdict is installed.\n";

/* One line, escaped so that what is copied from the page can be typed. */
static void add_text(GString *page, const char *request, const char *text)
{
    g_string_append_printf(page, "%s\\&", request);
    for (; *text; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\\' ? "\\e"
                             : *text == '\'' ? "\\(aq"
                             : *text == '"'  ? "\\(dq"
                                             : NULL;

        g_string_append_len(page, escape ? escape : text, escape ? -1 : 1);
    }
    g_string_append_c(page, '\n');
}

static void add_entry(GString *page, const char *term, const char *explanation)
{
    add_text(page, ".TP\n.B ", term);
    add_text(page, "", explanation);
}

static void add_option(GString *page, const struct option_type *type)
{
    g_autofree char *term = help_option_term(type);

    add_entry(page, term, type->help);
}

/* Turns text laid out for a terminal back into paragraphs and entries. */
static void add_more_help(GString *page, const struct command_type *command)
{
    g_auto(GStrv) lines = help_more_lines(command);

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_regex_split_simple("^  (\\S.*?)  +", *line, 0, 0);

        if (!**line)
            g_string_append(page, ".PP\n");
        else if (g_strv_length(parts) == 3)
            add_entry(page, parts[1], parts[2]);
        else
            add_text(page, "", g_strchug(*line));
    }
}

/* The page is narrower than --help, so a comment goes above its command. */
static void add_examples(GString *page, const char *examples)
{
    g_auto(GStrv) lines = g_strsplit(examples, "\n", -1);

    g_string_append(page, ".PP\nExamples:\n.EX\n");
    for (char **line = lines; *line && **line; line++) {
        char *comment = strstr(*line, " # ");

        g_string_append(page, ".sp\n");
        if (comment) {
            add_text(page, "", comment + 1);
            *comment = '\0';
        }
        add_text(page, ".B ", g_strstrip(*line));
    }
    g_string_append(page, ".EE\n");
}

static void add_command(GString *page, const struct command_type *command)
{
    g_autofree char *heading = g_strjoin(" ", command->name, command->operands, NULL);
    g_autofree char *summary = help_summary(command);

    add_text(page, ".SS ", heading);
    add_text(page, "", summary);
    for (int i = 0; i < OPTION_COUNT; i++)
        if (option_types[i].commands == command->id)
            add_option(page, &option_types[i]);
    add_more_help(page, command);
    add_examples(page, command->examples);
}

static void add_shared_option(GString *page, const struct option_type *type,
                              const struct command_type *const *commands)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (; *commands; commands++)
        if (type->commands & (*commands)->id)
            g_ptr_array_add(names, (char *)(*commands)->name);
    if (names->len < 2)
        return;

    g_autofree char *users = text_join(names, "and");

    add_option(page, type);
    g_string_append_printf(page, ".br\nFor %s.\n", users);
}

char *manual_page(const struct command_type *const *commands)
{
    GString *page = g_string_new(opening);

    for (const struct command_type *const *command = commands; *command; command++) {
        g_string_append_printf(page, ".B ioverdict %s\n", (*command)->name);
        add_text(page, "", (*command)->operands);
        g_string_append(page, "[options]\n.br\n");
    }
    g_string_append(page, ".B ioverdict \\-\\-version\n.br\n"
                          ".B ioverdict \\-\\-generate\nman|bash|zsh\n");
    g_string_append(page, description);
    for (const struct command_type *const *command = commands; *command; command++)
        add_command(page, *command);
    g_string_append(page, ".SH OPTIONS OF SEVERAL COMMANDS\n");
    for (int i = 0; i < OPTION_COUNT; i++)
        add_shared_option(page, &option_types[i], commands);
    g_string_append(page, closing);
    return g_string_free(page, false);
}
