#include "analysis/rule.h"
#include "base/text.h"
#include "model/profile.h"

#include <string.h>

/* Counters lag a little, and read-ahead is cut off at a slice's end. */
#define ARRIVED_SHARE 0.8
#define USED_SHARE 0.85
#define ZERO_SHARE 0.5
/* A fast device ends requests as quickly as one CPU sends them, and holds about half. */
#define DEPTH_SHARE 0.3
#define QUEUE_TURNS 2
#define FEWEST_DEPTH_SAMPLES 8
#define BUSY_SHARE 0.9
/* No platter turns, and no flash page is programmed, in less. */
#define QUICKEST_PLATTER_NS 1e6

static bool sends_nothing(const struct subject *subject)
{
    return phase_param_is(subject->phase, "engine", "null");
}

/* The facts are the target's, and a PostMark config may name disks besides that. */
static bool stays_in_memory(const struct subject *subject)
{
    return facts_flag(subject->setup->facts, "fs.in_memory") &&
           !is_known(subject->phase->totals.of[COUNTER_DEVICE_BYTES_WRITTEN]);
}

static double zero_share(const struct phase *phase)
{
    return phase->totals.of[COUNTER_BLOCKS_ZERO] / phase->totals.of[COUNTER_BLOCKS_SAMPLED];
}

/* Another program's reads could hide ours in the device's count, but not in our own. */
static double bytes_fetched(const struct phase *phase)
{
    const double *total = phase->totals.of;
    double device = total[COUNTER_DEVICE_BYTES_READ];

    return is_known(device) ? fmin(device, total[COUNTER_PROCESS_BYTES_READ]) : NAN;
}

static bool unwritten(const struct subject *subject, struct finding *finding)
{
    const double *total = subject->phase->totals.of;

    if (!(zero_share(subject->phase) >= ZERO_SHARE))
        return false;
    finding_set_text(
        finding,
        "%.0f%% of the blocks sampled were all zeros. Space that was never "
        "written is often answered without touching the medium, so real data may read slower.",
        100 * zero_share(subject->phase));
    finding_add_evidence(finding, "%.0f of %.0f blocks were zeros", total[COUNTER_BLOCKS_ZERO],
                         total[COUNTER_BLOCKS_SAMPLED]);
    return true;
}

static bool cached(const struct subject *subject, struct finding *finding)
{
    const struct phase *phase = subject->phase;
    double asked = phase->totals.of[COUNTER_BYTES_READ];
    double fetched = bytes_fetched(phase);
    const char *fs = facts_text(subject->setup->facts, "fs.type");

    if (sends_nothing(subject) || !(phase->totals.of[COUNTER_BYTES] > 0))
        return false;
    if (stays_in_memory(subject))
        finding_set_text(finding, "%s keeps its files in memory; no disk was measured.",
                         fs ? fs : "This file system");
    else if (asked > 0 && phase_param_is(subject->phase, "cache", "warm"))
        finding_set_text(
            finding,
            "Reads came from the page cache, as --cache warm asks; this is not the disk's speed.");
    else if (asked > 0 && text_equal(fs, "zfs"))
        finding_set_text(finding, "ZFS has a cache of its own, which cannot be emptied for one "
                                  "file and which direct I/O may not get past. Reads may have come "
                                  "from memory, unless --size is well above its size.");
    else if (fetched < ARRIVED_SHARE * asked && !(zero_share(phase) >= ZERO_SHARE))
        finding_set_text(finding,
                         "%.0f%% of the bytes read came from the device; a cache, "
                         "a hole or compression supplied the rest.",
                         100 * fetched / asked);
    else
        return false;
    if (is_known(fetched))
        finding_add_evidence(finding, "%s read, %s of it from the device",
                             format_value(asked, UNIT_BYTES).text,
                             format_value(fetched, UNIT_BYTES).text);
    return true;
}

