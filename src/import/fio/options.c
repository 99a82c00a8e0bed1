#include "import/fio/options.h"

#include "base/list.h"
#include "base/text.h"
#include "import/fio/special.h"

#include <string.h>

#define READ(how, member) fio_read_##how, offsetof(struct fio_settings, member)
#define SIZES .least = 1, .most = GIB
#define DEPTH .most = 16384
#define COUNT .most = G_MAXUINT

/* Where an option has choices, their order is that of the enum that they stand for. */
static const struct fio_option honoured[] = {
    {"name", NULL, READ(name, name), "The job's name in the output"},
    {"description", NULL, READ(text, description), "Shown in the output"},
    {"kb_base", NULL, READ(either, decimal_units), "What `k` means", "1024 1000"},

    {"filename", NULL, READ(filename, files), "Files or devices, parted by colons"},
    {"directory", NULL, READ(text, directory), "Where the files are; clones take several in turn"},
    {"filename_format", NULL, READ(name, filename_format),
     "With `$jobname`, `$jobnum` and `$filenum`"},
    {"nrfiles", "nr_files", READ(number, nrfiles), "Files for each clone", .least = 1, COUNT},
    {"size", NULL, READ(amount, size), "Over all of the job's files; bytes or a percentage"},
    {"filesize", NULL, READ(range, filesize), "Of each file; may be a range", .least = 1},
    {"offset", "fileoffset", READ(amount, offset), "Bytes or a percentage"},
    {"offset_increment", NULL, READ(amount, offset_increment), "Added for each further clone"},
    {"fallocate", NULL, READ(choice, fallocate), "How space is reserved",
     "native|posix|1 keep truncate none|0"},
    {"file_service_type", NULL, READ(file_service, file_order),
     "Which file is next; `:N` stays for N requests", "roundrobin random sequential", COUNT},
    {"overwrite", NULL, READ(bool, overwrite), "Fills a file before a job that only writes"},
    {"unlink", NULL, READ(bool, unlink), "Removes the files that ioverdict made, and no others"},
    {"create_only", NULL, READ(bool, create_only), "Only lays the files out"},
    {"allow_file_create", NULL, READ(bool, allow_file_create), "With 0 the files must exist"},

    {"rw", "readwrite", READ(rw, rw),
     "All but `trimwrite` and `randtrimwrite`; `:N` is a gap, or the length of a random run"},
    {"rwmixread", NULL, READ(number, rwmixread), "Percent", .most = 100},
    {"rwmixwrite", NULL, READ(complement, rwmixread), "The later of the two counts", .most = 100},
    {"bs", "blocksize", READ(numbers, bs), "For reads, writes and trims", SIZES},
    {"bsrange", "blocksize_range", READ(ranges, bsrange), "Goes before `bs`", SIZES},
    {"bssplit", NULL, READ(splits, bssplit), "Goes before `bsrange`", SIZES},
    {"ba", "blockalign", READ(numbers, blockalign), "Of random offsets", .least = 1},
    {"percentage_random", NULL, READ(numbers, percentage_random), "The rest are sequential",
     .most = 100},
    {"random_distribution", NULL, READ(distribution, distribution),
     "One for all directions, with its usual centre", "random zipf pareto normal zoned zoned_abs"},
    {"random_generator", NULL, READ(either, lfsr),
     "The generator is always our own; `lfsr` visits each block once",
     "tausworthe|tausworthe64 lfsr"},
    {"norandommap", NULL, READ(switch, norandommap), "Each offset is drawn afresh"},
    {"randrepeat", "allrandrepeat", READ(bool, randrepeat),
     "The same offsets in every run, though not fio's"},
    {"randseed", NULL, READ(number, randseed), "Picks those offsets", .most = UINT64_MAX},

    {"ioengine", NULL, READ(engine, ioengine),
     "`psync`, `io_uring`, `libaio`, `mmap` and `null`. `sync`, `pvsync` and `pvsync2` run as "
     "`psync`, and at depth 1 so do `vsync` and `posixaio`"},
    {"direct", NULL, READ(bool, direct), "O_DIRECT"},
    {"buffered", NULL, READ(negated, direct), "The opposite"},
    {"invalidate", NULL, READ(bool, invalidate), "Drops the files' cached pages first"},
    {"fadvise_hint", NULL, READ(choice, fadvise_hint), "Must fit the job's pattern",
     "0 1 random sequential"},
    {"iodepth", NULL, READ(number, iodepth), "Requests in flight", .least = 1, DEPTH},
    {"iodepth_batch", "iodepth_batch_submit", READ(number, batch_submit), "Submitted at once",
     COUNT},
    {"iodepth_batch_complete_min", "iodepth_batch_complete", READ(number, batch_complete_min),
     "Completions to wait for; 0 polls", COUNT},
    {"iodepth_batch_complete_max", NULL, READ(number, batch_complete_max),
     "Completions taken at once", COUNT},
    {"iodepth_low", NULL, READ(number, iodepth_low), "A full queue drains to this", COUNT},
    {"hipri", NULL, READ(switch, hipri),
     "io_uring: polls the device; needs `direct=1`, and excludes `fsync` and `fdatasync`"},
    {"fixedbufs", NULL, READ(switch, fixedbufs),
     "io_uring: buffers are always registered, where the limit on locked memory allows"},
    {"registerfiles", NULL, READ(switch, registerfiles), "io_uring: files are always registered"},
    {"sqthread_poll", NULL, READ(switch, sqthread_poll), "io_uring: a kernel thread submits"},
    {"sqthread_poll_cpu", NULL, READ(number, sqthread_poll_cpu), "io_uring: its CPU", COUNT},
    {"force_async", NULL, READ(number, force_async), "io_uring: each Nth goes to a worker", COUNT},

    {"numjobs", NULL, READ(number, numjobs), "Clones of the job", .least = 1, COUNT},
    {"thread", NULL, READ(switch, thread), "Jobs are always threads"},
    {"stonewall", "wait_for_previous", READ(switch, stonewall), "Waits for the jobs before it"},
    {"new_group", NULL, READ(switch, new_group), "Starts a group in the output"},
    {"exitall", NULL, READ(switch, exitall), "The jobs beside it stop when it does"},
    {"exitall_on_error", NULL, READ(switch, exitall_on_error), "An error always stops all jobs"},
    {"cpus_allowed", NULL, READ(cpus, cpus_allowed), "A list such as `0,2-3`"},
    {"cpumask", NULL, READ(cpumask, cpus_allowed), "The same as bits", .least = 1,
     .most = UINT64_MAX},
    {"cpus_allowed_policy", NULL, READ(choice, splits_cpus), "`split` gives each job one CPU",
     "shared split"},

    {"runtime", "timeout", READ(seconds, runtime), "At most, after the ramp"},
    {"time_based", NULL, READ(switch, time_based), "Goes round until the time is up"},
    {"ramp_time", NULL, READ(seconds, ramp_time), "Runs, but is not counted"},
    {"startdelay", NULL, READ(delay, startdelay), "May be a range"},
    {"loops", NULL, READ(number, loops), "Repeats the job", COUNT},
    {"io_size", "io_limit", READ(amount, io_size), "Bytes in a loop, or a percentage of `size`"},
    {"number_ios", NULL, READ(number, number_ios), "Most requests in a loop"},
    {"rate", NULL, READ(numbers, rate), "Bytes a second for each clone and direction"},
    {"rate_iops", NULL, READ(numbers, rate_iops), "Requests a second, likewise", COUNT},
    {"rate_process", NULL, READ(choice, poisson), "The gaps at that rate", "linear poisson"},
    {"thinktime", NULL, READ(microseconds, thinktime), "A pause after each request"},
    {"thinktime_blocks", NULL, READ(number, thinktime_blocks), "Or after so many", .least = 1,
     COUNT},

    {"fsync", NULL, READ(number, fsync), "After so many writes", COUNT},
    {"fdatasync", NULL, READ(number, fdatasync), "Likewise; not at another pace than `fsync`",
     COUNT},
    {"end_fsync", NULL, READ(bool, end_fsync),
     "Timed, after each loop, or each pass of a longer `io_size`"},
    {"fsync_on_close", NULL, READ(bool, fsync_on_close), "The same, as files stay open until then"},
    {"sync", NULL, READ(choice, sync), "O_DSYNC or O_SYNC", "none|0 dsync sync|1"},

    {"refill_buffers", NULL, READ(switch, refill_buffers), "New data for every write"},
    {"zero_buffers", NULL, READ(switch, zero_buffers), "Writes zeros"},
    {"buffer_compress_percentage", NULL, READ(number, compress_percentage),
     "The share of zeros in new data; not with `verify`", .most = 100},
    {"buffer_compress_chunk", NULL, READ(number, compress_chunk), "In each so many bytes"},
    {"verify", NULL, READ(either, verify),
     "Every method is our own check, so neither tool can verify the other's files",
     "0 md5|crc64|crc32|crc32c|crc32c-intel|crc16|crc7|sha1|sha256|sha512|sha3-224|sha3-256|"
     "sha3-384|sha3-512|xxhash|meta"},
    {"do_verify", NULL, READ(bool, do_verify), "With 0 a later job can check the data"},
    {"verify_only", NULL, READ(switch, verify_only), "Reads and checks, in place of writing"},

    {"group_reporting", NULL, READ(switch, group_reporting), "Adds up the jobs of a group"},
    {"stats", NULL, READ(bool, stats), "With 0 the job is left out of the output"},
    {"disk_util", NULL, READ(bool, disk_util), "Shows the counters of the first file's device"},
    {"unified_rw_reporting", NULL, READ(choice, mixing), "Adds up the directions",
     "none|0 mixed|1 both|2"},
    {"percentile_list", NULL, READ(percentiles, percentiles), "Up to 20"},
    {"slat_percentiles", NULL, READ(bool, slat_percentiles), "Shows them under `slat`"},
    {"clat_percentiles", NULL, READ(bool, clat_percentiles), "Shows them under `clat`"},
    {"lat_percentiles", NULL, READ(bool, lat_percentiles), "Shows them under `lat`"},
    {"write_bw_log", NULL, READ(log_name, logs[FIO_LOG_BW]), "`NAME_bw.N.log`"},
    {"write_iops_log", NULL, READ(log_name, logs[FIO_LOG_IOPS]), "`NAME_iops.N.log`"},
    {"write_lat_log", NULL, READ(log_name, logs[FIO_LOG_LAT]),
     "`NAME_lat.N.log`, with `clat` and `slat`"},
    {"log_avg_msec", NULL, READ(number, log_avg_msec), "Without it, a line for each request",
     COUNT},
    {"log_offset", NULL, READ(bool, log_offset), "Adds each request's offset"},
    {"log_alternate_epoch", "log_unix_epoch", READ(bool, log_epoch), "Times since 1970"},
    {"per_job_logs", NULL, READ(bool, per_job_logs), "With 0 all jobs append to one log"},
};

