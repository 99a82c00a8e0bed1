/* Times a window, and reads the CPU, interrupt and device counters around it. Ranks share it. */
#pragma once

#include "model/facts.h"
#include "os/block.h"

struct meter;

struct meter *meter_new(void);
void meter_free(struct meter *meter);

/* From now on, samples the CPUs too. With `children`, new processes count as ours. */
bool meter_profile(struct meter *meter, bool children, GError **error);
/* What the windows since the last call saw besides counters, for a reading's `seen`. */
json_t *meter_take_sightings(struct meter *meter);

/* Passes over what the kernel has logged so far, such as the resets of a handover. */
void meter_skip_log(struct meter *meter);

/* `stack` must outlive the window; NULL is no device. With `watch_depth`, the devices' queues are
 * sampled too. */
void meter_start(struct meter *meter, const struct block_stack *stack, bool watch_depth);
/* Adds the window's seconds and counters to `counters`. */
void meter_stop(struct meter *meter, struct counters *counters);
/* To the last window's devices, since it ended. */
double meter_bytes_written_since(const struct meter *meter);

/* Replaces the process's CPU figures by more exact ones, such as a child's own. */
void meter_set_process_cpu(struct counters *counters, double user_ns, double system_ns);
/* A polling loop takes all the time that there is, which is no cost of the requests. */
void meter_forget_cpu(struct counters *window);
