/* What was measured or imported, and what the analysis made of it. */
#pragma once

#include "model/facts.h"
#include "model/metric.h"
#include "model/outcome.h"
#include "stats/interval.h"

struct slice {
    unsigned round; /* slices of one round ran next to each other, in random order */
    double start_s; /* since the run began */
    struct counters counters;
};

struct figure {
    double value;  /* NAN if unknown */
    double stddev; /* of the samples */
    double low;    /* NAN unless the figure has an interval of its own */
    double high;
    GArray *samples; /* of double: one for each slice, repeat, run or number; may be NULL */
    /* Where another tool gave only a summary of them; otherwise its count is 0. */
    struct summary given;
    double given_median;
};

struct phase {
    char *name;
    char *workload;
    json_t *params;
    json_t *details; /* what only this kind of phase has, such as a curve */
    enum metric primary;
    bool sequential;        /* it was free to stop once the answer looked clear */
    bool totals_per_repeat; /* in the result file; here they are always sums */
    struct counters totals;
    struct counters warmup;
    struct latencies latencies;
    GArray *slices;
    GArray *points;      /* of all slices, until they become the curve in `details` */
    struct trace *trace; /* of its last slice, if that had one */
    struct figure figures[METRIC_COUNT];
};

struct setup {
    char *name;
    char *target;
    json_t *varied;
    json_t *facts;
    GPtrArray *phases;         /* changed only by the setup_* functions, which keep the index */
    GHashTable *phase_by_name; /* the first of each name */
};

struct comparison {
    char *phase;
    enum metric metric;
    bool primary; /* the one that answers for its phase; a part of a phase has none */
    char *baseline;
    char *setup;
    struct interval ratio; /* set-up over baseline */
    enum verdict verdict;
    struct mean_test welch; /* for saved runs and plain numbers, as is the next */
    struct mean_test pooled;
    double more_runs; /* a side, that would probably decide it */
};

enum finding_status {
    FINDING_PROVEN,
    FINDING_LIKELY,
    FINDING_NOTE,
    FINDING_STATUS_COUNT,
};

extern const char *const finding_status_names[FINDING_STATUS_COUNT];

struct finding {
    char *id;
    enum finding_status status;
    char *setup; /* NULL if it concerns all, as may the phase be */
    char *phase;
    char *text;
    GPtrArray *evidence;
    char *next;
    /* For a gap between two set-ups; otherwise NULL and NAN. */
    char *against; /* the faster one */
    double gap;    /* how many times as long `setup` takes */
    double share;  /* of that, which this accounts for */
    char *setting; /* a device setting that could be switched to the other side's `value` */
    char *value;
};

/* How the samples came about, which decides the statistics that apply to them. */
enum design {
    DESIGN_IN_TURN,     /* one run of each set-up, one after the other */
    DESIGN_INTERLEAVED, /* slices or repeats, in rounds of random order */
    DESIGN_RUNS,        /* one sample for each saved run */
    DESIGN_NUMBERS,     /* plain columns */
    DESIGN_COUNT,
};

extern const char *const design_names[DESIGN_COUNT];

struct result {
    json_t *run; /* id, boot_id, started, seconds, command, version */
    char *label;
    enum design design;
    double tolerance;      /* a fraction */
    bool higher_is_better; /* for the metric `value` */
    bool partial;
    bool judged;        /* read from a file that holds its findings, even if they are none */
    char *stopped_by;   /* why it is partial */
    GPtrArray *remarks; /* text: where the run had to depart from the defaults */
    GPtrArray *setups;
    GPtrArray *comparisons;
    GPtrArray *findings;
    json_t *knees; /* of sweeps */
    /* Indexes, without which a report on thousands of phases takes minutes. */
    GHashTable *setup_by_name;
    GHashTable *comparison_set;
    GHashTable *comparisons_by_phase;
};

#define DEFAULT_TOLERANCE 0.03

struct result *result_new(void);
void result_free(struct result *result);
struct setup *result_add_setup(struct result *result, const char *name);
struct setup *result_find_setup(const struct result *result, const char *name);
/* `wanted`, or with a number after it if a set-up has that name. */
char *result_unused_name(const struct result *result, const char *wanted);
bool result_has_figures(const struct result *result);
bool result_higher_is_better(const struct result *result, enum metric metric);

struct phase *setup_add_phase(struct setup *setup, const char *name);
/* These two move a phase between set-ups. It may be renamed while it is in none. */
struct phase *setup_take_phase(struct setup *setup, guint index);
void setup_put_phase(struct setup *setup, struct phase *phase);
void setup_remove_phase(struct setup *setup, guint index);
struct phase *setup_find_phase(const struct setup *setup, const char *name);
/* The phase to set against `phase` of `baseline`: its namesake, or else the only one of each. */
struct phase *setup_counterpart(const struct setup *setup, const struct setup *baseline,
                                const struct phase *phase);
bool phase_is_part(const struct phase *phase);
bool phases_differ_in_size(const struct phase *a, const struct phase *b);
bool phase_param_is(const struct phase *phase, const char *key, const char *value);

/* What came from other tools' output has these: in a phase's details, the run, and the facts. */
#define PASTED_FROM "pasted_from"
#define RECOGNISED "recognised"
#define DESCRIBED_BY_LOG "device.from_log"

static inline bool phase_is_pasted(const struct phase *phase)
{
    return facts_text(phase->details, PASTED_FROM) != NULL;
}

static inline bool result_has_pastes(const struct result *result)
{
    return json_is_array(json_object_get(result->run, RECOGNISED));
}

static inline bool phase_has_own_driver(const struct phase *phase)
{
    return g_strcmp0(facts_text(phase->params, "driver"), "own") == 0;
}

static inline double phase_value(const struct phase *phase, enum metric metric)
{
    return phase->figures[metric].value;
}

static inline struct slice *phase_slice(const struct phase *phase, guint index)
{
    return &g_array_index(phase->slices, struct slice, index);
}

void figure_add_sample(struct figure *figure, double sample);
/* Sets the value and deviation to those of the samples. */
void figure_average(struct figure *figure);
void figure_set_summary(struct figure *figure, struct summary summary, double median);
size_t figure_count(const struct figure *figure);
struct summary figure_summary(const struct figure *figure);
double figure_median(const struct figure *figure);

struct comparison *result_add_comparison(struct result *result, const char *phase,
                                         enum metric metric, const char *baseline,
                                         const char *setup);
const struct comparison *result_find_comparison(const struct result *result, const char *setup,
                                                const char *phase, enum metric metric);
/* Those of all set-ups and metrics, in their order. */
const GPtrArray *result_comparisons_of(const struct result *result, const char *phase);
void result_clear_comparisons(struct result *result);

struct finding *finding_new(const char *id, enum finding_status status, const char *setup,
                            const char *phase);
void finding_free(struct finding *finding);
struct finding *result_add_finding(struct result *result, const char *id,
                                   enum finding_status status, const char *setup,
                                   const char *phase);
void finding_set_text(struct finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
void finding_add_evidence(struct finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);

typedef struct finding finding_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(finding_t, finding_free)
typedef struct result result_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(result_t, result_free)
