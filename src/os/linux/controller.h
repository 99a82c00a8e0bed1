/* The driver, the bus and the controller above a disk's folder in /sys. */
#pragma once

#include "model/facts.h"

void controller_add_facts(const char *disk, json_t *facts);
