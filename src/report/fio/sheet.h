/* A result, arranged as fio reports it. Each of fio's formats renders this one model. */
#pragma once

#include "import/fio/plan.h"
#include "model/result.h"
#include "model/trace.h"
#include "report/document.h"

enum {
    FIO_MIX = FIO_DIRECTIONS, /* all three together */
    FIO_SIDES,
    /* fio sorts latencies into ten classes of nanoseconds, ten of microseconds and twelve more. */
    FIO_CLASSES_PER_UNIT = 10,
    FIO_CLASSES = 32,
};

extern const char *const fio_side_names[FIO_SIDES];
extern const char *const fio_class_names[FIO_CLASSES];
extern const char *const fio_depth_names[TRACE_DEPTH_LEVELS];

/* In pairs, for reads and writes, in the order of fio's JSON. */
enum fio_disk_figure {
    FIO_DISK_IOS = 0,
    FIO_DISK_SECTORS = 2,
    FIO_DISK_MERGES = 4,
    FIO_DISK_TICKS = 6,
    FIO_DISK_IN_QUEUE = 8,
    FIO_DISK_FIGURES,
};

/* What a result does not hold. */
struct fio_occasion {
    double started_s; /* since 1970 */
    long pid;
    int error; /* the errno of jobs that failed or never began */
    const struct document *notes;
};

struct fio_latency {
    struct histogram *histogram; /* NULL if there were no requests */
    struct summary ns;
};

/* The requests of one direction. As in fio, what did not happen is 0. */
struct fio_side {
    double bytes;
    double seconds;
    struct fio_latency slat; /* submission, if the engine queues */
    struct fio_latency clat; /* the rest */
    struct fio_latency lat;
    struct summary kib_per_s; /* over intervals, as is the next */
    struct summary iops;
};

/* One clone, or all that group_reporting adds up. */
struct fio_entry {
    const struct fio_clone *first;
    const struct fio_settings *settings;
    unsigned clones;
    int error;
    double start_s; /* since 1970 */
    double seconds; /* the longest */
    struct fio_side sides[FIO_SIDES];
    struct fio_latency syncs;
    double job_seconds; /* their sum */
    double user_percent;
    double system_percent;
    double context_switches;
    double major_faults;
    double minor_faults;
    double depth_percents[TRACE_DEPTH_LEVELS];
    double class_percents[FIO_CLASSES];
};

/* One direction of all entries in a group. */
struct fio_total {
    double bytes;
    double least_bytes_per_s;
    double most_bytes_per_s;
    double least_seconds;
    double most_seconds;
};

struct fio_group {
    struct fio_total sides[FIO_SIDES];
};

struct fio_sheet {
    const struct fio_script *script;
    const GPtrArray *clones;
    const struct result *result;
    struct fio_occasion occasion;
    GPtrArray *entries;
    GArray *groups;        /* of struct fio_group */
    const char *disk_name; /* NULL if no disk is shown */
    double disk[FIO_DISK_FIGURES];
    double disk_busy_percent;
    GDateTime *now;
};

struct fio_sheet *fio_sheet_new(const struct fio_script *script, const GPtrArray *clones,
                                const struct result *result, struct fio_occasion occasion);
void fio_sheet_free(struct fio_sheet *sheet);

/* NULL if the clone never ran. */
const struct phase *fio_part_of(const struct result *result, const struct fio_clone *clone);
/* When it began to count, in seconds since the run began. */
double fio_start_of(const struct phase *part, const struct fio_clone *clone);
/* FIO_DIRECTIONS for a sync. */
enum fio_direction fio_direction_of(enum op_kind kind);

bool fio_shows_side(const struct fio_entry *entry, int side);
double fio_per_second(const struct fio_side *side, double amount);
double fio_milliseconds(double seconds);
double fio_percentile_ns(const struct fio_latency *latency, double percent);
/* Of its group's bandwidth. */
double fio_share_percent(const struct fio_sheet *sheet, const struct fio_entry *entry, int side);
char *fio_note_line(const struct block *note);
/* As ctime() has it. */
char *fio_date(const struct fio_sheet *sheet);

void fio_add_normal(const struct fio_sheet *sheet, GString *text);
void fio_add_json(const struct fio_sheet *sheet, GString *text);
void fio_add_terse(const struct fio_sheet *sheet, GString *text);
/* In each format that was asked for. */
char *fio_render(const struct fio_sheet *sheet);

typedef struct fio_sheet fio_sheet_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fio_sheet_t, fio_sheet_free)
