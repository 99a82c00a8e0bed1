#include "os/signals.h"

#include <signal.h>
#include <stddef.h>

atomic_int stop_signal;
atomic_uint resume_count;

static void on_stop(int number)
{
    int none = 0;

    atomic_compare_exchange_strong(&stop_signal, &none, number);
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
    handle(SIGCONT, on_resume);
    handle(SIGCHLD, SIG_DFL);
    /* A closed pipe or a file size limit is then an error to report, not a sudden death. */
    handle(SIGPIPE, SIG_IGN);
    handle(SIGXFSZ, SIG_IGN);
}
