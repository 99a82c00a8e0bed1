/* What is wrong with how a disk is attached or set up, judged from its facts alone. */
#pragma once

#include "model/result.h"

void add_flaws(struct result *result);
