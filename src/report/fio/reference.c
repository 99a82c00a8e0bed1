#include "report/fio/reference.h"

#include "base/list.h"
#include "base/text.h"
#include "import/fio/options.h"

static const char *const openings[] = {
    [FIO_HONOURED] =
        "# fio's options\n\n"
        "What [`ioverdict fio`](fio.md) and `run --fio` do with each option of fio "
        "3.41. An alias follows\nits option. This page is the output of `ioverdict fio "
        "--cmdhelp`.\n\n## Honoured\n\n| Option | |\n|---|---|",
    [FIO_HARMLESS] = "\n\n## Accepted with a notice\n\nThese leave the load as it is. At a value "
                     "in brackets there is no notice.\n\n| Why | Options |\n|---|---|",
    [FIO_REFUSED] = "\n\n## Refused\n\nAt a value in brackets an option asks for nothing, and is "
                    "accepted.\n\n| Why | Options |\n|---|---|",
};

/* Values are parted by bars or blanks. */
static void add_values(GString *text, const char *before, const char *values, const char *after)
{
    g_auto(GStrv) words = g_strsplit_set(values ? values : "", "| ", -1);
    g_autofree char *list = g_strjoinv(", ", words);

    if (values)
        g_string_append_printf(text, "%s%s%s", before, list, after);
}

static void add_names(GString *text, const struct fio_option *option)
{
    g_string_append_printf(text, "`%s`", option->name);
    if (option->alias)
        g_string_append_printf(text, " or `%s`", option->alias);
    add_values(text, " (", option->idle, ")");
}

/* Options that are not honoured share a row for each reason. */
static void add_option(GString *page, const struct fio_option *option, bool shares_row)
{
    if (option->treatment == FIO_HONOURED) {
        g_string_append(page, "\n| ");
        add_names(page, option);
        g_string_append_printf(page, " | %s", option->note);
        add_values(page, ". Takes ", option->choices, "");
    } else {
        if (shares_row)
            g_string_overwrite(page, page->len - 2, ", ");
        else
            g_string_append_printf(page, "\n| %s | ", option->note);
        add_names(page, option);
    }
    g_string_append(page, " |");
}

char *fio_reference_page(void)
{
    GString *page = g_string_new(NULL);
    const struct fio_option *before = NULL;

    FOR_EACH (const struct fio_option, option, fio_options()) {
        if (!before || before->treatment != option->treatment)
            g_string_append(page, openings[option->treatment]);
        add_option(page, option, before && before->note == option->note);
        before = option;
    }
    return g_string_free(g_string_append_c(page, '\n'), false);
}

char *fio_reference_entry(const char *name, GError **error)
{
    static const char *const treatments[] = {"honoured", "ignored, with a notice", "refused"};
    const struct fio_option *option = fio_option_find(name, error);

    if (!option)
        return NULL;

    GString *text = g_string_new(NULL);

    g_string_printf(text, "%s is %s: %s", option->name, treatments[option->treatment],
                    option->note);
    add_values(text, ". It takes ", option->choices, "");
    add_values(text, ". It is accepted at ", option->idle, "");
    return g_string_free(g_string_append(text, ".\n"), false);
}

char *fio_reference_engines(void)
{
    GString *text = g_string_new("Available IO engines:\n");

    for (const struct fio_engine *engine = fio_engines; engine->name; engine++)
        g_string_append_printf(text, "\t%s\n", engine->name);
    return g_string_free(text, false);
}
