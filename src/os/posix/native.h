/* The few things that the code in this folder leaves to each back end. */
#pragma once

#include "model/facts.h"

#include <stdint.h>

void native_add_machine_facts(json_t *facts);

/* Whether the time-stamp counter is steady, and in step on all CPUs. */
bool native_counter_is_trusted(void);

/* A file for a command's output, which has no name. -1 and errno. */
int native_output_open(void);
/* Keeps that file from growing without end; its last bytes stay, if that can be done. */
void native_output_shorten(int fd, uint64_t kept_bytes);

/* The figure that a new child starts with, as ru_maxrss counts. */
double native_peak_memory_kib(void);
/* For ru_inblock and ru_oublock. NAN where they count requests. */
double native_usage_block_bytes(void);
void native_name_process(const char *name);
