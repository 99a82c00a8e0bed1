#include "analysis/time_split.h"

#include "analysis/analysis.h"
#include "analysis/gap.h"
#include "base/list.h"

/* Requests that overlap each take longer than the time between them, by an unknown factor. */
static bool lacks_latency_at_depth(const struct phase *phase)
{
    return is_known(phase->totals.of[COUNTER_OPS]) &&
           !is_known(phase->totals.of[COUNTER_LATENCY_NS]) && phase_is_pasted(phase) &&
           (facts_number(phase->params, "depth") > 1 || facts_number(phase->params, "jobs") > 1);
}

/* Beside busy programs, kernel threads do not say for whom they worked. */
static double kernel_thread_ns(const double *of)
{
    return is_known(of[COUNTER_CPU_NS]) ? or_zero(of[COUNTER_KERNEL_THREAD_CPU_NS]) : 0;
}

struct time_split time_split_of(const struct phase *phase, enum counter work)
{
    const double *of = phase->totals.of;
    double wall_ns = of[COUNTER_SECONDS] * 1e9;
    double total_ns = is_known(facts_number(phase->params, "rate")) || lacks_latency_at_depth(phase)
                          ? of[COUNTER_LATENCY_NS]
                          : fmax(wall_ns, of[COUNTER_LATENCY_NS]);
    double at_once = fmax(1, total_ns / wall_ns);
    /* The pieces of a split request overlap, so their times are not simply added. */
    double block_ns =
        fmin(fmin(of[COUNTER_DEVICE_QUEUE_NS], at_once > 1 ? INFINITY : of[COUNTER_DEVICE_BUSY_NS]),
             total_ns);
    double sampled_ns = at_once > 1.5 ? phase_value(phase, METRIC_DEPTH_REACHED) * wall_ns : NAN;
    double device_ns = fmin(block_ns, sampled_ns);
    double count = of[work];

    if (!is_known(of[COUNTER_DEVICE_QUEUE_NS]))
        block_ns = device_ns = NAN;
    return (struct time_split){
        .total = total_ns / count,
        .user = of[COUNTER_USER_CPU_NS] / count,
        .kernel = (of[COUNTER_SYSTEM_CPU_NS] + kernel_thread_ns(of)) / count,
        .interrupt = of[COUNTER_INTERRUPT_CPU_NS] / count,
        .queue = (block_ns - device_ns) / count,
        .device = device_ns / count,
        .elsewhere =
            is_known(total_ns + of[COUNTER_PROCESS_CPU_NS])
                ? fmax(0, total_ns - or_zero(block_ns) - of[COUNTER_PROCESS_CPU_NS]) / count
                : NAN,
    };
}

void add_time_splits(struct result *result)
{
    FOR_EACH (const struct setup, setup, result->setups) {
        FOR_EACH (struct phase, phase, setup->phases) {
            struct time_split split = time_split_of(phase, unit_of_work(phase, phase));

            if (!isfinite(split.user))
                continue;

            json_t *saved = facts_group(phase->details, "time_per_op_ns");

            facts_set_number(saved, "total", split.total);
            facts_set_number(saved, "user", split.user);
            facts_set_number(saved, "kernel", split.kernel);
            facts_set_number(saved, "interrupt", split.interrupt);
            facts_set_number(saved, "queue", split.queue);
            facts_set_number(saved, "device", split.device);
            facts_set_number(saved, "elsewhere", split.elsewhere);
        }
    }
}
