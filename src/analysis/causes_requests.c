/* The same load reaches the device in another shape. */
#include "analysis/gap.h"
#include "base/text.h"

static bool is_near(double a, double b)
{
    return a < CLEARLY_MORE * b && b < CLEARLY_MORE * a;
}

/* If the extra time is spent above the device, only a cap on what was multiplied ties the two. */
static bool costs_the_time(const struct gap *gap, double slow_amount, double fast_amount)
{
    return !(gap_share_elsewhere(gap) > 0.6) ||
           is_near(per_second(&gap->slow, slow_amount), per_second(&gap->fast, fast_amount));
}

/* The most that the device can be given at once: by the load, the kernel or the drive. */
static double depth_limit(const struct side *side)
{
    const json_t *facts = side->setup->facts;
    double limit =
        fmin(facts_number(facts, "queue.depth"), facts_number(facts, "queue.nr_requests"));
    double jobs = facts_number(side->phase->params, "jobs");
    bool is_libaio = phase_param_is(side->phase, "engine", "libaio");

    if (json_is_false(json_object_get(facts, "ata.ncq")))
        return 1;
    if (is_libaio && !phase_param_is(side->phase, "cache", "direct"))
        return fmin(limit, jobs);

    /* A queue that a slow CPU leaves half empty is an effect of the gap, and no limit. */
    double asked = is_libaio || phase_param_is(side->phase, "engine", "io_uring")
                       ? jobs * facts_number(side->phase->params, "depth")
                       : NAN;

    return fmin(limit, fmax(asked, ceil(side_concurrency(side))));
}

static bool queue_depth(const struct gap *gap, struct finding *finding)
{
    double slow = phase_value(gap->slow.phase, METRIC_DEPTH_REACHED);
    double fast = phase_value(gap->fast.phase, METRIC_DEPTH_REACHED);
    double limit = depth_limit(&gap->slow);

    if (!(fast > CLEARLY_MORE * slow && depth_limit(&gap->fast) > CLEARLY_MORE * limit &&
          slow > 0.3 * limit && slow < limit + 1) ||
        gap_is_general(gap))
        return false;
    finding->share = gap_share_of_factor(gap, fast / slow);
    finding_set_text(finding, "%s's device holds %.1f requests at a time, against %.1f.",
                     gap->slow.setup->name, slow, fast);
    if (facts_number(gap->slow.setup->facts, "queue.depth") <= limit)
        suspect_setting(gap, finding, "queue-depth");
    if (facts_number(gap->slow.setup->facts, "queue.nr_requests") <= limit)
        suspect_setting(gap, finding, "nr-requests");
    add_fact_if_differs(gap, finding, "ata.ncq");
    if (finding->evidence->len == 0)
        finding_add_evidence(finding, "it can be given at most %.0f, against %.0f", limit,
                             depth_limit(&gap->fast));
    if (!finding->setting)
        suggest_comparison(gap, finding, false, "-w randread --vary depth=1,4,32");
    return true;
}

static double bytes_per_read(const struct side *side)
{
    return side->of[COUNTER_DEVICE_BYTES_READ] / side->of[COUNTER_DEVICE_READS];
}

static bool read_ahead(const struct gap *gap, struct finding *finding)
{
    const struct side *slow = &gap->slow;
    const struct side *fast = &gap->fast;
    double window = KIB * facts_number(slow->setup->facts, "queue.read_ahead_kb");
    double smaller = bytes_per_read(fast) / bytes_per_read(slow);
    double wasted =
        per_op(slow, COUNTER_DEVICE_BYTES_READ) / per_op(fast, COUNTER_DEVICE_BYTES_READ);
    bool is_narrower = window < KIB * facts_number(fast->setup->facts, "queue.read_ahead_kb");
    /* Requests of the largest size allowed were cut by that limit, not by the window. */
    bool is_cut = fact_differs(gap, "queue.max_sectors_kb") &&
                  window > KIB * facts_number(slow->setup->facts, "queue.max_sectors_kb");

    if (phase_param_is(slow->phase, "cache", "direct") ||
        !(slow->of[COUNTER_DEVICE_BYTES_READ] > slow->of[COUNTER_DEVICE_BYTES_WRITTEN]) ||
        !suspect_setting(gap, finding, "read-ahead-kb") || gap_is_general(gap))
        return false;
    if (!is_narrower) {
        finding->share = gap_share_of_factor(gap, wasted);
        finding_set_text(
            finding, "%s reads ahead what is never used: %.1f times the bytes for the same work.",
            slow->setup->name, wasted);
        return wasted > CLEARLY_MORE;
    }
    finding->share = gap_share_of_factor(gap, smaller);
    finding_set_text(finding,
                     "%s reads ahead less: its device is asked for %s at a time, against %s.",
                     slow->setup->name, format_value(bytes_per_read(slow), UNIT_BYTES).text,
                     format_value(bytes_per_read(fast), UNIT_BYTES).text);
    return smaller > CLEARLY_MORE && !is_cut &&
           costs_the_time(gap, slow->of[COUNTER_DEVICE_READS], fast->of[COUNTER_DEVICE_READS]);
}

