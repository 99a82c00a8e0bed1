/* What a runner asks of an agent elsewhere, and what it answers. One reply follows each call. */
#pragma once

#include "runner/executor.h"
#include "runner/remote/wire.h"

/* Of a line. A reply on a thousand streams takes about a third. */
#define MESSAGE_MOST_BYTES (32 * MIB)

enum call_kind {
    CALL_INSPECT,
    CALL_OPEN,
    CALL_PROFILE,
    CALL_CLOSE,
    /* The rest are those of an executor. */
    CALL_ENTER,
    CALL_BEGIN,
    CALL_END,
    CALL_SURVEY,
    CALL_TRY_ENGINE,
    CALL_LAY_OUT,
    CALL_DESCRIBE,
    CALL_RUN,
    CALL_SETTLE,
    CALL_CHECK,
    CALL_KIND_COUNT,
};

struct call {
    enum call_kind kind;
    unsigned setup;
    unsigned phase;
    /* To open, the plan. Later the set-up, if the runner has changed it since. */
    json_t *planned;
    bool dry_run;
    char *path; /* to inspect; NULL is all disks */
    const char *engine;
    struct data_plan data;
    struct slice_limit limit;
};

struct reply {
    enum exit_status status;
    char *message;   /* unless the status is 0 */
    unsigned signal; /* that told the agent to stop */
    bool paused;     /* it was suspended during the call */
    bool loses_data;
    struct survey survey;
    uint64_t size_bytes; /* that was laid out */
    json_t *facts;
    struct outcome outcome; /* of a run; of settling, what that adds to the counters */
    GPtrArray *notices;     /* text for the user */
    char *result;           /* of inspecting: a result file */
};

extern const struct layout call_layout, reply_layout;

/* The first line from an agent starts with this, and goes on with message_dialect(). */
#define MESSAGE_GREETING "ioverdict agent "
/* "VERSION FINGERPRINT". Both ends must have the same. */
char *message_dialect(void);

struct call *call_from_text(const char *text, size_t length, GError **error);
/* Brings an agent's copy of the plan up to date, and checks that the call refers to it. */
bool call_update_plan(const struct call *call, struct plan *plan, GError **error);
void call_free(struct call *call);

struct reply *reply_new(void);
/* Checks all that the runner relies on in a reply to `call`, whatever the text holds. */
struct reply *reply_from_text(const struct call *call, const char *text, size_t length,
                              GError **error);
void reply_free(struct reply *reply);

typedef struct call call_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(call_t, call_free)
typedef struct reply reply_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(reply_t, reply_free)
