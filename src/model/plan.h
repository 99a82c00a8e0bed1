/* What to measure. Plain data: every way of asking for a run ends in one of these. */
#pragma once

#include "model/facts.h"
#include "model/metric.h"

enum cache_mode {
    CACHE_BEST,
    CACHE_DIRECT,
    CACHE_BUFFERED,
    CACHE_WARM,
    CACHE_MODE_COUNT,
};

extern const char *const cache_mode_names[CACHE_MODE_COUNT];

/* The shape of a stream of requests. */
struct load {
    const char *engine; /* static text; NULL asks for the best that works */
    enum cache_mode cache;
    uint64_t block_bytes;
    unsigned depth;
    unsigned jobs;
    unsigned read_percent;
    double ops_per_s; /* over all jobs; 0 is as fast as it goes */
};

/* A directory in which a phase makes many files, and what it must hold for that. */
struct plot {
    char *directory; /* NULL is the set-up's target */
    uint64_t room_bytes;
    uint64_t files;
    uint64_t written_bytes; /* in one repeat */
};

struct phase_plan {
    char *name;
    const char *workload; /* static text */
    struct load load;
    json_t *config; /* settings that only this workload has; saved among its parameters */
    char *command;
    GPtrArray *plots;
    GPtrArray *streams; /* struct stream_plan; where there are any, `load` is not used */
    uint64_t time_ns; /* the most that it runs in slices, unless the plan says; 0 is the default */
    bool runs_in_target;        /* the command's working directory is the target */
    enum metric primary;        /* the figure that decides when to stop */
    bool whole;                 /* runs as repeats, not as slices of time */
    unsigned warmups;           /* untimed repeats before the first */
    unsigned least_repeats;     /* under the default time */
    uint64_t write_limit_bytes; /* 0 is no limit */
};

enum hook {
    HOOK_SETUP,
    HOOK_PREPARE,
    HOOK_CLEANUP,
    HOOK_COUNT,
};

extern const char *const hook_names[HOOK_COUNT];

struct setup_plan {
    char *name;
    char *target;
    char *host;          /* the HOST of a target HOST:PATH; NULL is this machine */
    unsigned ranks;      /* that each run all of it; 0 is one plain process */
    uint64_t size_bytes; /* 0 until chosen */
    GPtrArray *phases;   /* struct phase_plan; as many in every set-up */
    char *hooks[HOOK_COUNT];
    bool hook_runs_in_target[HOOK_COUNT];
    json_t *varied;   /* --vary's key and value, as text */
    json_t *settings; /* those of them that are device settings */
    /* Streams use the very paths that they name, and keep their files. Otherwise each path stands
     * for a scratch file in the target, or for the target itself if that is no directory. */
    bool files_as_named;
    char **environment; /* for commands and hooks */
};

/* How another machine is reached. The texts outlive the plan. */
struct login {
    const char *command; /* takes a host and a command, as ssh does */
    const char *program; /* ioverdict, for the shell there */
    uint64_t silence_ns; /* after this, each end takes the other for gone */
};

struct plan {
    GPtrArray *setups;       /* struct setup_plan; the first is the baseline */
    GPtrArray *destroy_data; /* paths that may be overwritten */
    bool default_suite;
    uint64_t time_ns; /* for each phase on each set-up; 0 shares out the default */
    bool full_time;
    bool sustained;
    bool verify;
    bool profile;
    bool shared_file; /* among ranks */
    unsigned runs;    /* 0 leaves it to the time */
    double tolerance;
    uint64_t seed;
    struct login login;
};

struct plan *plan_new(void);
void plan_free(struct plan *plan);
struct setup_plan *plan_add_setup(struct plan *plan, const char *name, const char *target);
struct phase_plan *plan_add_phase(struct setup_plan *setup, const char *name, const char *workload);
void phase_add_plot(struct phase_plan *phase, const char *directory);
bool setup_has_hooks(const struct setup_plan *setup);
/* Its settings then hold driver=own, and perhaps `completion` and `mode`. */
bool setup_has_own_driver(const struct setup_plan *setup);
bool plan_has_own_driver(const struct plan *plan);
/* The target as its own machine knows it. */
const char *setup_path(const struct setup_plan *setup);

static inline unsigned setup_copies(const struct setup_plan *setup)
{
    return MAX(setup->ranks, 1);
}

typedef struct plan plan_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plan_t, plan_free)
