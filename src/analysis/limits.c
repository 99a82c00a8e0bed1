#include "analysis/limits.h"

#include "base/list.h"
#include "base/text.h"

#define QUOTED_MESSAGES 3
#define NEIGHBOURS_SHARE 0.15
#define AT_THE_LIMIT 0.75
/* A token bucket lets some more through after each rest. */
#define PAST_THE_LIMIT 2.5
#define PLATEAU_SHARE 0.06
#define STEADY_SHARE 0.1
#define PACED_SHARE 0.55
#define FEWEST_IN_A_BURST 6
#define BURST_FACTOR 2.5
#define FILLS_THE_LINK 0.7
#define FIXED_SHARE 0.7
#define SMALL_REQUEST_BYTES (4 * KIB)

bool limit_errors(const struct side *side, struct finding *finding)
{
    double count = 0;
    const char *message;
    json_t *times;

    json_object_foreach (json_object_get(side->phase->details, "kernel_log"), message, times) {
        count += json_number_value(times);
        if (finding->evidence->len < QUOTED_MESSAGES)
            finding_add_evidence(finding, "%s", message);
    }
    finding_set_text(
        finding, "The kernel logged %.0f errors or resets of %s's device while it was measured.",
        count, side->setup->name);
    suggest(side, finding, "info", "");
    return count > 0;
}

/* The device's bytes beyond those that we asked for or dirtied. */
static double foreign_bytes(const struct side *side, enum counter at_device, enum counter ours)
{
    return fmax(0, side->of[at_device] - side->of[ours]);
}

double foreign_share(const struct side *side)
{
    double next_door = or_zero(side->of[COUNTER_OTHER_PARTITIONS_BYTES]);

    return (foreign_bytes(side, COUNTER_DEVICE_BYTES_READ, COUNTER_PROCESS_BYTES_READ) +
            foreign_bytes(side, COUNTER_DEVICE_BYTES_WRITTEN, COUNTER_PROCESS_BYTES_WRITTEN) +
            next_door) /
           (device_bytes(side) + next_door);
}

static double bytes_of(const json_t *program)
{
    return or_zero(facts_number(program, "bytes_read")) +
           or_zero(facts_number(program, "bytes_written"));
}

/* The busiest program, if they moved enough in all. One that was seen with the device open comes
 * first. */
static const char *busiest_neighbour(const struct side *side, double foreign, bool *was_seen)
{
    const char *busiest = NULL;
    double total = 0;
    double most = 0;
    const char *name;
    json_t *program;

    *was_seen = false;
    json_object_foreach (json_object_get(side->phase->details, "neighbours"), name, program) {
        bool seen =
            facts_number(program, "seen_using_it") > 0 && bytes_of(program) > 0.05 * foreign;

        total += bytes_of(program);
        if (seen > *was_seen || (seen == *was_seen && bytes_of(program) > most)) {
            busiest = name;
            most = bytes_of(program);
            *was_seen = seen;
        }
    }
    return total > 0.3 * foreign ? busiest : NULL;
}

/* While we write, a file system's own traffic looks like a neighbour's, so one must be seen at it.
 */
bool limit_neighbours(const struct side *side, struct finding *finding)
{
    double next_door = or_zero(side->of[COUNTER_OTHER_PARTITIONS_BYTES]);
    double foreign = foreign_share(side) * (device_bytes(side) + next_door);
    double written =
        foreign_bytes(side, COUNTER_DEVICE_BYTES_WRITTEN, COUNTER_PROCESS_BYTES_WRITTEN);
    bool was_seen;
    const char *busiest = busiest_neighbour(side, foreign, &was_seen);
    bool is_not_ours = next_door > foreign / 2 ||
                       (!side_writes(side) && (busiest || written > side->of[COUNTER_BYTES]));

    if (!(foreign_share(side) > NEIGHBOURS_SHARE) || !((busiest && was_seen) || is_not_ours))
        return false;
    finding_set_text(
        finding, "%s shared its device with another program%s%s. Measure again once that is idle.",
        side->setup->name, busiest ? ", " : "", busiest ? busiest : "");
    finding_add_evidence(finding, "%.0f%% of the device's bytes were not ours: %s",
                         100 * foreign_share(side),
                         format_value(per_second(side, foreign), UNIT_BYTES_PER_S).text);
    return true;
}

