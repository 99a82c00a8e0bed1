#include "os/clock.h"

#include "base/text.h"
#include "os/sysfs.h"

#include <sys/prctl.h>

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

void clock_sharpen_sleeps(void)
{
    prctl(PR_SET_TIMERSLACK, 1UL);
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

/* The kernel keeps time by the counter only once it has found it steady and in step on all CPUs. */
static bool counter_is_trusted(void)
{
    g_autofree char *source =
        sysfs_text("/sys/devices/system/clocksource/clocksource0", "current_clocksource");

    return clock_ticks() && text_equal(source, "tsc");
}

struct fast_clock fast_clock_calibrate(void)
{
    if (!counter_is_trusted())
        return (struct fast_clock){0};

    struct clock_pair first = read_both_clocks();
    struct clock_pair last = first;

    while (last.ns - first.ns < CALIBRATION_NS)
        last = read_both_clocks();
    return (struct fast_clock){
        (uint64_t)((double)(last.ns - first.ns) / (double)(last.ticks - first.ticks) * 0x1p32)};
}
