/* The machine as a whole, and its memory. */
#pragma once

#include "model/facts.h"

#include <stdint.h>

void machine_add_facts(json_t *facts);
char *machine_boot_id(void);

double memory_total_bytes(void);
/* What this process could use without swapping or passing a cgroup's limit. */
uint64_t memory_available_bytes(void);
/* Zeroed pages, already present; huge ones if it is large. NULL if there is no room. */
void *memory_map(size_t bytes);
void memory_unmap(void *memory, size_t bytes);
