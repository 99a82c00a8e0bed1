/* Errors and resets in the kernel's log, from now on. */
#pragma once

#include "model/facts.h"
#include "os/block.h"

/* -1 without permission, and then nothing is ever found. */
int kernel_log_open(void);
/* Counts, in `messages`, each new line that tells of trouble with these devices. */
void kernel_log_read_trouble(int log, const struct block_stack *stack, json_t *messages);
