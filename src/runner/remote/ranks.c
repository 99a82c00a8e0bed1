#include "runner/remote/ranks.h"

#include "base/list.h"
#include "os/signals.h"
#include "probe/peers.h"
#include "runner/choices.h"
#include "runner/remote/agent.h"
#include "runner/remote/merge.h"

#include <string.h>

/* As many as the kernel keeps. */
#define TASK_NAME_LETTERS 15

/* What this rank has done in one phase of one set-up. */
struct progress {
    double work; /* operations, or repeats */
    double ns;
};

struct rank {
    struct link link;
    struct agent *agent;
    GHashTable *paces;
};

static bool works_alone(const struct phase_plan *phase)
{
    return !phase->whole && !phase->streams->len && !(workload_of(phase)->uses & USES_JOBS);
}

static bool fit_setup(struct setup_plan *setup, bool default_suite, GError **error)
{
    if (setup->host)
        return refuse(error,
                      "%s: ranks run where the launcher puts them, so they take no HOST:PATH",
                      setup->target);
    if (setup->files_as_named)
        return refuse(error, "ranks run a fio job with 'run TARGET --fio JOB'");
    for (guint i = setup->phases->len; i-- > 0;) {
        const struct phase_plan *phase = setup->phases->pdata[i];

        if (works_alone(phase) && !default_suite)
            return refuse(error, "%s needs the device to itself; use plain ioverdict",
                          phase->workload);
        if (works_alone(phase))
            g_ptr_array_remove_index(setup->phases, i);
    }
    setup->ranks = peers->count;
    return true;
}

bool ranks_fit_plan(struct plan *plan, GError **error)
{
    if (!peers)
        return !plan->shared_file ||
               refuse(error, "--shared-file is for the ranks of ioverdict-mpi");
    if (plan->destroy_data->len)
        return refuse(error, "ranks only read an existing file or device, since none of them could "
                             "hold it alone. Give a directory, and leave out --destroy-data");
    if (plan_has_own_driver(plan))
        return refuse(error, "--driver own serves one process; use plain ioverdict");
    if (plan->profile)
        return refuse(error, "--profile follows one process; use plain ioverdict with --jobs");
    if (plan->shared_file && !setup_needs_dataset(plan->setups->pdata[0]))
        return refuse(error, "--shared-file has no meaning for this workload");
    FOR_EACH (struct setup_plan, setup, plan->setups)
        if (!fit_setup(setup, plan->default_suite, error))
            return false;
    return true;
}

static void add_pace(struct rank *rank, const struct call *call, struct reply *reply)
{
    const double *of = outcome_whole(&reply->outcome)->counters.of;
    g_autofree char *key = g_strdup_printf("%u %u", call->setup, call->phase);
    struct progress *pace = g_hash_table_lookup(rank->paces, key);

    if (!pace)
        g_hash_table_insert(rank->paces, g_steal_pointer(&key), pace = g_new0(struct progress, 1));
    pace->work += or_zero(of[is_known(of[COUNTER_REPEATS]) ? COUNTER_REPEATS : COUNTER_OPS]);
    pace->ns += (double)peers_take_own_ns();
    facts_set_number(reply->facts, "per_s", 1e9 * pace->work / pace->ns);
    facts_set_number(facts_group(reply->facts, "ns_each"), peers->label,
                     pace->ns / fmax(pace->work, 1));
}

/* Rank 0 describes the target. The others add what adds up. */
static void add_facts(json_t *facts)
{
    double cpus = facts_number(facts, "cpu.count");

    if (peers->rank)
        json_object_clear(facts);
    facts_set_number(facts, "cluster.ranks", 1);
    facts_set_number(facts, "cluster.nodes", peers_leads_node());
    facts_set_number(facts, "cpu.count", peers_leads_node() ? cpus : 0);
}

static void sign(struct reply *reply)
{
    g_autofree char *message = g_steal_pointer(&reply->message);
    bool has_error = message && reply->status != STATUS_SIGNAL_BASE;

    if (message || reply->signal)
        reply->message = g_strjoin(": ", peers->label, has_error ? message : NULL, NULL);
}

static struct reply *own_reply(struct rank *rank, const struct call *call)
{
    g_autofree char *program = g_path_get_basename(g_get_prgname());
    g_autofree char *own_name = g_strndup(program, TASK_NAME_LETTERS);
    struct reply *reply = agent_answer(rank->agent, call);

