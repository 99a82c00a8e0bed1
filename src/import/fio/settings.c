#include "import/fio/settings.h"

const struct fio_pattern fio_patterns[] = {
    {"read", FIO_READ},
    {"write", FIO_WRITE},
    {"trim", FIO_TRIM},
    {"randread", FIO_READ, .random = true},
    {"randwrite", FIO_WRITE, .random = true},
    {"randtrim", FIO_TRIM, .random = true},
    {"rw", FIO_WRITE, .mixed = true},
    {"readwrite", FIO_WRITE, .mixed = true},
    {"randrw", FIO_WRITE, .random = true, .mixed = true},
    {NULL},
};

const struct fio_engine fio_engines[] = {
    {"psync", "psync"},
    {"io_uring", "io_uring", .queues = true},
    {"libaio", "libaio", .queues = true},
    {"mmap", "mmap"},
    {"null", "null", .queues = true},
    {"sync", "psync"},
    {"pvsync", "psync"},
    {"pvsync2", "psync"},
    {"vsync", "psync", .alike_only_at_depth_one = true},
    {"posixaio", "psync", .alike_only_at_depth_one = true},
    {NULL},
};

static const struct fio_percentiles usual_percentiles = {
    {1, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99, 99.5, 99.9, 99.95, 99.99}, 17};

struct fio_settings fio_default_settings(void)
{
    return (struct fio_settings){
        .filename_format = "$jobname.$jobnum.$filenum",
        .nrfiles = 1,
        .requests_per_turn = 1,
        .allow_file_create = true,
        .rw = &fio_patterns[0],
        .rwmixread = 50,
        .bs = {4096, 4096, 4096},
        .percentage_random = {100, 100, 100},
        .randrepeat = true,
        .randseed = FIO_UNSET,
        .ioengine = &fio_engines[0],
        .invalidate = true,
        .fadvise_hint = FIO_ADVISE_AS_IT_IS,
        .iodepth = 1,
        .batch_submit = FIO_UNSET,
        .batch_complete_min = FIO_UNSET,
        .batch_complete_max = FIO_UNSET,
        .iodepth_low = FIO_UNSET,
        .sqthread_poll_cpu = FIO_UNSET,
        .numjobs = 1,
        .loops = 1,
        .thinktime_blocks = 1,
        .compress_percentage = FIO_UNSET,
        .compress_chunk = 512,
        .do_verify = true,
        .stats = true,
        .disk_util = true,
        .clat_percentiles = true,
        .percentiles = &usual_percentiles,
        .per_job_logs = true,
    };
}
