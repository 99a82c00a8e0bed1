/* A disk's facts. A disk is its folder in /sys. */
#pragma once

#include "model/facts.h"

/* Those that the kernel has on record. The disk is not opened. */
void drive_add_facts(const char *disk, json_t *facts);
/* Adds to those what only commands can tell, such as health, as far as we may send them. */
void drive_ask(const char *disk, json_t *facts);
