/* Something else holds the slow side's device back, and not the fast side's. */
#include "analysis/limits.h"
#include "base/text.h"

#define SOMEWHAT_MORE 1.25

static bool device_errors(const struct gap *gap, struct finding *finding)
{
    const struct phase *phase = gap->slow.phase;

    if (!limit_errors(&gap->slow, finding) ||
        json_object_get(gap->fast.phase->details, "kernel_log"))
        return false;
    /* Errors stall a few requests, and leave the typical one alone; a lowered mode slows all. */
    finding->share = gap_share_of_time(gap, (phase_value(phase, METRIC_LATENCY_MEAN_NS) -
                                             phase_value(phase, METRIC_LATENCY_P50_NS)) /
                                                side_concurrency(&gap->slow));
    if (!is_known(finding->share))
        finding->share = gap_share_of_time(gap, gap->slow.pace_ns - gap->fast.pace_ns -
                                                    (gap->slow.split.user - gap->fast.split.user));
    return true;
}

/* Two loads that take turns on one target meet the same neighbours, whatever their share. */
static bool differs_in_load_alone(const struct gap *gap)
{
    return gap->result->design == DESIGN_INTERLEAVED &&
           text_equal(gap->slow.setup->target, gap->fast.setup->target) &&
           !json_equal(gap->slow.phase->params, gap->fast.phase->params);
}

static bool competing_io(const struct gap *gap, struct finding *finding)
{
    double slow = foreign_share(&gap->slow);

    if (differs_in_load_alone(gap) || !limit_neighbours(&gap->slow, finding) ||
        foreign_share(&gap->fast) > slow / SOMEWHAT_MORE)
        return false;

    /* Their part of the device's time may go by bytes or by requests. */
    double ours = gap->slow.work * device_requests(&gap->fast) / gap->fast.work;
    double by_requests = device_requests(&gap->slow) / ours;

    finding->share = gap_share_of_factor(gap, fmax(1 / (1 - slow), by_requests));
    return true;
}

static bool throttled(const struct gap *gap, struct finding *finding)
{
    const struct side *slow = &gap->slow;
    const struct side *fast = &gap->fast;
    bool by_bytes = false;

    if (!find_cap(slow, finding, &by_bytes))
        return false;

    double factor =
        by_bytes
            ? per_second(fast, device_bytes(fast)) / per_second(slow, device_bytes(slow))
            : per_second(fast, device_requests(fast)) / per_second(slow, device_requests(slow));

    /* Where both sit at one cap, the cause is whatever makes one side spend it faster. */
    finding->share = gap_share_of_factor(gap, factor);
    return true;
}

static bool link_speed(const struct gap *gap, struct finding *finding)
{
    static const char *const facts[] = {"ata.link_gbps", "pcie.speed_gts", "pcie.lanes",
                                        "usb.speed_mbps"};
    const char *name;
    double slow = link_bytes_per_s(gap->slow.setup, &name);
    double fast = link_bytes_per_s(gap->fast.setup, &name);

    if (!limit_link(&gap->slow, finding) || fast < SOMEWHAT_MORE * slow)
        return false;
    finding->share = gap_share_of_factor(gap, per_second(&gap->fast, device_bytes(&gap->fast)) /
                                                  per_second(&gap->slow, device_bytes(&gap->slow)));
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        add_fact_if_differs(gap, finding, facts[i]);
    return true;
}

const struct cause cause_device_errors = {"device-errors", device_errors};
const struct cause cause_competing_io = {"competing-io", competing_io};
const struct cause cause_throttled = {"throttled", throttled};
const struct cause cause_link_speed = {"link-speed", link_speed};