/* Each name is written NAME[/ALIAS][=IDLE[|IDLE]]. */
static const struct {
    enum fio_treatment treatment;
    const char *note;
    const char *names;
} others[] = {
    {FIO_HARMLESS, "every request is timed, with a clock that costs next to nothing",
     "gtod_reduce=0 disable_lat=0 disable_clat=0 disable_slat=0 "
     "disable_bw_measurement/disable_bw=0 gtod_cpu clocksource job_start_clock_id=0"},
    {FIO_HARMLESS, "it only shapes output in a way that ioverdict does not",
     "significant_figures=4 unit_base=0|8 bwavgtime=500 iopsavgtime=500 "
     "block_error_percentiles=0 error_dump=0 log_prio=0 log_issue_time=0 log_entries"},
    {FIO_HARMLESS, "no histogram log is written; json+ has the whole run's histogram",
     "write_hist_log log_hist_msec=0 log_hist_coarseness=0"},
    {FIO_HARMLESS, "logs are plain text",
     "log_compression log_compression_cpus "
     "log_store_compressed=0"},
    {FIO_HARMLESS, "buffers are always aligned to pages, and huge ones where they can be",
     "mem/iomem=malloc hugepage-size"},
    {FIO_HARMLESS, "files are laid out one by one, and flushed, before the jobs start",
     "create_serialize=1 create_fsync=1 filetype=none unique_filename=1"},
    {FIO_HARMLESS, "the check is our own, and the first mismatch ends the run",
     "verify_fatal=1 verify_dump=0 verify_interval verify_offset verify_state_save=0 "
     "verify_write_sequence verify_header_seed experimental_verify=0"},
    {FIO_HARMLESS, "the first error ends the run", "continue_on_error=none|0 ignore_error"},
    {FIO_HARMLESS, "a device in use is never written", "allow_mounted_write=0"},
    {FIO_HARMLESS, "the same requests reach the device either way",
     "nonvectored=1 libaio_vectored=0 userspace_reap=0 softrandommap=0 rate_cycle/ratecycle"},

    {FIO_REFUSED, "ioverdict never runs a command that a job names",
     "exec_prerun exec_postrun program arguments grace_time std_redirect"},
    {FIO_REFUSED, "a job may not change the machine's settings; see 'ioverdict set' and --vary",
     "ioscheduler cgroup cgroup_nodelete=0 cgroup_weight lockmem=0"},
    {FIO_REFUSED, "set it for the whole run, with nice, ionice, numactl or sudo",
     "nice=0 prio=0 prioclass=0 priohint=0 uid gid numa_cpu_nodes numa_mem_policy"},
    {FIO_REFUSED, "requests carry no priorities, flags or hints",
     "cmdprio_percentage=0 cmdprio_class=0 cmdprio_hint=0 cmdprio=0 cmdprio_bssplit atomic=0 "
     "nowait=0 uncached=0 hipri_percentage readfua=0 writefua=0 write_hint=none write_barrier=0 "
     "sync_file_range thp=0"},
    {FIO_REFUSED, "files are named, made and opened once, before the jobs start",
     "opendir openfiles=0 lockfile=none create_on_open=0 unlink_each_loop=0 file_append=0 "
     "fill_device/fill_fs=0 pre_read=0"},
    {FIO_REFUSED, "ioverdict cannot shape or place requests that way",
     "bs_unaligned/blocksize_unaligned=0 bs_is_seq_rand=0 rw_sequencer=sequential offset_align=0 "
     "iomem_align/mem_align=0|4096|4k num_range=1 serialize_overlap=0 io_submit_mode=inline "
     "sprandom=0 spr_num_regions spr_op"},
    {FIO_REFUSED, "data is random, zeros, or a mix of the two",
     "buffer_pattern scramble_buffers=1 dedupe_percentage=0 dedupe_mode=repeat "
     "dedupe_working_set_percentage=5 dedupe_global=0"},
    {FIO_REFUSED, "our own data is checked, by the job itself, after each loop",
     "verify_pattern verify_pattern_interval=0 verify_async=0 verify_async_cpus verify_backlog=0 "
     "verify_backlog_batch=0 verify_state_load=0 trim_percentage=0 trim_verify_zero=1 "
     "trim_backlog=0 trim_backlog_batch=0"},
    {FIO_REFUSED, "a job's pace is set only by rate, rate_iops and thinktime",
     "thinktime_spin=0 thinkcycles=0 thinktime_blocks_type=complete thinktime_iotime=0 "
     "rate_ignore_thinktime=0 flow=0 flow_id=0 flow_sleep=0 flow_watermark latency_target=0 "
     "latency_window=0 latency_percentile=100 latency_run=0"},
    {FIO_REFUSED, "test a figure afterwards, with 'ioverdict run --fio JOB --expect'",
     "rate_min/ratemin=0 rate_iops_min=0 max_latency=0"},
    {FIO_REFUSED, "a job does not stop at a steady state; see 'ioverdict run --sustained'",
     "steadystate/ss steadystate_duration/ss_dur=0 steadystate_ramp_time/ss_ramp=0 "
     "steadystate_check_interval/ss_interval=1"},
    {FIO_REFUSED, "jobs wait for each other only at a stonewall", "wait_for exit_what=group"},
    {FIO_REFUSED, "logs hold means, timed by the job or by the Unix epoch",
     "log_window_value/log_max_value=avg|0 log_alternate_epoch_clock_id=0"},
    {FIO_REFUSED, "ioverdict neither records nor replays traces",
     "write_iolog read_iolog read_iolog_chunked=0 replay_no_stall=0 replay_redirect replay_scale=1 "
     "replay_align replay_time_scale=100 replay_skip merge_blktrace_file merge_blktrace_scalars "
     "merge_blktrace_iters"},
    {FIO_REFUSED, "ioverdict has no zones or data placement",
     "zonemode=none zonesize=0 zonecapacity=0 zonerange=0 zoneskip=0 read_beyond_wp=0 "
     "max_open_zones=0 job_max_open_zones=0 ignore_zone_limits=0 zone_reset_threshold "
     "zone_reset_frequency recover_zbd_write_error=0 fdp=0 dataplacement/data_placement=none "
     "plid_select/fdp_pli_select=roundrobin plids/fdp_pli dp_scheme"},
    {FIO_REFUSED, "it belongs to an engine or a profile that ioverdict lacks",
     "profile cpuload cpuchunks cpumode exit_on_io_done hostname port protocol/proto nodelay "
     "listen pingpong interface ttl window_size mss nfs_url donorname inplace skip_bad "
     "sg_write_mode stream_id write_mode verify_mode cmd_type md_per_io_size pi_act pi_chk apptag "
     "apptag_mask deac stat_type https http_host http_user http_pass http_s3_key http_s3_keyid "
     "http_s3_security_token http_swift_auth_token http_s3_region http_s3_sse_customer_key "
     "http_s3_sse_customer_algorithm http_s3_storage_class http_mode http_verbose "
     "http_object_mode bindname verb uri clustername clientname pool rbdname rbd_encryption_format "
     "rbd_encryption_passphrase busy_poll touch_objects conf volume brick single-instance cont "
     "chunk_size object_class namenode hdfsdirectory gpu_dev_ids cuda_io xnvme_be xnvme_mem "
     "xnvme_async xnvme_sync xnvme_admin xnvme_dev_nsid xnvme_dev_subnqn xnvme_iovec "
     "libblkio_driver libblkio_path libblkio_pre_connect_props libblkio_pre_start_props "
     "libblkio_num_entries libblkio_queue_size libblkio_vectored libblkio_write_zeroes_on_trim "
     "libblkio_wait_mode libblkio_force_enable_completion_eventfd"},
};