static bool at_cgroup_limit(const struct side *side, struct finding *finding, bool *by_bytes)
{
    static const struct {
        const char *fact;
        enum counter counter;
        bool by_bytes;
    } limits[] = {
        {"cgroup.read_iops", COUNTER_DEVICE_READS, false},
        {"cgroup.write_iops", COUNTER_DEVICE_WRITES, false},
        {"cgroup.read_bytes_per_s", COUNTER_DEVICE_BYTES_READ, true},
        {"cgroup.write_bytes_per_s", COUNTER_DEVICE_BYTES_WRITTEN, true},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        double limit = facts_number(side->setup->facts, limits[i].fact);
        double rate = per_second(side, side->of[limits[i].counter]);
        enum unit unit = limits[i].by_bytes ? UNIT_BYTES_PER_S : UNIT_OPS_PER_S;

        if (!(rate > AT_THE_LIMIT * limit && rate < PAST_THE_LIMIT * limit))
            continue;
        *by_bytes = limits[i].by_bytes;
        finding_set_text(finding, "A control group holds %s to %s.", side->setup->name,
                         format_value(limit, unit).text);
        finding_add_evidence(finding, "%s is %.0f, and the device did %s", limits[i].fact, limit,
                             format_value(rate, unit).text);
        suggest_run(side, finding, "# from outside that group");
        return true;
    }
    return false;
}

static const struct histogram *latencies_of(const struct phase *phase)
{
    return phase->latencies.of[OP_READ] ? phase->latencies.of[OP_READ]
                                        : phase->latencies.of[OP_WRITE];
}

static bool is_serial(const struct phase *phase)
{
    return phase->totals.of[COUNTER_LATENCY_NS] / 1e9 <= phase->totals.of[COUNTER_SECONDS];
}

/*
 * A throttle spaces requests evenly, so that one latency takes up most of the time. A disk's own
 * cache hits leave the rest spread out. Returns that latency, or NAN.
 */
static double paced_ns(const struct phase *phase)
{
    const struct histogram *latencies = latencies_of(phase);
    double pace = histogram_quantile(latencies, 0.85);
    double near_ns = 0;

    for (unsigned i = histogram_bucket((uint64_t)(0.8 * or_zero(pace)));
         i <= histogram_bucket((uint64_t)(1.15 * or_zero(pace))); i++)
        near_ns += (double)latencies->counts[i] * (double)histogram_bucket_start(i);
    return near_ns > PACED_SHARE * phase->totals.of[COUNTER_LATENCY_NS] ? pace : NAN;
}

/* The other kind of throttle lets a quota through at full speed, and then nothing. */
static bool stops_dead(const struct phase *phase)
{
    return histogram_time_weighted_mean(latencies_of(phase)) >
           20 * phase_value(phase, METRIC_LATENCY_MEAN_NS);
}

/* A device that is simply slow is never fast; one that is held back is, after a rest. */
static double burst_of(const struct phase *phase)
{
    double after_rest =
        phase->warmup.of[COUNTER_OPS] < FEWEST_IN_A_BURST
            ? 1
            : metric_of(METRIC_OPS_PER_S, &phase->warmup) / phase_value(phase, METRIC_OPS_PER_S);

    if (!latencies_of(phase) || !phase_param_is(phase, "cache", "direct") ||
        !is_known(facts_number(phase->params, "bs")) ||
        is_known(facts_number(phase->params, "rate")) || text_equal(phase->workload, "zones"))
        return NAN;
    if (!is_serial(phase))
        return after_rest;
    return fmax(after_rest,
                (stops_dead(phase) ? phase_value(phase, METRIC_LATENCY_MEAN_NS) : paced_ns(phase)) /
                    histogram_quantile(latencies_of(phase), 0.03));
}

