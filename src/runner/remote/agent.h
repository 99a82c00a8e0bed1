/* The far end of a link: answers calls with this machine's own executors. */
#pragma once

#include "runner/remote/message.h"

struct agent;

struct agent *agent_new(void);
struct reply *agent_answer(struct agent *agent, const struct call *call);
/* If the runner is gone before it closed, this runs the hook that is due and undoes all. */
void agent_free(struct agent *agent);

typedef struct agent agent_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(agent_t, agent_free)
