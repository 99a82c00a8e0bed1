/* The same requests cost more. */
#include "analysis/gap.h"
#include "analysis/limits.h"
#include "ata/mode.h"
#include "base/list.h"
#include "base/text.h"

#define HARDLY_MORE 1.1
#define FILLS_THE_CABLE 0.6
#define BUSY_SHARE 0.8

static bool uses_pio(const struct side *side)
{
    if (phase_param_is(side->phase, "engine", "ata-dma") ||
        phase_param_is(side->phase, "engine", "ata-ncq"))
        return false;
    return phase_param_is(side->phase, "engine", "ata-pio") ||
           phase_param_is(side->phase, "engine", "ata-multi") ||
           ata_mode_is_pio(facts_text(side->setup->facts, "ata.mode"));
}

static bool transfer_mode(const struct gap *gap, struct finding *finding)
{
    const struct side *slow = &gap->slow;
    const struct side *fast = &gap->fast;
    const char *mode = facts_text(slow->setup->facts, "ata.mode");
    double ceiling = ata_mode_bytes_per_s(mode);
    double rate = per_second(slow, device_bytes(slow));
    bool is_lower = ata_mode_rank(mode) < ata_mode_rank(facts_text(fast->setup->facts, "ata.mode"));
    bool interrupts_more =
        per_op(slow, COUNTER_INTERRUPTS) > CLEARLY_MORE * per_op(fast, COUNTER_INTERRUPTS);

    suggest(slow, finding, "info", "");
    add_fact_if_differs(gap, finding, "ata.mode");
    if (uses_pio(slow) &&
        (!uses_pio(fast) ||
         (interrupts_more &&
          !phase_param_is(fast->phase, "engine", facts_text(slow->phase->params, "engine"))))) {
        /* The disk waits for the CPU after each sector, so the time lost is more than the CPU's. */
        finding->share = gap_share_of_factor(gap, slow->cpu_ns / fast->cpu_ns);
        finding_set_text(finding, "%s moves its data by PIO, in which the CPU copies every sector.",
                         slow->setup->name);
        finding_add_evidence(finding,
                             "for each %s, CPU %s against %s, and interrupts %s against %s",
                             gap->unit, format_ns(slow->cpu_ns).text, format_ns(fast->cpu_ns).text,
                             format_value(per_op(slow, COUNTER_INTERRUPTS), UNIT_COUNT).text,
                             format_value(per_op(fast, COUNTER_INTERRUPTS), UNIT_COUNT).text);
        if (finding->share > 0.5)
            return true;
    }
    if (!is_lower || !(rate > FILLS_THE_CABLE * ceiling && rate <= ceiling) ||
        text_equal(facts_text(slow->setup->facts, "ata.transport"), "SATA"))
        return false;
    finding->share = gap_share_of_factor(gap, per_second(fast, device_bytes(fast)) / rate);
    finding_set_text(finding, "%s runs in %s, which carries at most %s; it moved %s.",
                     slow->setup->name, mode, format_value(ceiling, UNIT_BYTES_PER_S).text,
                     format_value(rate, UNIT_BYTES_PER_S).text);
    return true;
}

/* Two sizes on one device: both lie on the line of a fixed cost plus a rate. */
static bool by_request_size(const struct gap *gap, struct finding *finding)
{
    double small = facts_number(gap->slow.phase->params, "bs");
    double large = facts_number(gap->fast.phase->params, "bs");
    double small_ns = gap->slow.pace_ns * small;
    double large_ns = gap->fast.pace_ns * large;
    double fixed_ns = small_ns - small * fmax(0, (large_ns - small_ns) / (large - small));

    if (!(small < large) || !text_equal(gap->slow.setup->target, gap->fast.setup->target) ||
        !text_equal(gap->slow.phase->workload, gap->fast.phase->workload) ||
        phase_is_pasted(gap->slow.phase) || phase_is_pasted(gap->fast.phase) ||
        fact_differs(gap, "queue.max_sectors_kb"))
        return false;
    finding->share = gap_share_of_time(gap, fixed_ns / small - fixed_ns / large);
    finding_set_text(
        finding,
        "Each request costs about %s whatever its size, and smaller requests pay that more often.",
        format_ns(fixed_ns).text);
    finding_add_evidence(finding, "%s takes %s and %s takes %s",
                         format_value(small, UNIT_BYTES).text, format_ns(small_ns).text,
                         format_value(large, UNIT_BYTES).text, format_ns(large_ns).text);
    suggest_comparison(gap, finding, false, "-w overhead");
    return true;
}

