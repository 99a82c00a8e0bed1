#include "runner/remote/message.h"

#include "base/list.h"
#include "runner/remote/layouts.h"

#include <string.h>

#define LONGEST_MESSAGE (64 * KIB)
#define MOST_NOTICES 1024
#define DEEPEST_PLAN 32
#define LARGEST_ALIGNMENT GIB

static const struct field data_fields[] = {
    FIELD(data_plan, size_bytes, &as_uint64),
    FIELD(data_plan, least_bytes, &as_uint64),
    FIELD(data_plan, fill_limit_ns, &as_uint64),
    FIELD(data_plan, stride_bytes, &as_uint64),
    FIELD(data_plan, file_count, &as_unsigned, .most = DATASET_MOST_FILES),
    FIELD(data_plan, syncs, &as_flag),
    FIELD(data_plan, verify, &as_flag),
};
static const struct layout data_layout = LAYOUT(data_plan, data_fields);

static const struct field limit_fields[] = {
    FIELD(slice_limit, ns, &as_uint64),
    FIELD(slice_limit, bytes_written, &as_uint64),
};
static const struct layout limit_layout = LAYOUT(slice_limit, limit_fields);

static const struct field call_fields[] = {
    FIELD(call, kind, &as_unsigned, .most = CALL_KIND_COUNT - 1),
    FIELD(call, setup, &as_unsigned),
    FIELD(call, phase, &as_unsigned),
    FIELD(call, planned, &as_facts, .most = DEEPEST_PLAN),
    FIELD(call, dry_run, &as_flag),
    FIELD(call, path, &as_text),
    FIELD(call, engine, &as_name, .look_up = engine_named),
    FIELD(call, data, &as_struct, .layout = &data_layout),
    FIELD(call, limit, &as_struct, .layout = &limit_layout),
};
const struct layout call_layout = LAYOUT(call, call_fields);

static const struct field survey_fields[] = {
    FIELD(survey, kind, &as_unsigned, .most = TARGET_DEVICE),
    FIELD(survey, place, &as_uint64),
    FIELD(survey, filesystem, &as_uint64),
    FIELD(survey, size_bytes, &as_uint64, .most = INT64_MAX),
    FIELD(survey, hole_bytes, &as_uint64, .most = INT64_MAX),
    FIELD(survey, free_bytes, &as_uint64),
    FIELD(survey, memory_bytes, &as_uint64),
    FIELD(survey, direct_alignment, &as_unsigned, .most = LARGEST_ALIGNMENT),
    FIELD(survey, may_write, &as_flag),
    FIELD(survey, in_memory, &as_flag),
};
static const struct layout survey_layout = LAYOUT(survey, survey_fields);

static const struct field reply_fields[] = {
    FIELD(reply, status, &as_unsigned, .most = STATUS_SIGNAL_BASE),
    FIELD(reply, message, &as_text, .most = LONGEST_MESSAGE),
    FIELD(reply, signal, &as_unsigned, .most = STATUS_SIGNAL_BASE - 1),
    FIELD(reply, paused, &as_flag),
    FIELD(reply, loses_data, &as_flag),
    FIELD(reply, survey, &as_struct, .layout = &survey_layout),
    FIELD(reply, size_bytes, &as_uint64),
    FIELD(reply, facts, &as_facts),
    FIELD(reply, outcome, &as_struct, .layout = &outcome_layout),
    FIELD(reply, notices, &as_texts, .most = MOST_NOTICES),
    FIELD(reply, result, &as_text),
};
const struct layout reply_layout = LAYOUT(reply, reply_fields);

char *message_dialect(void)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);

    wire_fingerprint(&plan_layout, sum);
    wire_fingerprint(&call_layout, sum);
    wire_fingerprint(&reply_layout, sum);
    return g_strdup_printf(IOVERDICT_VERSION " %.12s", g_checksum_get_string(sum));
}

struct call *call_from_text(const char *text, size_t length, GError **error)
{
    g_autoptr(call_t) call = g_new0(struct call, 1);

    return wire_from_text(&call_layout, text, length, call, error) ? g_steal_pointer(&call) : NULL;
}

