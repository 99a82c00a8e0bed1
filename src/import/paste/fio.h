/* fio's jobs, as its output formats give them. */
#pragma once

#include "import/paste/reader.h"

#define FIO_NAME_BYTES 80
/* Reports at intervals lie at least so far apart. */
#define FIO_LEAST_PROGRESS_S 0.5

enum {
    FIO_READ,
    FIO_WRITE,
    FIO_TRIM,
    FIO_DIRECTIONS
};

extern const char *const fio_direction_names[FIO_DIRECTIONS];

/* NAN stands for what the output does not give, here and below. */
struct fio_flow {
    double ops_per_s;
    double bytes_per_s;
    double ops;
    double bytes;
    double seconds;
    double mean_ns;
    double max_ns;
    double percentiles_ns[3]; /* 50, 99 and 99.9 */
};

struct fio_job {
    struct span where;
    struct span command; /* has no start if it is not known */
    guint files;         /* a hash of the names of its files, where those are given */
    char name[FIO_NAME_BYTES];
    char pattern[16];
    char engine[24];
    double block_bytes;
    double depth;
    double direct;
    double threads;
    double error;
    double group;
    double pid;
    double reported_s; /* when, by any clock */
    struct fio_flow flows[FIO_DIRECTIONS];
    double user_percent; /* of each thread */
    double system_percent;
    double thread_seconds;
    double switches;
    double depth_percents[7]; /* of requests at 1, 2, 4 ... 64 and more */
    double disk_ops[2];       /* reads and writes, at the busiest disk */
    const char *flaw;         /* why it cannot be used, if so */
    bool is_a_sum;            /* of a group, pasted without its jobs */
};

struct fio_job fio_job_new(const char *at);
/* Of its longest direction. */
double fio_seconds(const struct fio_job *job);
/* "4k", "4096B", "4KiB" or "4K-4K"; NAN for a range of sizes. */
double fio_block_bytes(const char *at);

/* Holds a job until its run is over: its clones add to it, and a later report replaces it. */
void fio_hold(struct paste *paste, const struct fio_job *job);
/* The job last held, or NULL; and all that are. */
struct fio_job *fio_latest(struct paste *paste);
GArray *fio_held(struct paste *paste);
/* One report is over. Further jobs are of a later report on this run, or of another run. */
void fio_end_report(struct paste *paste);
void fio_end_run(struct paste *paste);
void fio_finish(struct paste *paste);