static bool read_ahead_unused(const struct subject *subject, struct finding *finding)
{
    const struct phase *phase = subject->phase;
    double used = phase->totals.of[COUNTER_BYTES_READ];
    double fetched = bytes_fetched(phase);

    if (!text_equal(phase->workload, "read") || !phase_param_is(phase, "cache", "buffered") ||
        facts_number(phase->params, "rate") > 0 || !(used < USED_SHARE * fetched))
        return false;
    finding_set_text(finding,
                     "Only %.0f%% of what the device read was used. The time was short for so much "
                     "read-ahead, and a longer --time will read higher.",
                     100 * used / fetched);
    finding_add_evidence(finding, "%s used, %s from the device",
                         format_value(used, UNIT_BYTES).text,
                         format_value(fetched, UNIT_BYTES).text);
    return true;
}

/* Returns why an fsync cannot have reached the medium, or NULL. */
static const char *why_fsync_is_hollow(const struct subject *subject)
{
    const json_t *facts = subject->setup->facts;
    const double *total = subject->phase->totals.of;
    bool has_cache = text_equal(facts_text(facts, "queue.write_cache"), "write back") ||
                     facts_flag(facts, "device.write_cache") ||
                     text_equal(facts_text(facts, "driver"), "loop");
    /* A virtual disk says that it rotates, whatever it is. */
    bool spins = facts_number(facts, "ata.rpm") > 1;

    if (!text_equal(subject->phase->workload, "fsync"))
        return NULL;
    if (has_cache && total[COUNTER_DEVICE_FLUSHES] * facts_number(subject->phase->params, "jobs") <
                         0.2 * total[COUNTER_OPS])
        return "the device has a write cache, and was hardly ever told to flush it";
    if (spins && phase_value(subject->phase, METRIC_LATENCY_P50_NS) < QUICKEST_PLATTER_NS)
        return "a platter takes longer than that to come round";
    return NULL;
}

static bool unflushed(const struct subject *subject, struct finding *finding)
{
    const double *total = subject->phase->totals.of;
    double written = total[COUNTER_BYTES_WRITTEN];
    double arrived = total[COUNTER_DEVICE_BYTES_WRITTEN];

    if (sends_nothing(subject) || !(written > 0) || stays_in_memory(subject))
        return false;
    if (phase_param_is(subject->phase, "cache", "warm") &&
        !text_equal(subject->phase->workload, "fsync"))
        finding_set_text(finding, "Writes stopped at the page cache, as --cache warm asks; this is "
                                  "not the disk's speed.");
    else if (arrived < ARRIVED_SHARE * written)
        finding_set_text(finding,
                         "%.0f%% of the bytes written reached the device while the clock ran.",
                         100 * arrived / written);
    else if (why_fsync_is_hollow(subject))
        finding_set_text(finding, "An fsync of %s cannot have reached the medium: %s.",
                         format_ns(phase_value(subject->phase, METRIC_LATENCY_P50_NS)).text,
                         why_fsync_is_hollow(subject));
    else
        return false;
    if (is_known(arrived))
        finding_add_evidence(finding, "%s written, %s at the device",
                             format_value(written, UNIT_BYTES).text,
                             format_value(arrived, UNIT_BYTES).text);
    return true;
}

static bool sends_one_at_a_time(const struct subject *subject)
{
    static const char *const engines[] = {"psync", "mmap", "ata-pio", "ata-multi", "ata-dma", NULL};
    const char *engine = facts_text(subject->phase->params, "engine");

    return engine && g_strv_contains(engines, engine);
}

static bool is_buffered_libaio(const struct subject *subject)
{
    return phase_param_is(subject->phase, "engine", "libaio") &&
           facts_text(subject->phase->params, "cache") &&
           !phase_param_is(subject->phase, "cache", "direct");
}

static const char *why_shallow(const struct subject *subject)
{
    const double *total = subject->phase->totals.of;

    if (sends_one_at_a_time(subject))
        return facts_number(subject->phase->params, "depth") > 1
                   ? " This engine sends one at a time; use io_uring, ata-ncq or --jobs."
                   : "";
    if (is_buffered_libaio(subject))
        return " libaio queues only direct I/O.";
    if (total[COUNTER_DEVICE_QUEUE_NS] / 1e9 / total[COUNTER_SECONDS] >
        2 * phase_value(subject->phase, METRIC_DEPTH_REACHED) + 1)
        return " The rest waited in the kernel's queue.";
    return "";
}

