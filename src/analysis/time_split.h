/* Where one operation's time went. */
#pragma once

#include "model/result.h"

/* Nanoseconds; NAN where unknown. Kernel threads and interrupts work while a request waits. */
struct time_split {
    double total; /* how long an operation takes, with its share of any flush */
    double user;
    double kernel;
    double interrupt;
    double queue;
    double device;
    double elsewhere; /* waiting above the block layer: a throttle, a lock, its turn on the CPU */
};

/* `work` is the counter to divide by: operations, bytes or repeats. */
struct time_split time_split_of(const struct phase *phase, enum counter work);
