#include "os/signals.h"

#include "os/clock.h"

#include <signal.h>
#include <unistd.h>

#define PATIENCE_NS (3 * SECOND)

atomic_int stop_signal;
atomic_uint resume_count;

/* A hung device or hook must not hold the user for ever. The guardian cleans up after us. */
static void on_stop(int number)
{
    static volatile uint64_t first_ns;
    int none = 0;

    if (atomic_compare_exchange_strong(&stop_signal, &none, number))
        first_ns = clock_now_ns();
    else if (first_ns && clock_now_ns() - first_ns > PATIENCE_NS)
        _exit(STATUS_SIGNAL_BASE + number);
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
