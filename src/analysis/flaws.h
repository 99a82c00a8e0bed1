/* What is wrong with how a disk is attached or set up, judged from its facts alone. */
#pragma once

#include "model/result.h"

void add_flaws(struct result *result);
/* Only for disks that are known from pasted boot messages, in a result not yet judged. */
void add_logged_flaws(struct result *result);