static bool is_complete(const struct setup_plan *setup)
{
    FOR_EACH (const struct phase_plan, phase, setup->phases)
        if (!phase->name || !phase->workload)
            return false;
    return setup->name && setup->target &&
           (!setup->host || (g_str_has_prefix(setup->target, setup->host) &&
                             setup->target[strlen(setup->host)] == ':'));
}

static bool check_setup(const struct setup_plan *setup, GError **error)
{
    return is_complete(setup) || fail(error, "a set-up lacks a name, its target or a workload");
}

bool call_update_plan(const struct call *call, struct plan *plan, GError **error)
{
    if (call->kind == CALL_OPEN) {
        if (!wire_read(&plan_layout, call->planned, plan, error))
            return false;
        FOR_EACH (const struct setup_plan, setup, plan->setups)
            if (!check_setup(setup, error))
                return false;
        return true;
    }
    if (call->setup >= plan->setups->len)
        return fail(error, "a call names no set-up that we know");

    struct setup_plan *setup = plan->setups->pdata[call->setup];
    bool on_phase = call->kind == CALL_RUN || call->kind == CALL_SETTLE;

    if (json_object_size(call->planned) && !wire_read(&setup_layout, call->planned, setup, error))
        return false;
    if ((on_phase && call->phase >= setup->phases->len) ||
        (call->kind == CALL_TRY_ENGINE && !call->engine))
        return fail(error, "a call names no phase or engine that we know");
    return check_setup(setup, error);
}

void call_free(struct call *call)
{
    json_decref(call->planned);
    g_free(call->path);
    g_free(call);
}

struct reply *reply_new(void)
{
    struct reply *reply = g_new0(struct reply, 1);

    reply->facts = json_object();
    reply->notices = LIST_OF(g_free);
    outcome_init(&reply->outcome);
    return reply;
}

void reply_free(struct reply *reply)
{
    g_free(reply->message);
    json_decref(reply->facts);
    outcome_clear(&reply->outcome);
    g_ptr_array_unref(reply->notices);
    g_free(reply->result);
    g_free(reply);
}

/* The names are interned, so equal ones are one pointer. */
static bool has_whole_then_parts(const struct outcome *outcome)
{
    g_autoptr(GHashTable) parts = g_hash_table_new(NULL, NULL);

    FOR_EACH (const struct reading, reading, outcome->readings)
        if (!g_hash_table_add(parts, (char *)reading->part))
            return false;
    return outcome->readings->len && !outcome_whole(outcome)->part;
}

static bool check_reply(const struct call *call, const struct reply *reply, GError **error)
{
    const struct data_plan *data = &call->data;

    if (!has_whole_then_parts(&reply->outcome))
        return fail(error, "its readings are out of order");
    if (reply->status != STATUS_DONE)
        return (reply->message &&
                (reply->status == STATUS_REFUSED || reply->status == STATUS_FAILED ||
                 reply->status == STATUS_SIGNAL_BASE)) ||
               fail(error, "it names no error that we know");
    /* The scheduler would wait for ever for such slices to add up. */
    if (call->kind == CALL_RUN &&
        !(outcome_whole(&reply->outcome)->counters.of[COUNTER_SECONDS] > 0))
        return fail(error, "its slice took no time");
    if (call->kind == CALL_LAY_OUT &&
        (reply->size_bytes > MAX(data->size_bytes, data->least_bytes) ||
         reply->size_bytes < MIN(data->size_bytes, data->least_bytes)))
        return fail(error, "it laid out a size that was not asked for");
    return call->kind != CALL_INSPECT || reply->result || fail(error, "it holds no result");
}

struct reply *reply_from_text(const struct call *call, const char *text, size_t length,
                              GError **error)
{
    g_autoptr(reply_t) reply = reply_new();
    g_autoptr(GError) problem = NULL;

    if ((length <= MESSAGE_MOST_BYTES || fail(&problem, "it is too long")) &&
        wire_from_text(&reply_layout, text, length, reply, &problem) &&
        check_reply(call, reply, &problem))
        return g_steal_pointer(&reply);
    error_set(error, STATUS_FAILED, "a reply makes no sense: %s", problem->message);
    return NULL;
}
