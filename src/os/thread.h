/* Helper threads. Signals are left to the main thread. */
#pragma once

#include "base/error.h"

#include <pthread.h>

bool thread_start(pthread_t *thread, void *(*body)(void *), void *argument, GError **error);
double thread_cpu_ns(pthread_t thread);
