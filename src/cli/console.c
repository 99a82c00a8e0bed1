#include "cli/console.h"

#include "base/text.h"
#include "os/clock.h"
#include "probe/peers.h"
#include "report/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define REDRAW_NS (200 * MILLISECOND)

static bool progress_drawn;
static bool progress_hidden;

/* Otherwise a target could be opened as descriptor 2, and a message be written into it. */
bool console_open(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            return false;
    return true;
}

static bool is_live(int fd)
{
    return isatty(fd) && !text_equal(g_getenv("TERM"), "dumb");
}

bool console_print(const char *text, GError **error)
{
    console_clear_progress();
    return (fputs(text, stdout) >= 0 && fflush(stdout) == 0) ||
           fail(error, "cannot write to standard output: %s", g_strerror(errno));
}

/* As the environment has it: the program itself always runs in the C locale. */
static const char *locale_name(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};

    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_getenv(variables[i]) && *g_getenv(variables[i]))
            return g_getenv(variables[i]);
    return "C";
}

bool console_print_document(const struct document *document, GError **error)
{
    const char *no_colour = g_getenv("NO_COLOR");
    const char *locale = locale_name();
    /* mpirun gives each rank a terminal, wherever its own output goes. */
    bool plain =
        peers || !is_live(STDOUT_FILENO) || text_equal(locale, "C") || text_equal(locale, "POSIX");
    struct terminal_style style = {
        .colour = !plain && !(no_colour && *no_colour),
        .unicode = !plain && g_regex_match_simple("utf-?8", locale, G_REGEX_CASELESS, 0),
    };
    g_autofree char *text = terminal_render(document, style);

    return console_print(text, error);
}

void console_say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *safe = text_printable(text, true);

    console_clear_progress();
    (void)fprintf(stderr, "ioverdict: %s\n", safe);
}

void console_hide_progress(void)
{
    progress_hidden = true;
}

bool console_shows_progress(void)
{
    return !progress_hidden && is_live(STDERR_FILENO);
}

/* The line is redrawn with returns and blanks alone, so it needs no escape codes. */
static void draw(const char *text)
{
    struct winsize size = {0};
    int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 10
                      ? MIN(size.ws_col, TERMINAL_COLUMNS) - 1
                      : TERMINAL_COLUMNS - 1;
    g_autofree char *line = terminal_fit(text, columns);

    (void)fprintf(stderr, "\r%*s\r%s", columns, "", line);
    progress_drawn = *text;
}

void console_progress(const char *doing, const char *setup, uint64_t ns_left)
{
    static uint64_t drawn_ns;
    unsigned seconds = (unsigned)MIN(ns_left / SECOND + 1, G_MAXUINT);

    if (progress_drawn && ns_left != UINT64_MAX && clock_now_ns() - drawn_ns < REDRAW_NS)
        return;

    g_autofree char *left = ns_left == UINT64_MAX ? g_strdup("")
                            : seconds < 120
                                ? g_strdup_printf(", at most %u s left", seconds)
                                : g_strdup_printf(", at most %u min left", (seconds + 59) / 60);
    g_autofree char *text = g_strdup_printf("%s on %s%s", doing, setup, left);

    draw(text);
    drawn_ns = ns_left == UINT64_MAX ? 0 : clock_now_ns();
}

void console_clear_progress(void)
{
    if (progress_drawn)
        draw("");
}
