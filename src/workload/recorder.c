#include "workload/recorder.h"

void recorder_start(struct recorder *recorder, const struct tally *tally, uint64_t now_ns)
{
    uint64_t interval_ns = recorder->tracing.interval_ns;

    recorder->trace = trace_new();
    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++) {
        if (recorder->splits && tally->latencies.of[kind]) {
            latencies_for(&recorder->trace->submission, kind);
            latencies_for(&recorder->trace->completion, kind);
        }
    }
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
            .submit_ns = recorder->submit_ns[kind],
            .ops = (uint32_t)MIN(tally->ops[kind] - before->ops[kind], UINT32_MAX),
            .kind = kind,
        };

        if (entry.ops)
            g_array_append_val(recorder->trace->intervals, entry);
        recorder->submit_ns[kind] = 0;
    }
    recorder->at_mark = *tally;
    recorder->marked_ns = now_ns;
    recorder->due_ns += ((now_ns - recorder->due_ns) / interval_ns + 1) * interval_ns;
}

void recorder_note_submission(const struct batch *batch, uint64_t submitted_ns)
{
    uint64_t started_ns = ((const struct slot *)batch->submit[0])->started_ns;
    uint64_t share_ns = (submitted_ns - MIN(started_ns, submitted_ns)) / batch->count;

    for (unsigned i = 0; i < batch->count; i++)
        ((struct slot *)batch->submit[i])->submit_ns = share_ns;
}

static void log_request(struct recorder *recorder, struct trace_entry entry)
{
    if (recorder->trace->requests->len < recorder->most_requests)
        g_array_append_val(recorder->trace->requests, entry);
    else
        recorder->trace->requests_left_out++;
}

void recorder_add_request(struct recorder *recorder, const struct slot *slot, uint64_t now_ns,
                          uint64_t latency_ns)
{
    const struct request *request = &slot->request;
    uint64_t submit_ns = recorder->splits ? MIN(slot->submit_ns, latency_ns) : 0;

    if (recorder->splits) {
        histogram_add(recorder->trace->submission.of[slot->kind], submit_ns);
        histogram_add(recorder->trace->completion.of[slot->kind], latency_ns - submit_ns);
        recorder->submit_ns[slot->kind] += submit_ns;
    }
    if (recorder->tracing.each_request)
        log_request(recorder, (struct trace_entry){.end_ns = now_ns - recorder->origin_ns,
                                                   .offset = request->offset,
                                                   .bytes = request->length,
                                                   .latency_ns = latency_ns,
                                                   .submit_ns = submit_ns,
                                                   .ops = 1,
                                                   .kind = request->op});
}
