/* The raw figures of one timed window. Every metric is made of these. */
#pragma once

#include <math.h>
#include <stdbool.h>

enum counter {
    COUNTER_NONE,
    COUNTER_OPS,
    COUNTER_BYTES,
    COUNTER_SECONDS,
    COUNTER_REPEATS,
    COUNTER_BYTES_READ,
    COUNTER_BYTES_WRITTEN,
    COUNTER_BYTES_TRIMMED,
    COUNTER_LATENCY_NS,
    COUNTER_FLUSH_NS,
    COUNTER_SETTLE_NS,
    COUNTER_SETTLE_BYTES,
    COUNTER_FILES_CREATED,
    COUNTER_FILES_READ,
    COUNTER_FILES_APPENDED,
    COUNTER_FILES_DELETED,

    COUNTER_CPU_NS,
    COUNTER_PROCESS_CPU_NS,
    COUNTER_USER_CPU_NS,
    COUNTER_SYSTEM_CPU_NS,
    COUNTER_KERNEL_THREAD_CPU_NS,
    COUNTER_INTERRUPT_CPU_NS,
    COUNTER_OTHER_CPU_NS,
    COUNTER_UNSEEN_CPU_NS,
    COUNTER_INTERRUPTS,
    COUNTER_CONTEXT_SWITCHES,
    COUNTER_PEAK_MEMORY_BYTES,

    COUNTER_PROCESS_BYTES_READ,
    COUNTER_PROCESS_BYTES_WRITTEN,
    COUNTER_OTHER_PROGRAMS_BYTES,
    COUNTER_OTHER_PARTITIONS_BYTES,
    COUNTER_DEVICE_READS,
    COUNTER_DEVICE_READS_MERGED,
    COUNTER_DEVICE_BYTES_READ,
    COUNTER_DEVICE_READ_NS,
    COUNTER_DEVICE_WRITES,
    COUNTER_DEVICE_WRITES_MERGED,
    COUNTER_DEVICE_BYTES_WRITTEN,
    COUNTER_DEVICE_WRITE_NS,
    COUNTER_DEVICE_BUSY_NS,
    COUNTER_DEVICE_QUEUE_NS,
    COUNTER_DEVICE_DISCARDS,
    COUNTER_DEVICE_BYTES_DISCARDED,
    COUNTER_DEVICE_FLUSHES,
    COUNTER_DEVICE_FLUSH_NS,
    COUNTER_DEPTH_SUM,
    COUNTER_DEPTH_SAMPLES,
    COUNTER_BLOCKS_SAMPLED,
    COUNTER_BLOCKS_ZERO,

    COUNTER_LATENCY_P50_NS,
    COUNTER_LATENCY_P99_NS,
    COUNTER_LATENCY_P999_NS,
    COUNTER_OVERHEAD_NS,
    COUNTER_TRANSFER_NS_PER_BYTE,
    COUNTER_COUNT,
};

enum counter_kind {
    KIND_SUM,
    KIND_PEAK,
    KIND_GAUGE, /* describes its own window, and cannot be added to another's */
};

struct counter_type {
    const char *name;
    enum counter_kind kind;
};

extern const struct counter_type counter_types[COUNTER_COUNT];

/* NAN stands for unknown. */
struct counters {
    double of[COUNTER_COUNT];
};

static inline bool is_known(double value)
{
    return !isnan(value);
}

static inline double or_zero(double value)
{
    return is_known(value) ? value : 0;
}

struct counters counters_unknown(void);
void counters_add(struct counters *counters, enum counter counter, double amount);
void counters_merge(struct counters *into, const struct counters *from);
/* Multiplies the sums by `times` and divides them by `over`. Peaks and gauges stay. */
void counters_scale(struct counters *counters, double times, double over);
/* The rise of a total that the kernel keeps as 32 bits of `unit`s, or of a sum of such. */
static inline double rise_of(double before, double after, double unit)
{
    return after - before + (after < before ? 0x1p32 * unit : 0);
}

/* Adds what each known counter of a device gained between two readings. */
void counters_add_change(struct counters *into, const struct counters *before,
                         const struct counters *after);
