/* Monotonic time, and a faster reading of it for the timed loop. */
#pragma once

#include "base/units.h"

#include <sys/time.h>

uint64_t clock_now_ns(void);
/* A signal may end the sleep early. */
void clock_sleep_ns(uint64_t ns);
/* Asks that this thread's sleeps end on time, not when it suits the kernel. */
void clock_sharpen_sleeps(void);

/* Only differences between its readings mean anything. */
struct fast_clock {
    uint64_t ns_per_tick; /* times 2^32; 0 where the time-stamp counter is not to be trusted */
};

/* Measures the counter against the system clock, which takes half a millisecond. */
struct fast_clock fast_clock_calibrate(void);

static inline uint64_t clock_ticks(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

static inline uint64_t fast_clock_ns(const struct fast_clock *clock)
{
    if (G_UNLIKELY(!clock->ns_per_tick))
        return clock_now_ns();
    return (uint64_t)(((__uint128_t)clock_ticks() * clock->ns_per_tick) >> 32);
}

static inline struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / SECOND), (long)(ns % SECOND)};
}

static inline uint64_t timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline double timeval_ns(struct timeval time)
{
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}
