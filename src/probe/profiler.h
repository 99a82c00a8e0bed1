/* For --profile: the CPU time that the load causes, by call chain, function and layer. */
#pragma once

#include "model/facts.h"
#include "os/cpu.h"

struct profiler;

/* `watch` tells other programs from kernel threads. With `children`, new processes count as ours.
 */
struct profiler *profiler_new(const struct cpu_watch *watch, bool children, GError **error);
void profiler_free(struct profiler *profiler);

/* Around each window, in this order. The first and last are slow, and belong well outside it. */
void profiler_get_ready(struct profiler *profiler);
void profiler_start(struct profiler *profiler);
/* Returns the CPU time that taking the samples cost meanwhile. */
double profiler_stop(struct profiler *profiler);
void profiler_collect(struct profiler *profiler, double own_cpu_ns, json_t *profile);
