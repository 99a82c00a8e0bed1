#include "runner/remote/link.h"

#include "os/signals.h"

#include <string.h>

static bool check_status(const struct link *link, const struct call *call,
                         const struct reply *reply, GError **error)
{
    bool cleans_up = call->kind == CALL_END || call->kind == CALL_CLOSE;
    bool stopped = reply->status == STATUS_SIGNAL_BASE || (reply->signal && !reply->status);

    if (stopped && !stop_requested() && !cleans_up)
        return fail(error, "%s was stopped by signal %u (%s)",
                    !link->host && reply->message ? reply->message : "the far end", reply->signal,
                    g_strsignal((int)reply->signal));
    if (reply->status != STATUS_DONE)
        error_set(error, reply->status, "%s", reply->message);
    return reply->status == STATUS_DONE;
}

struct reply *link_ask(struct link *link, const struct call *call, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(reply_t) reply = link->call(link, call, &problem);
    g_autofree char *label = g_strconcat(link->host, ":", NULL);

    if (reply && check_status(link, call, reply, &problem)) {
        resume_count += reply->paused;
        return g_steal_pointer(&reply);
    }
    /* A message that names a target has named its host. */
    if (label && !strstr(problem->message, label))
        g_prefix_error(&problem, "%s ", label);
    g_propagate_error(error, g_steal_pointer(&problem));
    return NULL;
}
