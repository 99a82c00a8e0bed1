#include "model/metric.h"

#include "base/text.h"

const struct metric_type metric_types[METRIC_COUNT] = {
    [METRIC_REAL_S] = {"real_s", "real time", UNIT_SECONDS, LOWER_IS_BETTER, COUNTER_SECONDS,
                       COUNTER_REPEATS, 1},
    [METRIC_OVERHEAD_NS] = {"overhead_ns", "fixed cost", UNIT_NS, LOWER_IS_BETTER,
                            COUNTER_OVERHEAD_NS, COUNTER_NONE, 1},
    [METRIC_TRANSFER_BYTES_PER_S] = {"transfer_bytes_per_s", "transfer rate", UNIT_BYTES_PER_S,
                                     HIGHER_IS_BETTER, COUNTER_NONE, COUNTER_TRANSFER_NS_PER_BYTE,
                                     1e9},
    [METRIC_OPS_PER_S] = {"ops_per_s", "operations", UNIT_OPS_PER_S, HIGHER_IS_BETTER, COUNTER_OPS,
                          COUNTER_SECONDS, 1},
    [METRIC_BYTES_PER_S] = {"bytes_per_s", "throughput", UNIT_BYTES_PER_S, HIGHER_IS_BETTER,
                            COUNTER_BYTES, COUNTER_SECONDS, 1},
    [METRIC_VALUE] = {"value", "value", UNIT_NONE, LOWER_IS_BETTER, COUNTER_NONE, COUNTER_NONE, 1},
    [METRIC_LATENCY_MEAN_NS] = {"latency_mean_ns", "mean latency", UNIT_NS, LOWER_IS_BETTER,
                                COUNTER_LATENCY_NS, COUNTER_OPS, 1},
    [METRIC_LATENCY_P50_NS] = {"latency_p50_ns", "median latency", UNIT_NS, LOWER_IS_BETTER,
                               COUNTER_LATENCY_P50_NS, COUNTER_NONE, 1},
    [METRIC_LATENCY_P99_NS] = {"latency_p99_ns", "p99 latency", UNIT_NS, LOWER_IS_BETTER,
                               COUNTER_LATENCY_P99_NS, COUNTER_NONE, 1},
    [METRIC_LATENCY_P999_NS] = {"latency_p999_ns", "p99.9 latency", UNIT_NS, NOT_JUDGED,
                                COUNTER_LATENCY_P999_NS, COUNTER_NONE, 1},
    [METRIC_CPU_NS_PER_OP] = {"cpu_ns_per_op", "CPU per op", UNIT_NS, LOWER_IS_BETTER,
                              COUNTER_CPU_NS, COUNTER_OPS, 1},
    [METRIC_CPU_NS_PER_BYTE] = {"cpu_ns_per_byte", "CPU per GiB", UNIT_NS_PER_BYTE, LOWER_IS_BETTER,
                                COUNTER_CPU_NS, COUNTER_BYTES, 1},
    [METRIC_PROCESS_CPU_NS_PER_OP] = {"process_cpu_ns_per_op", "own CPU per op", UNIT_NS,
                                      NOT_JUDGED, COUNTER_PROCESS_CPU_NS, COUNTER_OPS, 1},
    [METRIC_USER_S] = {"user_s", "user time", UNIT_SECONDS, LOWER_IS_BETTER, COUNTER_USER_CPU_NS,
                       COUNTER_REPEATS, 1e-9},
    [METRIC_SYS_S] = {"sys_s", "system time", UNIT_SECONDS, LOWER_IS_BETTER, COUNTER_SYSTEM_CPU_NS,
                      COUNTER_REPEATS, 1e-9},
    [METRIC_PEAK_MEMORY_BYTES] = {"peak_memory_bytes", "peak memory", UNIT_BYTES, NOT_JUDGED,
                                  COUNTER_PEAK_MEMORY_BYTES, COUNTER_NONE, 1},
    [METRIC_DEVICE_READS] = {"device_reads", "device reads", UNIT_COUNT, NOT_JUDGED,
                             COUNTER_DEVICE_READS, COUNTER_REPEATS, 1},
    [METRIC_DEVICE_BYTES_READ] = {"device_bytes_read", "read from device", UNIT_BYTES, NOT_JUDGED,
                                  COUNTER_DEVICE_BYTES_READ, COUNTER_REPEATS, 1},
    [METRIC_DEVICE_WRITES] = {"device_writes", "device writes", UNIT_COUNT, NOT_JUDGED,
                              COUNTER_DEVICE_WRITES, COUNTER_REPEATS, 1},
    [METRIC_DEVICE_BYTES_WRITTEN] = {"device_bytes_written", "written to device", UNIT_BYTES,
                                     NOT_JUDGED, COUNTER_DEVICE_BYTES_WRITTEN, COUNTER_REPEATS, 1},
    [METRIC_WRITEBACK_S] = {"writeback_s", "write-back time", UNIT_SECONDS, NOT_JUDGED,
                            COUNTER_SETTLE_NS, COUNTER_REPEATS, 1e-9},
    [METRIC_WRITEBACK_BYTES] = {"writeback_bytes", "write-back left", UNIT_BYTES, NOT_JUDGED,
                                COUNTER_SETTLE_BYTES, COUNTER_REPEATS, 1},
    [METRIC_INTERRUPTS_PER_OP] = {"interrupts_per_op", "interrupts per op", UNIT_COUNT, NOT_JUDGED,
                                  COUNTER_INTERRUPTS, COUNTER_OPS, 1},
    [METRIC_DEPTH_REACHED] = {"depth_reached", "depth reached", UNIT_COUNT, NOT_JUDGED,
                              COUNTER_DEPTH_SUM, COUNTER_DEPTH_SAMPLES, 1},
};

double metric_of(enum metric metric, const struct counters *counters)
{
    const struct metric_type *type = &metric_types[metric];
    double divisor = metric_term(type->denominator, counters);

    if (!(divisor > 0) || (!type->numerator && !type->denominator))
        return NAN;
    return type->scale * metric_term(type->numerator, counters) / divisor;
}

bool metric_find(const char *name, enum metric *metric, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (*metric = 0; *metric < METRIC_COUNT; (*metric)++) {
        if (text_equal(name, metric_types[*metric].name))
            return true;
        g_ptr_array_add(names, (char *)metric_types[*metric].name);
    }
    return refuse_unknown(error, "metric", name, names);
}
