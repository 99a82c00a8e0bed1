#include "workload/stream.h"

#include "base/random.h"
#include "os/signals.h"
#include "probe/peers.h"
#include "workload/lead_in.h"

#include <unistd.h>

/* How much a buffered writer dirties before its first flush; later ones follow the device's pace.
 */
#define FIRST_FLUSH_OPS 16
#define FLUSH_GROWTH 4
/* Enough for requests to merge, and too little for a seek between the reads and the writes. */
#define LANE_BYTES MIB
#define CACHED_LANES 4
#define GOLDEN_FRACTION 0.6180339887

struct stream {
    const struct site *site;
    struct course course;
    struct job **jobs;
    struct window window;
    atomic_bool over;
    atomic_uint writers; /* that have yet to begin their flush */
    uint64_t written_ns; /* when the last one did */
    uint64_t opening_ns; /* that the meter last took to start */
    double flush_ops;
    bool led_in; /* the next window carries on from a lead-in, with what that read ahead */
    bool unsettled;
};

static bool writes(const struct course *course)
{
    return course->shape.kind != OP_READ || course->shape.mixed;
}

static bool is_serial(const struct course *course)
{
    return course->load.jobs == 1 && (course->load.depth == 1 || !course->engine->queues);
}

static bool times_a_flush(const struct course *course)
{
    return course->dataset && course->load.cache == CACHE_BUFFERED && writes(course) &&
           course->shape.kind != OP_SYNC;
}

static bool reads_ahead(const struct course *course)
{
    return course->dataset && course->load.cache == CACHE_BUFFERED && !writes(course) &&
           !course->shape.random && !course->steering.place && course->load.ops_per_s == 0;
}

static bool is_mid_pass(const struct job *job)
{
    return pattern_left_in_pass(&job->pattern) < job->pattern.count;
}

static uint64_t lane_blocks_of(const struct course *course)
{
    const struct load *load = &course->load;
    uint64_t blocks = MAX(LANE_BYTES / load->block_bytes, 1);

    if (!course->shape.mixed || course->shape.random)
        return 0;
    if (load->cache == CACHE_DIRECT)
        return blocks;
    /* A cached write of part of a page must read it first, so it does best among the reads. */
    if (load->block_bytes % (4 * KIB))
        return 0;
    /* Read-ahead runs on into the blocks that are to be written, so lanes had better be few. */
    return MAX(blocks, course->blocks_per_file * course->file_count / load->jobs / CACHED_LANES);
}

/*
 * Jobs that shared an open file would upset each other's read-ahead and contend for its counter.
 * Where descriptors run short, later jobs do share.
 */
static void give_files(const struct course *course, struct job *job)
{
    for (unsigned i = 0; course->dataset && i < course->file_count; i++) {
        int fd = job->index ? file_open_again(course->dataset->files[i].fd) : -1;

        job->files[i] = course->dataset->files[i];
        if (fd < 0)
            continue;
        file_advise(fd, course->shape.random);
        if (fd < sysconf(_SC_OPEN_MAX) / 2 &&
            file_set_direct(fd, course->load.cache == CACHE_DIRECT))
            job->files[i].fd = fd;
        else
            close(fd);
    }
}

static bool has_own_file(const struct course *course, const struct job *job, unsigned file)
{
    return course->dataset && job->files[file].fd != course->dataset->files[file].fd;
}

/* Each job has a part of the blocks to itself, so that no two ever write to one at once. */
static void add_jobs(struct stream *stream)
{
    const struct course *course = &stream->course;
    uint64_t *random = &stream->site->workshop->random;
    uint64_t blocks = course->blocks_per_file * course->file_count;
    unsigned count = course->load.jobs;
    uint64_t start = course->dataset ? course->dataset->start_bytes / course->load.block_bytes : 0;
    double head_start = 0;

    /* Two set-ups that read one file in step would find each other's blocks in the disk's cache. */
    if (course->dataset && !course->shape.random && !writes(course) && !course->steering.place)
        head_start = fmod(course->dataset->sequential_readers++ * GOLDEN_FRACTION, 1);
    stream->jobs = g_new(struct job *, count);
    for (unsigned i = 0; i < count; i++) {
        uint64_t first = start + blocks / count * i + MIN(i, blocks % count);
        struct job *job = stream->jobs[i] = g_new0(struct job, 1);

        job->index = i;
        job->random = random_next(random);
        give_files(course, job);
        pattern_init(&job->pattern, first, blocks / count + (i < blocks % count),
                     course->shape.random, random_next(random));
        pattern_skip(&job->pattern, head_start);
    }
}

