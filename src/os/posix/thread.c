#include "os/thread.h"

#include "os/clock.h"

#include <math.h>
#include <signal.h>
#include <sys/resource.h>

#define STACK_BYTES (512 * KIB)

bool thread_start(pthread_t *thread, void *(*body)(void *), void *argument, GError **error)
{
    pthread_attr_t attributes;
    sigset_t blocked;
    sigset_t before;

    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);

    int problem = pthread_create(thread, &attributes, body, argument);

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return !problem || refuse(error, "cannot start another thread: %s", g_strerror(problem));
}

double thread_cpu_ns(pthread_t thread)
{
    struct timespec time = {0};
    clockid_t clock;

    if (pthread_getcpuclockid(thread, &clock) == 0)
        clock_gettime(clock, &time);
    return (double)timespec_ns(time);
}

struct thread_usage thread_usage_read(void)
{
#ifdef RUSAGE_THREAD
    struct rusage usage;

    if (getrusage(RUSAGE_THREAD, &usage) == 0)
        return (struct thread_usage){timeval_ns(usage.ru_utime), timeval_ns(usage.ru_stime),
                                     (double)(usage.ru_nvcsw + usage.ru_nivcsw),
                                     (double)usage.ru_majflt, (double)usage.ru_minflt};
#endif
    return (struct thread_usage){NAN, NAN, NAN, NAN, NAN};
}
