/* The target for all that `show` and `compare` read. It goes through the commands themselves. */
#include "cli/commands.h"
#include "fuzz.h"

#include <glib/gstdio.h>
#include <string.h>

#define SAVED "-o r.json -o r.html -o r.md -o r.csv"

static bool run_command(const char *line)
{
    static const char *const reports[] = {"terminal", "r.json", "r.html", "r.md", "r.csv"};
    g_auto(GStrv) words = g_strsplit(line, " ", -1);

    g_assert_nonnull(freopen(reports[0], "w", stdout));

    int status = cli_main((int)g_strv_length(words), words);

    g_assert_cmpint(status, !=, STATUS_FAILED);
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        g_autofree char *text = NULL;

        if (g_file_get_contents(reports[i], &text, NULL, NULL))
            check_report(reports[i], text);
        (void)g_remove(reports[i]);
    }
    return status != STATUS_REFUSED;
}

/* One file, or two with a form feed between them. */
bool fuzz_file(const GString *input)
{
    const char *feed = strchr(input->str, '\f');
    size_t length = feed ? (size_t)(feed - input->str) : input->len;
    size_t second = feed ? length + 1 : 0;

    fuzz_put_file("a", input->str, length);
    fuzz_put_file("b", input->str + second, input->len - second);
    if (feed)
        return run_command("ioverdict compare a b --fail-on-regression -v " SAVED);
    if (run_command("ioverdict show a -v " SAVED)) {
        run_command("ioverdict compare a --tolerance 0 -o r.json -o r.md");
        return true;
    }
    return run_command("ioverdict show a --column 2 " SAVED) ||
           run_command("ioverdict show a --column time --decimal-comma " SAVED);
}
