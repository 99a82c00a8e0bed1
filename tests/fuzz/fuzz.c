#include "fuzz.h"

#include "base/text.h"

#include <glib/gstdio.h>
#include <gsl/gsl_errno.h>
#include <stdlib.h>

/* Each has a folder of that name in inputs/. */
static const struct {
    const char *name;
    fuzz_target *run;
} targets[] = {
    {"ata", fuzz_ata},           {"call", fuzz_call},
    {"fio", fuzz_fio},           {"identify", fuzz_file},
    {"numbers", fuzz_file},      {"options", fuzz_options},
    {"paste", fuzz_file},        {"paste-readers", fuzz_paste_readers},
    {"postmark", fuzz_postmark}, {"replies", fuzz_replies},
    {"result", fuzz_file},
};

static char *home;

static void remove_home(void)
{
    g_autoptr(GDir) folder = g_dir_open(home, 0, NULL);

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(home, name, NULL);

        (void)g_remove(path);
    }
    g_rmdir(home);
}

static void move_in(void)
{
    home = g_dir_make_tmp("ioverdict-fuzz-XXXXXX", NULL);
    if (!home || g_chdir(home) != 0 || atexit(remove_home) != 0 ||
        !freopen("/dev/null", "r", stdin))
        g_error("cannot set up a temporary directory");
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    gsl_set_error_handler_off();
}

fuzz_target *fuzz_begin(const char *name)
{
    if (!home)
        move_in();
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        if (text_equal(name, targets[i].name))
            return targets[i].run;
    g_error("there is no fuzz target '%s'", name);
}

void fuzz_put_file(const char *name, const char *text, size_t length)
{
    /* Written in place, it would keep the tail of a longer one. */
    (void)g_remove(name);
    g_assert_true(
        g_file_set_contents_full(name, text, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}
