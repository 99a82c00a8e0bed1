/* What is known about a target and the machine that it is on. */
#pragma once

#include "guard/target.h"
#include "model/facts.h"

/* For a run. Of several disks, the first is described; only a device is sent any command. */
void target_add_facts(const struct target *target, json_t *facts);

/* The parts of that. `leaf` is one of the stack's, or NULL if it has none. */
void target_add_place_facts(const struct target *target, json_t *facts);
void stack_add_facts(const struct block_stack *stack, const char *leaf, json_t *facts);
