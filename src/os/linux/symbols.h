/* The names of the kernel's and its modules' functions. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct symbols;

struct symbols *symbols_load(GError **error);
void symbols_free(struct symbols *symbols);
const char *symbols_name_at(const struct symbols *symbols, uint64_t address);
