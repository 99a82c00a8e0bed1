/* The output of date, in any language: a line with a time of day, or seconds since 1970. */
#pragma once

#include "import/paste/scan.h"

/* The time between the dates around `run`, which it widens to them; NAN if there are none. */
double seconds_between_dates(struct span *run, double *clock_s);
/* Of the first "hh:mm:ss" in `span`, or NAN. */
double time_of_day_s(struct span span);
