#include "workload/recorder.h"

void recorder_start(struct recorder *recorder, uint64_t now_ns)
{
    uint64_t interval_ns = recorder->tracing.interval_ns;

    recorder->origin_ns = recorder->marked_ns = now_ns;
    recorder->due_ns = interval_ns ? now_ns + interval_ns : UINT64_MAX;
    recorder->at_mark = (struct tally){0};
}

void recorder_mark(struct recorder *recorder, const struct tally *tally, uint64_t now_ns)
{
    const struct tally *before = &recorder->at_mark;
    uint64_t interval_ns = recorder->tracing.interval_ns;

    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++) {
        struct trace_entry entry = {
            .end_ns = now_ns - recorder->origin_ns,
            .span_ns = now_ns - recorder->marked_ns,
            .bytes = tally->bytes[kind] - before->bytes[kind],
            .latency_ns = tally->latency_ns[kind] - before->latency_ns[kind],
            .ops = (uint32_t)MIN(tally->ops[kind] - before->ops[kind], UINT32_MAX),
            .kind = kind,
        };

        if (entry.ops)
            g_array_append_val(recorder->trace->intervals, entry);
    }
    recorder->at_mark = *tally;
    recorder->marked_ns = now_ns;
    recorder->due_ns += ((now_ns - recorder->due_ns) / interval_ns + 1) * interval_ns;
}

void recorder_add_request(struct recorder *recorder, const struct request *request, uint64_t now_ns,
                          uint64_t latency_ns)
{
    struct trace_entry entry = {now_ns - recorder->origin_ns,
                                0,
                                request->offset,
                                request->length,
                                latency_ns,
                                1,
                                request->op};

    if (recorder->trace->requests->len < recorder->most_requests)
        g_array_append_val(recorder->trace->requests, entry);
    else
        recorder->trace->requests_left_out++;
}
