/* The table that `vmstat -i` shows. A line is a row of it. */
#pragma once

#include "os/cpu.h"

/* Appends the lines (of unsigned) that serve a driver, such as "ahci0". False if there are none. */
bool interrupts_add_lines(GArray *lines, const char *driver);
/* `lines` is as for cpu_read_machine. */
void interrupts_read(const GArray *lines, struct cpu_reading *reading);