/* Most slices, not all: the first may hold a burst, and the last be cut short. */
static bool is_steady(const struct phase *phase)
{
    const struct figure *figure = &phase->figures[METRIC_OPS_PER_S];
    double median = figure_median(figure);
    guint close = 0;

    for (guint i = 0; figure->samples && i < figure->samples->len; i++)
        close += fabs(g_array_index(figure->samples, double, i) / median - 1) < STEADY_SHARE;
    return close >= 2 && close >= 0.7 * figure->samples->len;
}

/* Another load, with the same direction, that ends at the same number of requests or bytes. */
static const struct phase *plateau_with(const struct side *side, bool *by_bytes)
{
    FOR_EACH (const struct phase, phase, side->setup->phases) {
        struct side other = side_of(side->setup, phase, COUNTER_OPS);
        double sizes = facts_number(phase->params, "bs") / facts_number(side->phase->params, "bs");
        bool sizes_differ = sizes >= 4 || sizes <= 0.25;

        if (phase == side->phase || !is_known(sizes) ||
            !phase_param_is(other.phase, "cache", "direct") ||
            side_writes(&other) != side_writes(side))
            continue;
        *by_bytes = sizes_differ && fabs(per_second(&other, device_bytes(&other)) /
                                             per_second(side, device_bytes(side)) -
                                         1) < PLATEAU_SHARE;
        if (*by_bytes ||
            ((sizes_differ || fabs(log(side_concurrency(&other) / side_concurrency(side))) > 1) &&
             fabs(per_second(&other, device_requests(&other)) /
                      per_second(side, device_requests(side)) -
                  1) < PLATEAU_SHARE))
            return phase;
    }
    return NULL;
}

bool find_cap(const struct side *side, struct finding *finding, bool *by_bytes)
{
    if (at_cgroup_limit(side, finding, by_bytes))
        return true;
    if (!is_known(burst_of(side->phase)) || !(device_requests(side) > 0))
        return false;

    const struct phase *twin = plateau_with(side, by_bytes);
    double burst = fmax(burst_of(side->phase), twin ? burst_of(twin) : NAN);
    double pace_ns = paced_ns(side->phase);
    bool is_spaced = is_serial(side->phase) && is_known(pace_ns);
    /* Bursts lift the mean above the cap, which the spacing gives. */
    double ops_per_s = is_spaced ? 1e9 / pace_ns : phase_value(side->phase, METRIC_OPS_PER_S);

    if (!(burst > BURST_FACTOR) ||
        !(is_spaced || twin ||
          (is_steady(side->phase) && (stops_dead(side->phase) || is_known(pace_ns)))))
        return false;
    if (!twin)
        *by_bytes = side->phase->primary == METRIC_BYTES_PER_S;
    finding_set_text(
        finding, "%s is held at a cap of about %s, as by a cloud volume's or a hypervisor's limit.",
        side->setup->name,
        *by_bytes
            ? format_value(ops_per_s * device_bytes(side) / side->of[COUNTER_OPS], UNIT_BYTES_PER_S)
                  .text
            : format_value(ops_per_s * device_requests(side) / side->of[COUNTER_OPS],
                           UNIT_OPS_PER_S)
                  .text);
    finding_add_evidence(finding, "after a rest it is %.1f times as fast, and then steady", burst);
    if (twin)
        finding_add_evidence(finding, "%s, another load, ends at the same figure", twin->name);
    suggest_run(side, finding, "--sustained");
    return true;
}

bool limit_cap(const struct side *side, struct finding *finding)
{
    bool by_bytes;

    return find_cap(side, finding, &by_bytes);
}

