/* Keeping a disk from being mounted or claimed while its channel or controller is worked on. */
#pragma once

#include "base/error.h"

/* Appends descriptors to `held` (of int). Refuses if it is in use, other than for reading. */
bool hold_unused(const char *device, GArray *held, GError **error);
void hold_release(GArray *held);
