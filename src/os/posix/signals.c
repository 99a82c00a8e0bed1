#include "os/signals.h"

#include "base/error.h"

#include <signal.h>
#include <unistd.h>

#define PATIENCE_S 3

atomic_int stop_signal;
atomic_uint resume_count;
static atomic_bool out_of_patience;

/* A hung device or hook must not hold the user for ever. The guardian cleans up after us. */
static void on_stop(int number)
{
    int none = 0;

    if (atomic_compare_exchange_strong(&stop_signal, &none, number))
        alarm(PATIENCE_S);
    else if (out_of_patience)
        _exit(STATUS_SIGNAL_BASE + number);
}

static void on_alarm(int number)
{
    static const char message[] = "ioverdict: still waiting for a device or a command; "
                                  "another signal ends the run at once\n";

    (void)number;
    out_of_patience = true;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
}

static void on_resume(int number)
{
    (void)number;
    atomic_fetch_add(&resume_count, 1);
}

static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};

    sigaction(number, &action, NULL);
}

void signals_install(void)
{
    struct sigaction hang_up;

    handle(SIGINT, on_stop);
    handle(SIGTERM, on_stop);
    handle(SIGQUIT, on_stop);
    /* nohup keeps its meaning. */
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        handle(SIGHUP, on_stop);
    handle(SIGALRM, on_alarm);
    handle(SIGCONT, on_resume);
    handle(SIGCHLD, SIG_DFL);
    /* A closed pipe or a file size limit is then an error to report, not a sudden death. */
    handle(SIGPIPE, SIG_IGN);
    handle(SIGXFSZ, SIG_IGN);
}
