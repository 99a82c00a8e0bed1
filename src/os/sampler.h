/* Samples what every CPU is doing, with the kernel's call chain, and names the kernel's functions.
 */
#pragma once

#include "model/facts.h"

#include <stdint.h>
#include <sys/types.h>

struct sample {
    pid_t pid;              /* 0 is the idle task */
    double weight;          /* nanoseconds, or cycles where the sampler counts those */
    unsigned depth;         /* 0 in user code */
    const char **functions; /* innermost first; they live as long as the sampler */
};

struct sampler;

/* The error says what permission is needed. */
struct sampler *sampler_open(GError **error);
void sampler_close(struct sampler *sampler);
bool sampler_counts_cycles(const struct sampler *sampler);
void sampler_enable(struct sampler *sampler, bool enabled);
void sampler_drain(struct sampler *sampler, void (*take)(void *context, const struct sample *),
                   void *context);

/* Adds each interrupt source's count since boot, times `sign`, under its name. */
void interrupts_add_by_source(json_t *sources, double sign);