double link_bytes_per_s(const struct setup *setup, const char **name)
{
    const json_t *facts = setup->facts;
    double gts = facts_number(facts, "pcie.speed_gts");
    double mbps = facts_number(facts, "usb.speed_mbps");
    /* What the line codes leave: 8 bits in 10, or 128 in 130 from PCIe 3 on. */
    const struct {
        const char *name;
        double bytes_per_s;
    } links[] = {
        {"SATA", facts_number(facts, "ata.link_gbps") * 1e8},
        {"PCIe", gts * facts_number(facts, "pcie.lanes") * (gts > 5 ? 1e9 / 8.125 : 1e8)},
        {"USB", mbps * (mbps == 5000  ? 1e5
                        : mbps < 5000 ? 0.85e6 / 8
                                      : 1e6 / 8.25)},
    };
    double slowest = NAN;

    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        if (is_known(links[i].bytes_per_s) && !(links[i].bytes_per_s >= slowest)) {
            slowest = links[i].bytes_per_s;
            *name = links[i].name;
        }
    }
    return slowest;
}

bool limit_link(const struct side *side, struct finding *finding)
{
    const char *name = "";
    double ceiling = link_bytes_per_s(side->setup, &name);
    double rate = per_second(
        side, fmax(side->of[COUNTER_DEVICE_BYTES_READ], side->of[COUNTER_DEVICE_BYTES_WRITTEN]));

    finding_set_text(finding, "%s's %s link is full.", side->setup->name, name);
    finding_add_evidence(
        finding, "it moved %s of the %s that the link carries before its protocol's share",
        format_value(rate, UNIT_BYTES_PER_S).text, format_value(ceiling, UNIT_BYTES_PER_S).text);
    suggest(side, finding, "info", "");
    /* An emulated link may carry more than it claims, and then limits nothing. */
    return rate > FILLS_THE_LINK * ceiling && rate < 1.05 * ceiling;
}

bool limit_small_requests(const struct side *side, struct finding *finding)
{
    const json_t *params = side->phase->params;
    double bytes = facts_number(params, "bs");
    double each_ns = 1e9 / phase_value(side->phase, METRIC_OPS_PER_S);

    if (!phase_is_pasted(side->phase) || !(bytes <= SMALL_REQUEST_BYTES) || !is_known(each_ns) ||
        !phase_param_is(side->phase, "cache", "direct") ||
        phase_param_is(side->phase, "flush", "each") || facts_number(params, "depth") > 1 ||
        facts_number(params, "jobs") > 1 ||
        !(text_equal(side->phase->workload, "read") || text_equal(side->phase->workload, "write")))
        return false;
    finding_set_text(finding,
                     "%s sends one %s command every %s and waits for each, so the fixed cost of a "
                     "command sets the pace, not the disk's rate.",
                     side->setup->name, format_value(bytes, UNIT_BYTES).text,
                     format_ns(each_ns).text);
    finding_add_evidence(finding, "no cache gathers its requests into larger ones");
    suggest(side, finding, "run", "-w overhead");
    return true;
}

bool limit_fixed_cost(const struct side *side, struct finding *finding)
{
    const struct phase *fit = setup_find_phase(side->setup, "overhead");
    const struct phase *small = side->phase == fit ? small_reads_of(side) : NULL;

    if (side->phase != fit || json_object_get(fit->details, "stalled_share"))
        return false;

    double fixed_ns = phase_value(fit, METRIC_OVERHEAD_NS);
    double rate = phase_value(fit, METRIC_TRANSFER_BYTES_PER_S);
    double bytes = small ? facts_number(small->params, "bs") : 4 * KIB;
    double whole_ns =
        small ? phase_value(small, METRIC_LATENCY_MEAN_NS) : fixed_ns + or_zero(1e9 * bytes / rate);

    finding_set_text(finding,
                     "The fixed cost of a request is %.0f%% of a %s read's time, so larger "
                     "requests or a deeper queue would do more.",
                     100 * fmin(1, fixed_ns / whole_ns), format_value(bytes, UNIT_BYTES).text);
    if (is_known(rate))
        finding_add_evidence(finding, "only from %s on does the data take longer than the request",
                             format_value(fixed_ns * rate / 1e9, UNIT_BYTES).text);
    else
        finding_add_evidence(finding, "%s of %s", format_ns(fixed_ns).text,
                             format_ns(whole_ns).text);
    suggest(side, finding, "run", "-w randread --vary bs=4k,16k,64k,256k");
    return fixed_ns > FIXED_SHARE * whole_ns;
}
