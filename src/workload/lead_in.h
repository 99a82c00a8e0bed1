/*
 * A slice ends with data that was read ahead on its time and is never used. Reading for a while
 * before the clock starts lets it begin with as much.
 */
#pragma once

#include <stdint.h>

#define LEAD_IN_SHARE 0.25
/* The device goes on reading ahead while the meter starts. So much of a slice may come free. */
#define LEAD_IN_FREE_SHARE 0.02

/* `opening_ns` is what the meter last took to start. */
static inline double lead_in_ns(double slice_ns, uint64_t opening_ns)
{
    return (double)opening_ns > LEAD_IN_FREE_SHARE * slice_ns ? 0 : LEAD_IN_SHARE * slice_ns;
}
