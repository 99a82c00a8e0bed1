/*
 * Samples how many requests the device holds. The kernel's mean queue length will not do, as it
 * includes those that wait in the scheduler.
 */
#pragma once

#include "os/block.h"

struct depth_watch;

struct depth_watch *depth_watch_new(void);
void depth_watch_free(struct depth_watch *watch);
void depth_watch_start(struct depth_watch *watch, const struct block_stack *stack);
/* Adds the samples, if it was started, and returns the CPU time that taking them cost. */
double depth_watch_stop(struct depth_watch *watch, struct counters *counters);
