/* Helper threads. Signals are left to the main thread. */
#pragma once

#include "base/error.h"

#include <pthread.h>

bool thread_start(pthread_t *thread, void *(*body)(void *), void *argument, GError **error);
double thread_cpu_ns(pthread_t thread);

/* Of the calling thread so far. NAN where the system does not say. */
struct thread_usage {
    double user_ns;
    double system_ns;
    double context_switches;
    double major_faults;
    double minor_faults;
};

struct thread_usage thread_usage_read(void);

/* Keeps the calling thread to a list of CPUs, such as "0,2-3", until it is unpinned. */
bool thread_pin(const char *cpus, GError **error);
void thread_unpin(void);
