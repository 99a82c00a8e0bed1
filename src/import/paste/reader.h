/* What the formats share while a paste is read: where they stand, and what they have found. */
#pragma once

#include "import/paste/scan.h"
#include "model/result.h"

#define MOST_TRIALS 1000
#define MOST_STATES 32
#define MOST_QUALIFIERS 7

struct paste;

struct cue {
    const char *text; /* at least two bytes, at the start of a word; '#' is any digit */
    /* Returns the end of what it read, or NULL if that is not its format after all. */
    const char *(*read)(struct paste *paste, const char *at);
};

struct format {
    const char *name;
    const struct cue *cues;              /* ends in an empty one */
    void (*finish)(struct paste *paste); /* may be NULL */
};

extern const struct format format_dd, format_time, format_bonnie, format_postmark, format_ministat,
    format_hdparm, format_diskinfo, format_overhead, format_fio, format_fio_json, format_fio_terse,
    format_hyperfine, format_gprof, format_linux_boot, format_freebsd_boot, format_freebsd_tools;

/* The runs of one command. It becomes a phase, or one for each of its parts. */
struct trial {
    char *name;
    /* Added to the name where they tell trials of one name apart. */
    char *qualifiers[MOST_QUALIFIERS];
    char *side; /* its set-up, where the output itself names one */
    const char *workload;
    json_t *params;
    json_t *details;
    struct setup *parts;
    const char *start; /* of its first run */
    unsigned line;
};

/* One run's figures for one phase. */
struct sample {
    const char *part; /* NULL for the trial as a whole */
    enum metric primary;
    struct counters counters;
    double printed[METRIC_COUNT]; /* stands before what follows from the counters */
};

struct sighting {
    const struct format *format;
    unsigned first_line;
    unsigned last_line;
    unsigned runs;
};

/* Where commands are typed, as far as prompts and cd have told. */
struct place {
    struct span host;
    struct span directory;
};

struct state {
    const void *owner;
    void *data;
};

struct paste {
    const char *name;
    const char *text;
    const char *done;            /* the end of what was last read */
    const struct format *format; /* whose turn it is */
    struct place place;
    GPtrArray *trials;
    GArray *sightings;
    GPtrArray *problems; /* text, each naming its line */
    json_t *devices;     /* facts by a device's name: see devices.h */
    json_t *machine;     /* facts that hold for all of them */
    unsigned copies;     /* of runs that stand twice, and the line of the first */
    unsigned first_copy_line;
    bool too_many_trials;

    const GByteArray *depths;
    const char *counted; /* up to here, there are `line` lines */
    unsigned line;
    const char *claimed;
    unsigned claimed_line;
    struct state states[MOST_STATES];
    GHashTable *trials_by_key;
    GHashTable *fingerprints;
    GString *key;
    struct result *store;
};

struct paste *paste_new(const char *text, const GByteArray *depths, const char *name);
void paste_free(struct paste *paste);

/* What a format remembers between its cues. It starts as zeros; `owner` is any address of its own.
 */
void *paste_state(struct paste *paste, const void *owner, size_t size);
unsigned paste_line(struct paste *paste, const char *at);
/* Output that was recognised, but cannot be used as it stands. */
void paste_problem(struct paste *paste, const char *at, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Learns the place from a prompt such as "me@host:/mnt$" before the command at `at`. */
void paste_notice_prompt(struct paste *paste, const char *at);

/* Records that the format was seen there. */
void paste_saw(struct paste *paste, struct span where);

enum likeness {
    MAY_RECUR,   /* coarse figures, which another run can give too */
    NEVER_RECURS /* so many digits that the same figures are the same run */
};

/* The same for a run. False if it is a copy of an earlier one, as in a quoted mail. */
bool paste_claim(struct paste *paste, struct span where, const double *figures, size_t count,
                 enum likeness likeness);

/*
 * The trial of the run just claimed. `key` tells its command from others, and ends in a span
 * without a start. Sets `*is_new` if it has yet to be described.
 */
struct trial *paste_trial(struct paste *paste, const char *name, const struct span *key,
                          bool *is_new);
#define KEY(...) ((const struct span[]){__VA_ARGS__, {NULL, NULL}})
#define KEY_NUMBER(variable)                                                                       \
    {                                                                                              \
        (const char *)&(variable), (const char *)(&(variable) + 1)                                 \
    }
/* For a span that may be unset. */
#define KEY_SPAN(span) ((span).start ? (span) : span_of(""))

struct span span_of(const char *text);
void trial_qualify(struct trial *trial, struct span text);
void trial_qualify_size(struct trial *trial, double bytes);
void facts_set_span(json_t *facts, const char *key, struct span span);

struct sample sample_new(const char *part, enum metric primary);
void sample_set_cpu(struct sample *sample, double user_s, double system_s);
/* Returns its phase; or NULL, and adds nothing, if the primary figure is unknown. */
struct phase *trial_add(struct trial *trial, const struct sample *sample);

/* The JSON object that has the key at `*at`, which moves to where reading ended. */
json_t *paste_json(struct paste *paste, const char **at, struct span *where);

typedef struct paste paste_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(paste_t, paste_free)