/* By the fit, or else by the same extra time in requests of quite another size. NAN if neither. */
static double extra_fixed_ns(const struct gap *gap, struct finding *finding)
{
    const struct phase *slow_fit = setup_find_phase(gap->slow.setup, "overhead");
    const struct phase *fast_fit = setup_find_phase(gap->fast.setup, "overhead");

    if (slow_fit && fast_fit) {
        finding_add_evidence(finding, "a fixed %s for each request, against %s",
                             format_ns(phase_value(slow_fit, METRIC_OVERHEAD_NS)).text,
                             format_ns(phase_value(fast_fit, METRIC_OVERHEAD_NS)).text);
        return phase_value(slow_fit, METRIC_OVERHEAD_NS) -
               phase_value(fast_fit, METRIC_OVERHEAD_NS);
    }
    FOR_EACH (const struct phase, slow, gap->slow.setup->phases) {
        const struct phase *fast = setup_find_phase(gap->fast.setup, slow->name);
        double sizes =
            facts_number(slow->params, "bs") / facts_number(gap->slow.phase->params, "bs");

        if (!fast || !(sizes >= 8 || sizes <= 0.125) ||
            facts_number(slow->params, "depth") * facts_number(slow->params, "jobs") != 1)
            continue;

        double extra_ns =
            phase_value(slow, METRIC_LATENCY_MEAN_NS) - phase_value(fast, METRIC_LATENCY_MEAN_NS);
        double here_ns = gap->slow.split.total - gap->fast.split.total;

        if (extra_ns < 2 * here_ns && here_ns < 2 * extra_ns) {
            finding_add_evidence(
                finding, "%s more for each request here, and %s more in %s, whose size is another",
                format_ns(here_ns).text, format_ns(extra_ns).text, slow->name);
            return fmin(extra_ns, here_ns);
        }
    }
    return NAN;
}

static bool command_overhead(const struct gap *gap, struct finding *finding)
{
    double sizes =
        facts_number(gap->fast.phase->params, "bs") / facts_number(gap->slow.phase->params, "bs");

    if ((phase_param_is(gap->fast.phase, "cache", "buffered") || sizes > 1) &&
        limit_small_requests(&gap->slow, finding)) {
        finding->share = phase_param_is(gap->fast.phase, "cache", "buffered")
                             ? 1
                             : gap_share_of_factor(gap, sizes);
        return true;
    }
    if (phases_differ_in_size(gap->slow.phase, gap->fast.phase))
        return by_request_size(gap, finding);

    double extra_ns = extra_fixed_ns(gap, finding);
    double requests = fmax(1, device_requests(&gap->slow) / gap->slow.work);

    finding->share = gap_share_of_time(gap, extra_ns * requests);
    finding_set_text(finding, "%s takes %s longer over each request, whatever its size.",
                     gap->slow.setup->name, format_ns(extra_ns).text);
    suggest_comparison(gap, finding, false, "-w overhead --profile");
    return true;
}

static double merges_per_op(const struct side *side)
{
    return per_op(side, COUNTER_DEVICE_READS_MERGED) + per_op(side, COUNTER_DEVICE_WRITES_MERGED);
}