/* No request costs more for being one than a whole small read does. NAN if none was timed. */
static double most_cost_of_a_request(const struct side *side)
{
    const struct phase *small = small_reads_of(side);
    const struct phase *fit = setup_find_phase(side->setup, "overhead");

    return fmin(small ? phase_value(small, METRIC_LATENCY_MEAN_NS) : NAN,
                fit ? phase_value(fit, METRIC_LATENCY_MEAN_NS) : NAN);
}

static bool request_split(const struct gap *gap, struct finding *finding)
{
    const struct side *slow = &gap->slow;
    const struct side *fast = &gap->fast;
    double slow_count = device_requests(slow) / slow->work;
    double fast_count = device_requests(fast) / fast->work;

    if (!(slow_count > CLEARLY_MORE * fast_count) ||
        !is_near(device_bytes(slow) / slow->work, device_bytes(fast) / fast->work) ||
        !(device_requests(slow) > CLEARLY_MORE * or_zero(slow->of[COUNTER_OPS])) ||
        !costs_the_time(gap, device_requests(slow), device_requests(fast)) || gap_is_general(gap))
        return false;
    finding->share =
        fmin(gap_share_of_factor(gap, slow_count / fast_count),
             gap_share_of_time(gap, (slow_count - fast_count) * most_cost_of_a_request(slow)));
    finding_set_text(finding, "%s's device gets %.3g times as many requests for the same data.",
                     slow->setup->name, slow_count / fast_count);
    finding_add_evidence(finding, "%s in each request, against %s",
                         format_value(device_bytes(slow) / device_requests(slow), UNIT_BYTES).text,
                         format_value(device_bytes(fast) / device_requests(fast), UNIT_BYTES).text);
    suggest_comparison(gap, finding, false, "-w read --vary bs=4k,64k,1m");
    if (facts_number(slow->setup->facts, "queue.max_sectors_kb") <
        facts_number(fast->setup->facts, "queue.max_sectors_kb"))
        suspect_setting(gap, finding, "max-sectors-kb");
    add_fact_if_differs(gap, finding, "queue.max_segments");
    return true;
}

static double extra_per_op(const struct gap *gap, enum counter counter)
{
    return or_zero(per_op(&gap->slow, counter)) / side_concurrency(&gap->slow) -
           or_zero(per_op(&gap->fast, counter)) / side_concurrency(&gap->fast);
}

static void add_flushes(const struct gap *gap, struct finding *finding)
{
    finding_add_evidence(finding, "%.2g flushes for each %s, taking %s, against %.2g taking %s",
                         per_op(&gap->slow, COUNTER_DEVICE_FLUSHES), gap->unit,
                         format_ns(per_op(&gap->slow, COUNTER_DEVICE_FLUSH_NS)).text,
                         per_op(&gap->fast, COUNTER_DEVICE_FLUSHES),
                         format_ns(per_op(&gap->fast, COUNTER_DEVICE_FLUSH_NS)).text);
}

static bool write_cache(const struct gap *gap, struct finding *finding)
{
    const json_t *facts = gap->slow.setup->facts;
    bool is_on = json_object_get(facts, "device.write_cache")
                     ? facts_flag(facts, "device.write_cache")
                     : text_equal(facts_text(facts, "queue.write_cache"), "write back");

    suggest_comparison(gap, finding, false, "-w randread,randwrite,fsync");
    if (!side_writes(&gap->slow) ||
        !(suspect_setting(gap, finding, "write-cache") ||
          add_fact_if_differs(gap, finding, "queue.write_cache")) ||
        gap_is_general(gap))
        return false;
    if (is_on) {
        finding->share = gap_share_of_time(gap, extra_per_op(gap, COUNTER_DEVICE_FLUSH_NS));
        finding_set_text(finding,
                         "%s has a write cache that must be flushed, while %s is sent no flushes.",
                         gap->slow.setup->name, gap->fast.setup->name);
        add_flushes(gap, finding);
        return true;
    }

    double slow_ns = gap->slow.of[COUNTER_DEVICE_WRITE_NS] / gap->slow.of[COUNTER_DEVICE_WRITES];
    double fast_ns = gap->fast.of[COUNTER_DEVICE_WRITE_NS] / gap->fast.of[COUNTER_DEVICE_WRITES];

    finding->share = gap_share_of_time(gap, extra_per_op(gap, COUNTER_DEVICE_WRITE_NS));
    finding_set_text(finding, "%s's write cache is off, so each write waits for the medium.",
                     gap->slow.setup->name);
    finding_add_evidence(finding, "a write takes the device %s, against %s",
                         format_ns(slow_ns).text, format_ns(fast_ns).text);
    /* Where nothing but the kernel's belief differs, the device behaves as before. */
    return fact_differs(gap, "device.write_cache") && slow_ns > CLEARLY_MORE * fast_ns;
}

