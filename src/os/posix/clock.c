#include "os/clock.h"

#include "os/posix/native.h"

#include <time.h>

/* Over this span, the 50 ns that a pair of readings may be apart is an error of 0.01%. */
#define CALIBRATION_NS (500 * MICROSECOND)

struct clock_pair {
    uint64_t ticks;
    uint64_t ns;
};

uint64_t clock_now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return timespec_ns(now);
}

void clock_sleep_ns(uint64_t ns)
{
    struct timespec span = timespec_of(ns);

    nanosleep(&span, NULL);
}

/* The tightest of a few tries, in case one is interrupted. */
static struct clock_pair read_both_clocks(void)
{
    struct clock_pair best = {0, 0};
    uint64_t best_gap = UINT64_MAX;

    for (int i = 0; i < 4; i++) {
        uint64_t before = clock_ticks();
        uint64_t ns = clock_now_ns();
        uint64_t gap = clock_ticks() - before;

        if (gap < best_gap) {
            best_gap = gap;
            best = (struct clock_pair){before + gap / 2, ns};
        }
    }
    return best;
}

struct fast_clock fast_clock_calibrate(void)
{
    if (!clock_ticks() || !native_counter_is_trusted())
        return (struct fast_clock){0};

    struct clock_pair first = read_both_clocks();
    struct clock_pair last = first;

    while (last.ns - first.ns < CALIBRATION_NS)
        last = read_both_clocks();
    return (struct fast_clock){
        (uint64_t)((double)(last.ns - first.ns) / (double)(last.ticks - first.ticks) * 0x1p32)};
}