    sign(reply);
    reply->survey.size_bytes /= peers->count;
    reply->survey.free_bytes /= peers->count;
    reply->survey.memory_bytes /= peers->node_count;
    if (call->kind == CALL_DESCRIBE)
        add_facts(reply->facts);
    if (call->kind == CALL_RUN)
        add_pace(rank, call, reply);
    FOR_EACH (struct reading, reading, reply->outcome.readings) {
        json_object_del(json_object_get(reading->seen, "neighbours"), own_name);
        if (!peers_leads_node())
            merge_follow_leader(reading);
    }
    return reply;
}

static GBytes *bytes_of(const struct layout *layout, const void *record)
{
    char *text = wire_to_text(layout, record);

    return g_bytes_new_take(text, strlen(text));
}

static bool merge_child(const struct call *call, unsigned child, struct reply *reply)
{
    g_autoptr(GBytes) bytes = NULL;
    g_autoptr(GError) error = NULL;

    if (!peers->exchange(NULL, 0, &bytes, child))
        return false;

    g_autoptr(reply_t) theirs =
        reply_from_text(call, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &error);

    if (!theirs) {
        theirs = reply_new();
        theirs->status = STATUS_FAILED;
        theirs->message = g_strdup(error->message);
    }
    merge_replies(call, reply, theirs);
    return true;
}

/* Of this rank and all below it. NULL if they are out of reach. */
static struct reply *gather(struct rank *rank, const struct call *call)
{
    g_autoptr(reply_t) reply = own_reply(rank, call);
    g_autoptr(GArray) children = peers_children();

    if (!peers_finish())
        return NULL;
    for (guint i = children->len; i-- > 0;)
        if (!merge_child(call, g_array_index(children, unsigned, i), reply))
            return NULL;
    return g_steal_pointer(&reply);
}

/* The paces are those of the whole phase so far, so the latest replace the earlier. */
static void report_paces(struct reply *reply)
{
    struct reading *whole = outcome_whole(&reply->outcome);
    const char *label;
    json_t *ns;

    whole->seen = whole->seen ? whole->seen : json_object();

    json_t *ranks = facts_group(whole->seen, "ranks");

    facts_keep_largest(facts_group(reply->facts, "ns_each"), MERGE_SLOWEST_RANKS);
    facts_set_number(ranks, "mean_per_s", facts_number(reply->facts, "per_s") / peers->count);
    json_object_foreach (json_object_get(reply->facts, "ns_each"), label, ns)
        facts_set_number(facts_group(ranks, "slowest_per_s"), label, 1e9 / json_number_value(ns));
}

static struct reply *call_all(struct link *link, const struct call *call, GError **error)
{
    g_autoptr(GBytes) bytes = bytes_of(&call_layout, call);
    g_autoptr(GBytes) spread = peers_spread(bytes);
    struct reply *reply = spread ? gather((struct rank *)link, call) : NULL;

    if (!reply) {
        error_set(error, STATUS_FAILED, "not all ranks answered in time; each cleans up by itself");
        return NULL;
    }
    FOR_EACH (struct reading, reading, reply->outcome.readings)
        merge_finish(reading);
    if (call->kind == CALL_RUN)
        report_paces(reply);
    return reply;
}

static void rank_free(struct link *link)
{
    struct rank *rank = (struct rank *)link;

    agent_free(rank->agent);
    g_hash_table_unref(rank->paces);
    g_free(rank);
}

struct link *ranks_connect(void)
{
    struct rank *rank = g_new(struct rank, 1);

    *rank = (struct rank){{call_all, rank_free},
                          agent_new(),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return &rank->link;
}

void ranks_dismiss(void)
{
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);

    g_bytes_unref(peers_spread(nothing));
}

static bool serve_one(struct link **link)
{
    g_autoptr(GBytes) bytes = peers_spread(NULL);
    g_autoptr(call_t) call =
        bytes && g_bytes_get_size(bytes)
            ? call_from_text(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL)
            : NULL;

    if (!call)
        return false;
    if (call->kind == CALL_OPEN) {
        link_free(*link);
        *link = ranks_connect();
    }

    g_autoptr(reply_t) reply = gather((struct rank *)*link, call);
    g_autoptr(GBytes) answer = reply ? bytes_of(&reply_layout, reply) : NULL;

    return answer && peers->exchange(answer, peers_parent(), NULL, 0);
}

void ranks_serve(void)
{
    g_autoptr(link_t) link = ranks_connect();

    signals_install();
    while (serve_one(&link))
        continue;
}
