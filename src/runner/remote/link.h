/* A way to reach agents: one on another machine, or one in each rank. */
#pragma once

#include "runner/remote/message.h"

struct link {
    /* NULL if the link itself has failed, and from then on. The agent's errors are in the reply. */
    struct reply *(*call)(struct link *link, const struct call *call, GError **error);
    void (*free)(struct link *link);
    const char *host; /* NULL for ranks, which name themselves */
};

/* The reply, unless the link or the agent failed. */
struct reply *link_ask(struct link *link, const struct call *call, GError **error);

static inline void link_free(struct link *link)
{
    link->free(link);
}

typedef struct link link_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(link_t, link_free)
