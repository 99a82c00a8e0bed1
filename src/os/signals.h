/* Signals become flags, which the run looks at between batches of requests. */
#pragma once

#include <stdatomic.h>

/* The first SIGINT, SIGTERM, SIGHUP or SIGQUIT received, or 0. */
extern atomic_int stop_signal;
/* Counts SIGCONT: a window in which it rose holds a pause that is not the device's. */
extern atomic_uint resume_count;

void signals_install(void);

static inline int stop_requested(void)
{
    return atomic_load_explicit(&stop_signal, memory_order_relaxed);
}
