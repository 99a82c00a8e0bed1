/* A thread that does something now and then while a window is timed. */
#pragma once

struct ticker;

/* It calls `tick` at random moments, so as not to beat with the device or the timer. Our open files
 * are not open there. */
struct ticker *ticker_new(void (*tick)(void *context), void *context, unsigned mean_pause_ms);
void ticker_free(struct ticker *ticker);
/* Where no thread is to be had it never ticks, which is no reason to stop a run. */
void ticker_start(struct ticker *ticker);
/* Returns the CPU time that the ticks cost; 0 if it was not started. */
double ticker_stop(struct ticker *ticker);