/* Ends `text` at `mark`, and returns what follows; or NULL. */
static char *cut_at(char *text, char mark)
{
    char *rest = strchr(text, mark);

    if (rest)
        *rest++ = '\0';
    return rest;
}

static void add_others(GPtrArray *options, size_t group)
{
    g_auto(GStrv) entries = g_strsplit(others[group].names, " ", -1);

    for (char **entry = entries; *entry; entry++) {
        struct fio_option *option = g_new0(struct fio_option, 1);
        char *name = g_strdup(*entry);

        option->idle = cut_at(name, '=');
        option->alias = cut_at(name, '/');
        option->name = name;
        option->treatment = others[group].treatment;
        option->note = others[group].note;
        g_ptr_array_add(options, option);
    }
}

const GPtrArray *fio_options(void)
{
    static GPtrArray *options;

    if (options)
        return options;
    options = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(honoured); i++)
        g_ptr_array_add(options, (void *)&honoured[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        add_others(options, i);
    return options;
}

const struct fio_option *fio_option_find(const char *name, GError **error)
{
    FOR_EACH (const struct fio_option, option, fio_options())
        if (text_equal(name, option->name) || text_equal(name, option->alias))
            return option;
    /* The search for a near name is slow. */
    if (!error)
        return NULL;

    g_autoptr(GPtrArray) known = g_ptr_array_new();

    FOR_EACH (const struct fio_option, option, fio_options()) {
        g_ptr_array_add(known, (char *)option->name);
        if (option->alias)
            g_ptr_array_add(known, (char *)option->alias);
    }

    const char *nearest = text_nearest(name, known);

    error_set(error, STATUS_REFUSED, "unknown option '%.60s'%s%s%s", name,
              nearest ? "; did you mean '" : "", nearest ? nearest : "", nearest ? "'?" : "");
    return NULL;
}

bool fio_option_is_switch(const struct fio_option *option)
{
    return option->read == fio_read_switch || text_equal(option->name, "userspace_reap") ||
           text_equal(option->name, "bs_unaligned");
}

bool fio_option_is_idle(const struct fio_option *option, const char *value)
{
    g_auto(GStrv) idle = g_strsplit(option->idle ? option->idle : "", "|", -1);

    return g_strv_contains((const char *const *)idle, value);
}
