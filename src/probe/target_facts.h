/* What is known about a target and the machine that it is on. */
#pragma once

#include "guard/target.h"
#include "model/facts.h"

void target_add_facts(const struct target *target, json_t *facts);
