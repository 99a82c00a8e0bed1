#include "model/counter.h"

const struct counter_type counter_types[COUNTER_COUNT] = {
    [COUNTER_OPS] = {"ops"},
    [COUNTER_BYTES] = {"bytes"},
    [COUNTER_SECONDS] = {"seconds"},
    [COUNTER_REPEATS] = {"repeats"},
    [COUNTER_BYTES_READ] = {"bytes_read"},
    [COUNTER_BYTES_WRITTEN] = {"bytes_written"},
    [COUNTER_BYTES_TRIMMED] = {"bytes_trimmed"},
    [COUNTER_LATENCY_NS] = {"latency_ns"},
    [COUNTER_FLUSH_NS] = {"flush_ns"},
    [COUNTER_SETTLE_NS] = {"settle_ns"},
    [COUNTER_SETTLE_BYTES] = {"settle_bytes"},
    [COUNTER_FILES_CREATED] = {"files_created"},
    [COUNTER_FILES_READ] = {"files_read"},
    [COUNTER_FILES_APPENDED] = {"files_appended"},
    [COUNTER_FILES_DELETED] = {"files_deleted"},

    [COUNTER_CPU_NS] = {"cpu_ns"},
    [COUNTER_PROCESS_CPU_NS] = {"process_cpu_ns"},
    [COUNTER_USER_CPU_NS] = {"user_cpu_ns"},
    [COUNTER_SYSTEM_CPU_NS] = {"system_cpu_ns"},
    [COUNTER_KERNEL_THREAD_CPU_NS] = {"kernel_thread_cpu_ns"},
    [COUNTER_INTERRUPT_CPU_NS] = {"interrupt_cpu_ns"},
    [COUNTER_OTHER_CPU_NS] = {"other_cpu_ns"},
    [COUNTER_UNSEEN_CPU_NS] = {"unseen_cpu_ns"},
    [COUNTER_INTERRUPTS] = {"interrupts"},
    [COUNTER_CONTEXT_SWITCHES] = {"context_switches"},
    [COUNTER_PEAK_MEMORY_BYTES] = {"peak_memory_bytes", KIND_PEAK},

    [COUNTER_PROCESS_BYTES_READ] = {"process_bytes_read"},
    [COUNTER_PROCESS_BYTES_WRITTEN] = {"process_bytes_written"},
    [COUNTER_OTHER_PROGRAMS_BYTES] = {"other_programs_bytes"},
    [COUNTER_OTHER_PARTITIONS_BYTES] = {"other_partitions_bytes"},
    [COUNTER_DEVICE_READS] = {"device_reads"},
    [COUNTER_DEVICE_READS_MERGED] = {"device_reads_merged"},
    [COUNTER_DEVICE_BYTES_READ] = {"device_bytes_read"},
    [COUNTER_DEVICE_READ_NS] = {"device_read_ns"},
    [COUNTER_DEVICE_WRITES] = {"device_writes"},
    [COUNTER_DEVICE_WRITES_MERGED] = {"device_writes_merged"},
    [COUNTER_DEVICE_BYTES_WRITTEN] = {"device_bytes_written"},
    [COUNTER_DEVICE_WRITE_NS] = {"device_write_ns"},
    [COUNTER_DEVICE_BUSY_NS] = {"device_busy_ns"},
    [COUNTER_DEVICE_QUEUE_NS] = {"device_queue_ns"},
    [COUNTER_DEVICE_DISCARDS] = {"device_discards"},
    [COUNTER_DEVICE_BYTES_DISCARDED] = {"device_bytes_discarded"},
    [COUNTER_DEVICE_FLUSHES] = {"device_flushes"},
    [COUNTER_DEVICE_FLUSH_NS] = {"device_flush_ns"},
    [COUNTER_DEPTH_SUM] = {"depth_sum"},
    [COUNTER_DEPTH_SAMPLES] = {"depth_samples"},
    [COUNTER_BLOCKS_SAMPLED] = {"blocks_sampled"},
    [COUNTER_BLOCKS_ZERO] = {"blocks_zero"},

    [COUNTER_LATENCY_P50_NS] = {"latency_p50_ns", KIND_GAUGE},
    [COUNTER_LATENCY_P99_NS] = {"latency_p99_ns", KIND_GAUGE},
    [COUNTER_LATENCY_P999_NS] = {"latency_p999_ns", KIND_GAUGE},
    [COUNTER_OVERHEAD_NS] = {"overhead_ns", KIND_GAUGE},
    [COUNTER_TRANSFER_NS_PER_BYTE] = {"transfer_ns_per_byte", KIND_GAUGE},
};

struct counters counters_unknown(void)
{
    struct counters counters;

    for (int i = 0; i < COUNTER_COUNT; i++)
        counters.of[i] = NAN;
    return counters;
}

void counters_add(struct counters *counters, enum counter counter, double amount)
{
    if (is_known(amount))
        counters->of[counter] = or_zero(counters->of[counter]) + amount;
}

void counters_merge(struct counters *into, const struct counters *from)
{
    for (enum counter i = 0; i < COUNTER_COUNT; i++) {
        if (counter_types[i].kind == KIND_SUM)
            counters_add(into, i, from->of[i]);
        else if (counter_types[i].kind == KIND_PEAK)
            into->of[i] = fmax(into->of[i], from->of[i]);
    }
}

void counters_scale(struct counters *counters, double times, double over)
{
    for (enum counter i = 0; i < COUNTER_COUNT; i++)
        if (counter_types[i].kind == KIND_SUM)
            counters->of[i] = counters->of[i] * times / over;
}

void counters_add_change(struct counters *into, const struct counters *before,
                         const struct counters *after)
{
    /* In milliseconds. With 1,024 requests waiting, their sum starts again every 70 minutes. */
    static const bool wraps[COUNTER_COUNT] = {
        [COUNTER_DEVICE_READ_NS] = true,  [COUNTER_DEVICE_WRITE_NS] = true,
        [COUNTER_DEVICE_BUSY_NS] = true,  [COUNTER_DEVICE_QUEUE_NS] = true,
        [COUNTER_DEVICE_FLUSH_NS] = true,
    };

    for (enum counter i = 0; i < COUNTER_COUNT; i++)
        counters_add(into, i, rise_of(before->of[i], after->of[i], wraps[i] ? 1e6 : 0));
}