static bool depth_not_reached(const struct subject *subject, struct finding *finding)
{
    const struct phase *phase = subject->phase;
    double depth = facts_number(phase->params, "depth");
    double asked = depth * facts_number(phase->params, "jobs");
    double reached = phase_value(phase, METRIC_DEPTH_REACHED);
    bool has_no_queue = sends_one_at_a_time(subject) || is_buffered_libaio(subject);
    /* A cache, a fixed rate or a wait for a flush is meant to leave the device's queue short. */
    bool meant =
        text_equal(phase->workload, "fsync") || phase_param_is(subject->phase, "cache", "warm") ||
        is_known(facts_number(phase->params, "rate")) || facts_flag(phase->params, "paced");
    bool measured_short = !meant && asked > 2 && reached < DEPTH_SHARE * asked &&
                          phase->totals.of[COUNTER_DEPTH_SAMPLES] >= FEWEST_DEPTH_SAMPLES;

    if (facts_number(phase->params, "depth_asked") > 1 && !sends_nothing(subject)) {
        finding_set_text(finding,
                         "iodepth=%.0f had no effect, as these requests are sent one at a time. "
                         "Only reads and writes by io_uring or libaio are queued.",
                         facts_number(phase->params, "depth_asked"));
        return true;
    }
    if (!meant && !has_no_queue && depth > 1 &&
        phase->totals.of[COUNTER_OPS] < QUEUE_TURNS * asked * phase->slices->len) {
        finding_set_text(finding, "The time was too short for a queue this deep to fill and stay "
                                  "full, so latency is understated. Give a longer --time.");
        return true;
    }
    if (!measured_short && !(has_no_queue && depth > 1))
        return false;
    if (is_known(reached))
        finding_set_text(finding,
                         "The device held %.1f requests on average, not the %.0f asked for.%s",
                         reached, asked, why_shallow(subject));
    else
        finding_set_text(finding, "A depth of %.0f was asked for, but not reached.%s", depth,
                         why_shallow(subject));
    return true;
}

static bool cpu_bound(const struct subject *subject, struct finding *finding)
{
    const double *total = subject->phase->totals.of;
    double cpus = facts_number(subject->setup->facts, "cpu.count");
    double jobs = facts_number(subject->phase->params, "jobs");
    double usable = fmin(jobs, cpus);
    double own = total[COUNTER_PROCESS_CPU_NS] / 1e9 / total[COUNTER_SECONDS];
    double all = total[COUNTER_CPU_NS] / 1e9 / total[COUNTER_SECONDS];

    if (sends_nothing(subject) || !is_known(jobs) ||
        !(own >= BUSY_SHARE * usable || all >= BUSY_SHARE * cpus))
        return false;
    finding_set_text(finding, "The CPU set the pace, not the device.");
    if (is_known(cpus))
        finding_add_evidence(finding, "%.2f of %.0f CPUs were busy, with --jobs %.0f",
                             fmax(own, all), cpus, jobs);
    return true;
}

/* A drive that compresses does so unseen, so here the job's own word must do. */
static bool writes_compressible_data(const struct subject *subject, struct finding *finding)
{
    const char *buffers = facts_text(subject->phase->params, "buffers");

    if (!buffers || sends_nothing(subject) || stays_in_memory(subject) ||
        !(subject->phase->totals.of[COUNTER_BYTES_WRITTEN] > 0))
        return false;
    finding_set_text(
        finding, "%s, so storage that compresses or deduplicates may seem faster than it is.%s",
        text_equal(buffers, "reused")  ? "The job writes the same buffers again and again"
        : text_equal(buffers, "zeros") ? "The job writes zeros"
                                       : "Part of the job's data is zeros",
        text_equal(buffers, "reused") ? " refill_buffers writes new data." : "");
    return true;
}

