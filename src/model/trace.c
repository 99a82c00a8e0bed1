#include "model/trace.h"

struct trace *trace_new(void)
{
    struct trace *trace = g_rc_box_new0(struct trace);

    trace->intervals = g_array_new(false, false, sizeof(struct trace_entry));
    trace->requests = g_array_new(false, false, sizeof(struct trace_entry));
    trace->major_faults = trace->minor_faults = NAN;
    return trace;
}

static void trace_clear(void *data)
{
    struct trace *trace = data;

    g_array_unref(trace->intervals);
    g_array_unref(trace->requests);
    latencies_clear(&trace->submission);
    latencies_clear(&trace->completion);
}

void trace_unref(struct trace *trace)
{
    g_rc_box_release_full(trace, trace_clear);
}
