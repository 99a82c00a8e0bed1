/* A real difference between two set-ups in one phase, as the rules for causes see it. */
#pragma once

#include "analysis/rule.h"
#include "analysis/time_split.h"

struct side {
    const struct setup *setup;
    const struct phase *phase;
    const double *of; /* its totals */
    double work;      /* operations, bytes or repeats: whichever both sides can be measured by */
    double pace_ns;   /* for each of those */
    double cpu_ns;    /* the same; only the process's, unless all of it is known on both sides */
    struct time_split split;
};

struct gap {
    const struct result *result;
    struct side slow;
    struct side fast;
    const char *unit; /* "operation", "byte" or "run" */
};

/* A rule words the finding, sets its share of the gap, and returns whether it applies. */
struct cause {
    const char *id;
    bool (*applies)(const struct gap *gap, struct finding *finding);
};

/* A device setting, the fact that shows it, and the cause that it would be. The table ends in NULL.
 */
struct switchable {
    const char *name;
    const char *fact;
    const char *cause;
};

extern const struct switchable switchables[];

enum counter unit_of_work(const struct phase *a, const struct phase *b);
struct side side_of(const struct setup *setup, const struct phase *phase, enum counter work);
struct gap gap_between(const struct result *result, const struct setup *slow_setup,
                       const struct phase *slow, const struct setup *fast_setup,
                       const struct phase *fast);

static inline double per_op(const struct side *side, enum counter counter)
{
    return side->of[counter] / side->work;
}

static inline double per_second(const struct side *side, double amount)
{
    return amount / side->of[COUNTER_SECONDS];
}

/* Reads and writes at the device. The kernel counts each flush as a write too. */
double device_requests(const struct side *side);
double device_bytes(const struct side *side);
bool side_writes(const struct side *side);
/* The requests that the load keeps in flight. */
double side_concurrency(const struct side *side);

/* How many times as long the slow side takes. */
double gap_ratio(const struct gap *gap);
/* The share of the gap in `extra_ns` more for each unit of work; or in a factor. At most 1. */
double gap_share_of_time(const struct gap *gap, double extra_ns);
double gap_share_of_factor(const struct gap *gap, double factor);
/* The share of the extra time that is spent waiting above the block layer. */
double gap_share_elsewhere(const struct gap *gap);
/* Another phase of this set-up that times small, direct reads one at a time; or NULL. */
const struct phase *small_reads_of(const struct side *side);
/* Whether the slow side is about as much slower at those too, so that the cause is a general one.
 */
bool gap_is_general(const struct gap *gap);

bool fact_differs(const struct gap *gap, const char *key);
/* Adds "KEY is X there and Y on FAST" if it differs, and returns whether it does. */
bool add_fact_if_differs(const struct gap *gap, struct finding *finding, const char *key);
/* The same for a device setting, which then becomes the suspect that --prove would switch. */
bool suspect_setting(const struct gap *gap, struct finding *finding, const char *setting);
/* The fact that holds a setting's value, as text that --vary takes; or NULL. */
char *setting_value(const struct setup *setup, const char *setting);

/* These set `next`. The first is a command on this side's target, the second a run of its load. */
void suggest(const struct side *side, struct finding *finding, const char *verb, const char *more);
void suggest_run(const struct side *side, struct finding *finding, const char *more);
/* The same on both sides; without `same_load`, `more` gives the load too. */
void suggest_comparison(const struct gap *gap, struct finding *finding, bool same_load,
                        const char *more);

/* causes_outside.c: something else holds the device back. These need only the slow side. */
extern const struct cause cause_device_errors, cause_competing_io, cause_throttled,
    cause_link_speed;
/* causes_requests.c: the same load reaches the device in another shape. */
extern const struct cause cause_queue_depth, cause_read_ahead, cause_request_split,
    cause_write_cache, cause_flush_cost, cause_write_amplification;
/* causes_cost.c: the same requests cost more. */
extern const struct cause cause_transfer_mode, cause_command_overhead, cause_scheduler,
    cause_cpu_cost;
/* Also for a cost that leaves the speed as it is. */
void describe_cpu_cost(const struct gap *gap, struct finding *finding);