/* Our own data never compresses; a job's, a command's or an existing file's may. */
static bool compressible(const struct subject *subject, struct finding *finding)
{
    const double *total = subject->phase->totals.of;
    const char *options = facts_text(subject->setup->facts, "fs.options");
    double written = total[COUNTER_PROCESS_BYTES_WRITTEN];
    double stored = total[COUNTER_DEVICE_BYTES_WRITTEN] + or_zero(total[COUNTER_SETTLE_BYTES]);
    bool wrote_less = facts_text(subject->phase->params, "command") && written > MIB &&
                      stored < ARRIVED_SHARE * written;
    bool read_less = !phase_param_is(subject->phase, "cache", "warm") &&
                     total[COUNTER_BLOCKS_SAMPLED] > 0 &&
                     total[COUNTER_DEVICE_BYTES_READ] < ARRIVED_SHARE * total[COUNTER_BYTES_READ];

    if (!options || !strstr(options, "compress") || !(wrote_less || read_less))
        return writes_compressible_data(subject, finding);
    finding_set_text(finding,
                     "The file system compresses, and the data took only %.0f%% of its size at the "
                     "device. Other data may be slower.",
                     100 * (wrote_less
                                ? stored / written
                                : total[COUNTER_DEVICE_BYTES_READ] / total[COUNTER_BYTES_READ]));
    return true;
}

static bool is_clearly_apart(double a, double b)
{
    return a > CLEARLY_MORE * b || b > CLEARLY_MORE * a;
}

/* A count that is steady for each second rises with a slower run, and says nothing of why it is
 * slower. */
static bool timer_interrupts(const struct subject *subject, struct finding *finding)
{
    const struct phase *phases[] = {subject->baseline_phase, subject->phase};
    double ratio =
        phase_value(phases[1], phases[0]->primary) / phase_value(phases[0], phases[0]->primary);
    const char *source;
    json_t *count;

    json_object_foreach (json_object_get(phase_profile(phases[0]), "interrupts"), source, count) {
        double before = json_number_value(count) / phases[0]->totals.of[COUNTER_SECONDS];
        double after =
            facts_number(json_object_get(phase_profile(phases[1]), "interrupts"), source) /
            phases[1]->totals.of[COUNTER_SECONDS];

        if (before > 50 && after > 50 && !is_clearly_apart(before, after) &&
            is_clearly_apart(ratio, after / before) &&
            g_regex_match_simple("timer|clock|rtc|hpet", source, G_REGEX_CASELESS, 0))
            finding_add_evidence(finding, "%s: %.0f a second, against %.0f", source, after, before);
    }
    finding_set_text(finding, "Timer interrupts differ for each operation only because they follow "
                              "the run's length. They are an effect of the gap, not its cause.");
    return is_clearly_apart(ratio, 1) && finding->evidence->len > 0;
}

static bool rate_not_reached(const struct subject *subject, struct finding *finding)
{
    const double *total = subject->phase->totals.of;
    double asked = facts_number(subject->phase->params, "rate");
    double seconds = total[COUNTER_SECONDS] - or_zero(total[COUNTER_FLUSH_NS]) / 1e9;

    finding_set_text(
        finding,
        "It kept up only %s of the %s asked for, so requests fell ever further behind, and the "
        "latency grows with the run's length.",
        format_value(total[COUNTER_OPS] / seconds, UNIT_OPS_PER_S).text,
        format_value(asked, UNIT_OPS_PER_S).text);
    return total[COUNTER_OPS] + 2 < 0.95 * asked * seconds;
}

const struct rule rule_rate_not_reached = {"rate-not-reached", FOR_EACH_PHASE, rate_not_reached};
const struct rule rule_compressible = {"compressible", FOR_EACH_PHASE, compressible};
const struct rule rule_timer_interrupts = {"timer-interrupts", FOR_EACH_PAIR, timer_interrupts};
const struct rule rule_unwritten = {"unwritten", FOR_EACH_PHASE, unwritten};
const struct rule rule_cached = {"cached", FOR_EACH_PHASE, cached};
const struct rule rule_read_ahead_unused = {"read-ahead-unused", FOR_EACH_PHASE, read_ahead_unused};
const struct rule rule_unflushed = {"unflushed", FOR_EACH_PHASE, unflushed};
const struct rule rule_depth_not_reached = {"depth-not-reached", FOR_EACH_PHASE, depth_not_reached};
const struct rule rule_cpu_bound = {"cpu-bound", FOR_EACH_PHASE, cpu_bound};
