/* Executors that pass each call down a link. */
#pragma once

#include "runner/remote/link.h"

/* The set-ups of a plan that lie behind one link. */
struct proxy;

/* Takes the link, and sends the set-ups whose host is the link's. */
struct proxy *proxy_open(struct link *link, const struct plan *plan, bool dry_run,
                         GPtrArray *remarks, GError **error);
/* Removes all files and puts all settings back, as host_close does. */
bool proxy_close(struct proxy *proxy, GPtrArray *remarks, GError **error);

bool proxy_profile(struct proxy *proxy, GError **error);
/* NULL if that set-up is not behind this link. */
struct executor *proxy_executor(const struct proxy *proxy, const struct setup_plan *setup);
