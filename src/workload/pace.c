#include "workload/pace.h"

#include "base/random.h"

void pace_start(struct pace *pace, const struct stream_plan *plan, uint64_t now_ns, uint64_t seed)
{
    *pace = (struct pace){plan, {(double)now_ns, (double)now_ns}, .random = seed};
}

uint64_t pace_hold(struct pace *pace, enum direction *direction, uint64_t now_ns,
                   unsigned in_flight)
{
    const struct timing *timing = &pace->plan->timing;
    enum direction other = !*direction;

    if (timing->think_ns && pace->since_thinking >= MAX(timing->think_ops, 1)) {
        if (in_flight)
            return PACE_AFTER_COMPLETION;
        pace->since_thinking = 0;
        pace->thinks_until_ns = now_ns + timing->think_ns;
    }
    if (now_ns < pace->thinks_until_ns)
        return pace->thinks_until_ns;
    if (pace->due_ns[*direction] > (double)now_ns && stream_uses(pace->plan, other) &&
        pace->due_ns[other] < pace->due_ns[*direction])
        *direction = other;
    return pace->due_ns[*direction] > (double)now_ns ? (uint64_t)ceil(pace->due_ns[*direction]) : 0;
}

void pace_count(struct pace *pace, enum direction direction, uint64_t bytes)
{
    const struct flow *flow = &pace->plan->flows[direction];
    double seconds = fmax(flow->bytes_per_s > 0 ? (double)bytes / flow->bytes_per_s : 0,
                          flow->ops_per_s > 0 ? 1 / flow->ops_per_s : 0);

    if (pace->plan->timing.poisson)
        seconds *= -log(1 - random_fraction(&pace->random));
    pace->due_ns[direction] += seconds * 1e9;
    pace->since_thinking++;
}