static double syncs_per_op(const struct side *side)
{
    const struct histogram *syncs = side->phase->latencies.of[OP_SYNC];

    return syncs ? (double)histogram_count(syncs) / side->of[COUNTER_OPS] : 0;
}

/* All that a sync costs is in its own time: the journal's writes as well as the flush. */
static bool job_syncs_more_often(const struct gap *gap, struct finding *finding)
{
    double slow = syncs_per_op(&gap->slow);
    double fast = syncs_per_op(&gap->fast);

    if (!text_equal(gap->slow.phase->workload, "fio") || !(slow > CLEARLY_MORE * fast))
        return false;
    finding->share = gap_share_of_time(gap, extra_per_op(gap, COUNTER_LATENCY_NS));
    finding_set_text(finding, "%s syncs its files more often.", gap->slow.setup->name);
    finding_add_evidence(finding, "%.2g syncs for each operation, against %.2g", slow, fast);
    add_flushes(gap, finding);
    return true;
}

static bool flush_cost(const struct gap *gap, struct finding *finding)
{
    if (job_syncs_more_often(gap, finding))
        return true;

    bool more = per_op(&gap->slow, COUNTER_DEVICE_FLUSHES) >
                CLEARLY_MORE * per_op(&gap->fast, COUNTER_DEVICE_FLUSHES);

    if (!side_writes(&gap->slow) || gap_is_general(gap))
        return false;
    finding->share = gap_share_of_time(gap, extra_per_op(gap, COUNTER_DEVICE_FLUSH_NS));
    finding_set_text(finding,
                     more ? "%s flushes its device's cache more often."
                          : "%s's device takes longer to flush its cache.",
                     gap->slow.setup->name);
    add_flushes(gap, finding);
    if (more) {
        add_fact_if_differs(gap, finding, "fs.type");
        add_fact_if_differs(gap, finding, "fs.options");
    }
    suggest_comparison(gap, finding, false, "-w randwrite,fsync");
    return true;
}

static bool write_amplification(const struct gap *gap, struct finding *finding)
{
    double slow = per_op(&gap->slow, COUNTER_DEVICE_BYTES_WRITTEN);
    double fast = per_op(&gap->fast, COUNTER_DEVICE_BYTES_WRITTEN);

    if (!side_writes(&gap->slow) || !(fast > 0 && slow > CLEARLY_MORE * fast) ||
        gap_is_general(gap) ||
        !costs_the_time(gap, gap->slow.of[COUNTER_DEVICE_BYTES_WRITTEN],
                        gap->fast.of[COUNTER_DEVICE_BYTES_WRITTEN]))
        return false;
    /* What flushes took is not this rule's to claim. */
    finding->share =
        fmin(gap_share_of_factor(gap, slow / fast),
             1 - fmax(0, gap_share_of_time(gap, extra_per_op(gap, COUNTER_DEVICE_FLUSH_NS))));
    finding_set_text(finding, "%s's device is sent %.1f times as many bytes for the same writes.",
                     gap->slow.setup->name, slow / fast);
    finding_add_evidence(finding, "%s for each %s, against %s", format_value(slow, UNIT_BYTES).text,
                         gap->unit, format_value(fast, UNIT_BYTES).text);
    add_fact_if_differs(gap, finding, "fs.type");
    add_fact_if_differs(gap, finding, "fs.options");
    suggest_comparison(gap, finding, false, "-w read,write,randwrite,fsync");
    return true;
}

const struct cause cause_queue_depth = {"queue-depth", queue_depth};
const struct cause cause_read_ahead = {"read-ahead", read_ahead};
const struct cause cause_request_split = {"request-split", request_split};
const struct cause cause_write_cache = {"write-cache", write_cache};
const struct cause cause_flush_cost = {"flush-cost", flush_cost};
const struct cause cause_write_amplification = {"write-amplification", write_amplification};
