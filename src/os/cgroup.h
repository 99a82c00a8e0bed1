/* The limits that this process's control groups set. NAN is no limit. */
#pragma once

#include "model/facts.h"
#include "os/block.h"

double cgroup_memory_limit_bytes(void);
/* cgroup.read_iops, cgroup.write_bytes_per_s and so on, where these devices have such a limit. */
void cgroup_add_io_limits(const struct block_stack *stack, json_t *facts);