struct stream *stream_new(const struct site *site, const struct load *load, struct shape shape,
                          uint64_t size_bytes, const struct steering *steering, GError **error)
{
    const struct engine_type *engine = engine_find(load->engine, error);

    if (!engine || (engine->maps && !dataset_map(site->dataset, error)))
        return NULL;
    if (site->dataset && !engine_attach(engine, site->dataset->files, site->target->name, error))
        return NULL;

    struct stream *stream = g_new0(struct stream, 1);
    struct course *course = &stream->course;

    stream->site = site;
    stream->flush_ops = FIRST_FLUSH_OPS;
    course->shape = shape;
    course->load = *load;
    course->engine = engine;
    course->dataset = site->dataset;
    course->file_count = site->dataset ? site->dataset->file_count : 1;
    course->blocks_per_file = size_bytes / course->file_count / load->block_bytes;
    course->file_bytes = course->blocks_per_file * load->block_bytes;
    course->lane_blocks = lane_blocks_of(course);
    course->clock = site->workshop->clock;
    /* Under a fixed rate ranks take turns, as jobs do: each one's time starts a little below 0. */
    if (peers && load->ops_per_s > 0)
        course->measured_ns -= (uint64_t)(1e9 / load->ops_per_s * peers->rank / peers->count);
    if (steering)
        course->steering = *steering;
    add_jobs(stream);
    return stream;
}

void stream_free(struct stream *stream)
{
    workshop_clear_desks(stream->site->workshop);
    for (unsigned i = 0; i < stream->course.load.jobs; i++) {
        for (unsigned file = 0; file < stream->course.file_count; file++)
            if (has_own_file(&stream->course, stream->jobs[i], file))
                close(stream->jobs[i]->files[file].fd);
        latencies_clear(&stream->jobs[i]->tally.latencies);
        g_free(stream->jobs[i]);
    }
    g_free(stream->jobs);
    g_free(stream);
}

const struct course *stream_course(const struct stream *stream)
{
    return &stream->course;
}

/*
 * Jobs end together, but buffered writers and readers in sequence each do their share, as separate
 * programs would. Cut short by the quickest, they would have far less in the cache for each flush,
 * or waste what they have read ahead.
 */
static bool run_job(void *context, unsigned worker, GError **error)
{
    struct stream *stream = context;
    const struct course *course = &stream->course;
    struct job *job = stream->jobs[worker];

    /* Its next pass would come from the cache. */
    if (stream->led_in && !is_mid_pass(job))
        return true;

    bool fine =
        loop_run(course, job, stream->site->workshop->desks->pdata[worker], &stream->window, error);

    if (!fine || !(times_a_flush(course) || reads_ahead(course)))
        atomic_store(&stream->over, true);
    if (!fine || !times_a_flush(course))
        return fine;
    if (atomic_fetch_sub(&stream->writers, 1) == 1)
        stream->written_ns = clock_now_ns();
    return dataset_flush(course->dataset, error);
}

static bool equip(void *context, unsigned worker, struct desk *desk, GError **error)
{
    const struct stream *stream = context;
    const struct course *course = &stream->course;
    const struct engine_extras *driver = &stream->site->workshop->driver;
    struct desk_shape shape = {course->engine, course->engine->queues ? course->load.depth : 1,
                               course->load.block_bytes, course->load.cache == CACHE_DIRECT,
                               driver->own ? driver : NULL};

    return desk_equip(desk, shape, stream->jobs[worker]->files, course->file_count, error);
}

static bool get_ready(struct stream *stream, GError **error)
{
    const struct course *course = &stream->course;
    const struct load *load = &course->load;

    if (course->dataset && writes(course)) {
        course->dataset->latest_write_bytes = load->block_bytes;
        course->dataset->changed = stream->unsettled = true;
    }
    for (unsigned i = 0; i < load->jobs; i++)
        loop_prepare(course, stream->jobs[i]);
    return workshop_equip(stream->site->workshop, load->jobs, equip, stream, error) &&
           (!course->dataset || dataset_set_cache(course->dataset, load->cache, course->file_bytes,
                                                  course->shape.random, error));
}

static bool run_jobs(struct stream *stream, uint64_t ns, double most_ops, GError **error)
{
    const struct course *course = &stream->course;
    const struct dataset *dataset = course->dataset;
    struct window *window = &stream->window;
    unsigned jobs = course->load.jobs;

    window->most_ops = (uint64_t)CLAMP(ceil(most_ops / jobs), 1, 0x1p62);
    /* A second visit would find the block in the cache, or race the check of the first. */
    window->one_pass = dataset && (course->load.cache == CACHE_BUFFERED ||
                                   (dataset->ledgers[0] && writes(course)));
    window->over = &stream->over;
    stream->over = false;
    stream->writers = jobs;
    window->start_ns = fast_clock_ns(&course->clock);
    window->deadline_ns = window->start_ns + ns;

    bool fine = crew_run(stream->site->workshop->crew, jobs, run_job, stream, error);

    stream->led_in = false;
    return fine;
}