/* A scheduler acts in three ways: it costs CPU, it holds requests back, and it merges them. */
static bool scheduler(const struct gap *gap, struct finding *finding)
{
    const struct side *slow = &gap->slow;
    const struct side *fast = &gap->fast;
    double slow_depth = phase_value(slow->phase, METRIC_DEPTH_REACHED);
    double fast_depth = phase_value(fast->phase, METRIC_DEPTH_REACHED);
    double requests = device_requests(slow) / slow->work / (device_requests(fast) / fast->work);
    /* More requests cost more CPU under any scheduler. */
    double cpu_ns = per_op(slow, COUNTER_PROCESS_CPU_NS) -
                    fmax(1, requests) * per_op(fast, COUNTER_PROCESS_CPU_NS);
    double by_cpu = text_equal(facts_text(slow->setup->facts, "queue.scheduler"), "none")
                        ? 0
                        : gap_share_of_time(gap, cpu_ns);
    double by_holding = slow->split.queue > slow->split.device
                            ? gap_share_of_factor(gap, fast_depth / slow_depth)
                            : 0;
    double by_merging =
        merges_per_op(fast) > merges_per_op(slow) + 0.2 ? gap_share_of_factor(gap, requests) : 0;

    if (!(device_requests(slow) > 0) || !suspect_setting(gap, finding, "scheduler"))
        return false;
    finding->share = fmax(by_cpu, fmax(by_holding, by_merging));
    if (finding->share == by_merging)
        finding_set_text(finding, "%s's scheduler merges %.0f%% of the requests, against %.0f%%.",
                         slow->setup->name, 100 * merges_per_op(slow), 100 * merges_per_op(fast));
    else if (finding->share == by_holding)
        finding_set_text(
            finding,
            "%s's scheduler holds requests back: the device has %.1f at a time, against %.1f.",
            slow->setup->name, slow_depth, fast_depth);
    else
        finding_set_text(finding, "%s's scheduler costs %s more CPU for each %s.",
                         slow->setup->name, format_ns(cpu_ns).text, gap->unit);
    return true;
}

static bool cpu_cost(const struct gap *gap, struct finding *finding)
{
    const struct side *slow = &gap->slow;
    const struct side *fast = &gap->fast;
    double threads = fmin(fmax(1, facts_number(slow->phase->params, "jobs")),
                          facts_number(slow->setup->facts, "cpu.count"));
    /* With a queue, CPU time holds nothing up until a CPU is full. */
    bool is_in_the_way =
        side_concurrency(slow) <= threads || slow->cpu_ns > BUSY_SHARE * slow->pace_ns;

    /* Waking from a longer sleep costs a little more too, so the CPU must be well used. */
    if (!is_in_the_way || !(slow->cpu_ns > 0.5 * slow->pace_ns))
        return false;
    finding->share = gap_share_of_time(gap, (slow->cpu_ns - fast->cpu_ns) / threads);
    describe_cpu_cost(gap, finding);
    return true;
}

/* If direct I/O costs no more on the slow side, the cost lies above the driver. */
static void add_where_cpu_goes(const struct gap *gap, struct finding *finding)
{
    FOR_EACH (const struct phase, slow, gap->slow.setup->phases) {
        const struct phase *fast = setup_find_phase(gap->fast.setup, slow->name);

        if (!fast || !phase_param_is(gap->slow.phase, "cache", "buffered") ||
            !phase_param_is(slow, "cache", "direct") || !phase_param_is(fast, "cache", "direct"))
            continue;

        double ratio =
            phase_value(slow, METRIC_CPU_NS_PER_BYTE) / phase_value(fast, METRIC_CPU_NS_PER_BYTE);

        if (ratio < HARDLY_MORE) {
            finding_add_evidence(
                finding,
                "%.2f times the CPU here, but %.2f times in %s, which bypasses the cache: so the "
                "extra cost lies in the buffered path",
                gap->slow.cpu_ns / gap->fast.cpu_ns, ratio, slow->name);
            return;
        }
    }
}

void describe_cpu_cost(const struct gap *gap, struct finding *finding)
{
    const struct time_split *slow = &gap->slow.split;
    const struct time_split *fast = &gap->fast.split;
    double scale = phases_differ_in_size(gap->slow.phase, gap->fast.phase) ? (double)MIB : 1;

    finding_set_text(finding, "%s takes %s of CPU for each %s, against %s.", gap->slow.setup->name,
                     format_ns(scale * gap->slow.cpu_ns).text, scale > 1 ? "MiB" : gap->unit,
                     format_ns(scale * gap->fast.cpu_ns).text);
    if (is_known(slow->user + fast->user))
        finding_add_evidence(finding, "user %s against %s; kernel %s against %s",
                             format_ns(scale * slow->user).text, format_ns(scale * fast->user).text,
                             format_ns(scale * (slow->kernel + or_zero(slow->interrupt))).text,
                             format_ns(scale * (fast->kernel + or_zero(fast->interrupt))).text);
    add_where_cpu_goes(gap, finding);
    suggest_comparison(gap, finding, true, "--profile");
}

const struct cause cause_transfer_mode = {"transfer-mode", transfer_mode};
const struct cause cause_command_overhead = {"command-overhead", command_overhead};
const struct cause cause_scheduler = {"scheduler", scheduler};
const struct cause cause_cpu_cost = {"cpu-cost", cpu_cost};
