/*
 * The threads that run jobs. All set-ups share one crew, so that none is favoured by the CPU that
 * its threads happen to sit on.
 */
#pragma once

#include "base/error.h"

struct crew;

typedef bool crew_task(void *context, unsigned worker, GError **error);

struct crew *crew_new(void);
void crew_free(struct crew *crew);
/*
 * Runs `task` on workers 0 to count - 1 at once and waits for all. Worker 0 is the calling thread;
 * any other is the same thread each time. Reports the first error.
 */
bool crew_run(struct crew *crew, unsigned count, crew_task *task, void *context, GError **error);