static bool lead_in(struct stream *stream, double slice_ns, GError **error)
{
    double ns_left = reads_ahead(&stream->course) ? lead_in_ns(slice_ns, stream->opening_ns) : 0;

    while (ns_left > 0 && !stream->led_in && !stop_requested()) {
        uint64_t start_ns = clock_now_ns();

        if (!get_ready(stream, error) || !run_jobs(stream, (uint64_t)ns_left, INFINITY, error))
            return false;
        ns_left -= (double)(clock_now_ns() - start_ns);
        for (unsigned i = 0; i < stream->course.load.jobs; i++) {
            tally_clear(&stream->jobs[i]->tally);
            loop_prepare(&stream->course, stream->jobs[i]);
            stream->led_in |= is_mid_pass(stream->jobs[i]);
        }
    }
    return true;
}

/* One stretch between two readings of the meter. */
static bool run_window(struct stream *stream, uint64_t ns, double most_ops, struct reading *reading,
                       GError **error)
{
    const struct course *course = &stream->course;
    const struct dataset *dataset = course->dataset;
    struct workshop *workshop = stream->site->workshop;
    unsigned jobs = course->load.jobs;

    if (!stream->led_in && !get_ready(stream, error))
        return false;

    uint64_t ready_ns = clock_now_ns();

    meter_start(workshop->meter,
                dataset ? engine_stack(course->engine, dataset->files, dataset->target->stack)
                        : NULL,
                !is_serial(course) && course->load.cache != CACHE_WARM);
    stream->opening_ns = clock_now_ns() - ready_ns;

    bool fine = run_jobs(stream, ns, most_ops, error);

    if (fine && times_a_flush(course))
        counters_add(&reading->counters, COUNTER_FLUSH_NS,
                     (double)(clock_now_ns() - stream->written_ns));
    meter_stop(workshop->meter, &reading->counters);
    for (unsigned i = 0; fine && i < jobs; i++) {
        tally_collect(&stream->jobs[i]->tally, reading);
        if (dataset && !dataset_is_scratch(dataset))
            desk_sample_zeros(workshop->desks->pdata[i], &reading->counters);
    }
    return fine;
}

/* With one request at a time there is no queue to sample: it is the share of time spent in one. */
static void add_serial_depth(const struct course *course, struct counters *counters)
{
    if (!is_serial(course) || course->load.ops_per_s > 0)
        return;
    counters->of[COUNTER_DEPTH_SAMPLES] = counters->of[COUNTER_SECONDS];
    counters->of[COUNTER_DEPTH_SUM] = counters->of[COUNTER_LATENCY_NS] / 1e9;
}

bool stream_run(struct stream *stream, struct slice_limit limit, struct reading *reading,
                GError **error)
{
    struct course *course = &stream->course;
    const double *of = reading->counters.of;
    double ns_left = (double)limit.ns;
    double ops_left =
        writes(course) ? (double)limit.bytes_written / (double)course->load.block_bytes : INFINITY;
    /* A slice that stopped at the end of a pass would keep its lead-in's data for nothing. */
    double least_ns = ns_left / (reads_ahead(course) ? 100 : 4);

    if (!lead_in(stream, ns_left, error))
        return false;
    do {
        double seconds_before = or_zero(of[COUNTER_SECONDS]);
        double flush_before = or_zero(of[COUNTER_FLUSH_NS]);
        double ops_before = or_zero(of[COUNTER_OPS]);
        double most_ops = times_a_flush(course) ? fmin(ops_left, stream->flush_ops) : ops_left;

        if (!run_window(stream, (uint64_t)ns_left, most_ops, reading, error))
            return false;

        double ns = (of[COUNTER_SECONDS] - seconds_before) * 1e9;
        double ops = of[COUNTER_OPS] - ops_before;

        /* Dirty no more than the device can take within a slice. */
        stream->flush_ops = fmin(ops * (double)limit.ns / ns, stream->flush_ops * FLUSH_GROWTH) + 1;
        /* No request falls due while we flush: that wait is of our own making. */
        course->measured_ns += (uint64_t)(ns - (or_zero(of[COUNTER_FLUSH_NS]) - flush_before));
        ns_left -= ns;
        ops_left -= ops;
    } while (ns_left > least_ns && ops_left >= 1 && !stop_requested());
    add_serial_depth(course, &reading->counters);
    return true;
}

bool stream_settle(struct stream *stream, struct counters *counters, GError **error)
{
    uint64_t start_ns = clock_now_ns();

    if (!stream->unsettled)
        return true;
    stream->unsettled = false;
    if (!dataset_settle(stream->course.dataset, error))
        return false;
    counters_add(counters, COUNTER_SETTLE_NS, (double)(clock_now_ns() - start_ns));
    return true;
}
