/* The metric table: how each figure follows from the counters, and how it is judged. */
#pragma once

#include "base/units.h"
#include "model/counter.h"

/* In the order in which one is picked as primary where a file names none. */
enum metric {
    METRIC_REAL_S,
    METRIC_OVERHEAD_NS,
    METRIC_TRANSFER_BYTES_PER_S,
    METRIC_OPS_PER_S,
    METRIC_BYTES_PER_S,
    METRIC_VALUE,
    METRIC_LATENCY_MEAN_NS,
    METRIC_LATENCY_P50_NS,
    METRIC_LATENCY_P99_NS,
    METRIC_LATENCY_P999_NS,
    METRIC_CPU_NS_PER_OP,
    METRIC_CPU_NS_PER_BYTE,
    METRIC_PROCESS_CPU_NS_PER_OP,
    METRIC_USER_S,
    METRIC_SYS_S,
    METRIC_PEAK_MEMORY_BYTES,
    METRIC_DEVICE_READS,
    METRIC_DEVICE_BYTES_READ,
    METRIC_DEVICE_WRITES,
    METRIC_DEVICE_BYTES_WRITTEN,
    METRIC_WRITEBACK_S,
    METRIC_WRITEBACK_BYTES,
    METRIC_INTERRUPTS_PER_OP,
    METRIC_DEPTH_REACHED,
    METRIC_COUNT,
};

enum judgement {
    NOT_JUDGED,
    HIGHER_IS_BETTER,
    LOWER_IS_BETTER,
};

struct metric_type {
    const char *name;
    const char *label;
    enum unit unit;
    enum judgement judgement;
    /* value = scale * numerator / denominator, where COUNTER_NONE stands for 1 */
    enum counter numerator;
    enum counter denominator;
    double scale;
};

extern const struct metric_type metric_types[METRIC_COUNT];

static inline double metric_term(enum counter counter, const struct counters *counters)
{
    return counter ? counters->of[counter] : 1;
}

/* Fewer operations of a larger size are no loss, so then their bytes are judged instead. */
static inline enum metric metric_across_sizes(enum metric primary, bool sizes_differ)
{
    return sizes_differ && primary == METRIC_OPS_PER_S ? METRIC_BYTES_PER_S : primary;
}

/* NAN where the counters do not give it. */
double metric_of(enum metric metric, const struct counters *counters);
bool metric_find(const char *name, enum metric *metric, GError **error);
