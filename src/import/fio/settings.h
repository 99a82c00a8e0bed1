/* The values of the options that we honour, for one job. A job starts as a copy of the global ones.
 */
#pragma once

#include "model/stream_plan.h"

enum fio_direction {
    FIO_READ,
    FIO_WRITE,
    FIO_TRIM,
    FIO_DIRECTIONS,
};

enum fio_log {
    FIO_LOG_BW,
    FIO_LOG_IOPS,
    FIO_LOG_LAT,
    FIO_LOG_COUNT,
};

enum fio_mixing {
    FIO_APART,
    FIO_MIXED,
    FIO_BOTH,
};

enum {
    FIO_MOST_PERCENTILES = 20,
    FIO_LONGEST_NAME = 512, /* of a job, or of the pattern for its files or logs */
};

struct fio_range {
    uint64_t least;
    uint64_t most;
};

struct fio_pattern {
    const char *name;
    enum fio_direction direction; /* of a mix, FIO_WRITE */
    bool random;
    bool mixed;
};

struct fio_engine {
    const char *name;
    const char *ours;
    bool queues;
    bool alike_only_at_depth_one;
};

struct fio_split {
    struct request_size sizes[STREAM_MOST_SIZES];
    unsigned count;
};

struct fio_percentiles {
    double of[FIO_MOST_PERCENTILES];
    unsigned count;
};

/* Each filename= adds to the files before it, so this is a list that grows at its head. */
struct fio_file {
    const char *path;
    const char *directory; /* the option as it stood then */
    const struct fio_file *earlier;
};

/* Members are named after their options. Times are in nanoseconds. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): they are in order of their topics
struct fio_settings {
    const char *name;
    const char *description;
    bool decimal_units;

    const struct fio_file *files;
    const char *directory;
    const char *filename_format;
    uint64_t nrfiles;
    struct amount size;
    struct fio_range filesize;
    struct amount offset;
    struct amount offset_increment;
    unsigned fallocate;
    unsigned file_order;
    uint64_t requests_per_turn;
    bool overwrite;
    bool unlink;
    bool create_only;
    bool allow_file_create;

    const struct fio_pattern *rw;
    uint64_t rw_modifier;
    uint64_t rwmixread;
    uint64_t bs[FIO_DIRECTIONS];
    struct fio_range bsrange[FIO_DIRECTIONS];
    const struct fio_split *bssplit[FIO_DIRECTIONS];
    uint64_t blockalign[FIO_DIRECTIONS];
    uint64_t percentage_random[FIO_DIRECTIONS];
    const struct placing *distribution; /* NULL is uniform */
    bool lfsr;
    bool norandommap;
    bool randrepeat;
    uint64_t randseed;

    const struct fio_engine *ioengine;
    bool direct;
    bool invalidate;
    unsigned fadvise_hint;
    uint64_t iodepth;
    uint64_t batch_submit; /* these four are FIO_UNSET until given */
    uint64_t batch_complete_min;
    uint64_t batch_complete_max;
    uint64_t iodepth_low;
    bool hipri;
    bool fixedbufs;
    bool registerfiles;
    bool sqthread_poll;
    uint64_t sqthread_poll_cpu; /* FIO_UNSET until given */
    uint64_t force_async;

    uint64_t numjobs;
    bool thread;
    bool stonewall;
    bool new_group;
    bool exitall;
    bool exitall_on_error;
    const char *cpus_allowed;
    unsigned splits_cpus;

    uint64_t runtime;
    uint64_t ramp_time;
    struct fio_range startdelay;
    bool time_based;
    uint64_t loops;
    struct amount io_size;
    uint64_t number_ios;
    uint64_t rate[FIO_DIRECTIONS];
    uint64_t rate_iops[FIO_DIRECTIONS];
    unsigned poisson;
    uint64_t thinktime;
    uint64_t thinktime_blocks;

    uint64_t fsync;
    uint64_t fdatasync;
    bool end_fsync;
    bool fsync_on_close;
    unsigned sync;

    bool refill_buffers;
    bool zero_buffers;
    uint64_t compress_percentage; /* FIO_UNSET until given */
    uint64_t compress_chunk;
    bool verify;
    bool do_verify;
    bool verify_only;

    bool group_reporting;
    bool stats;
    bool disk_util;
    bool slat_percentiles;
    bool clat_percentiles;
    bool lat_percentiles;
    unsigned mixing;
    const struct fio_percentiles *percentiles;
    const char *logs[FIO_LOG_COUNT]; /* NULL for none; "" is named after the job */
    uint64_t log_avg_msec;
    bool log_offset;
    bool log_epoch;
    bool per_job_logs;
};

#define FIO_UNSET UINT64_MAX

/* Each ends in a row with no name. */
extern const struct fio_pattern fio_patterns[];
extern const struct fio_engine fio_engines[];

struct fio_settings fio_default_settings(void);

static inline bool fio_keeps_logs(const struct fio_settings *settings)
{
    return settings->logs[FIO_LOG_BW] || settings->logs[FIO_LOG_IOPS] ||
           settings->logs[FIO_LOG_LAT];
}

enum fio_advice {
    FIO_ADVISE_NOTHING,
    FIO_ADVISE_AS_IT_IS,
    FIO_ADVISE_RANDOM,
    FIO_ADVISE_SEQUENTIAL,
};
