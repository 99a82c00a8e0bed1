/* The machine as a whole, and its memory. */
#pragma once

#include "base/units.h"
#include "model/facts.h"

#include <stdint.h>

#define HUGE_PAGE_BYTES (2 * MIB)
/* A mapping gets huge pages of its own from this size on. */
#define OWN_HUGE_PAGE_BYTES (HUGE_PAGE_BYTES / 2)

void machine_add_facts(json_t *facts);
char *machine_boot_id(void);

double memory_total_bytes(void);
/* What this process could use without swapping or passing a cgroup's limit. */
uint64_t memory_available_bytes(void);
/* Zeroed pages, already present. NULL if there is no room. */
void *memory_map(size_t bytes);
void memory_unmap(void *memory, size_t bytes);
