#include "engine/engine.h"
#include "model/stream_plan.h"
#include "runner/remote/layouts.h"
#include "workload/workload.h"

const char *engine_named(const char *name, GError **error)
{
    const struct engine_type *type = engine_find(name, error);

    return type ? type->name : NULL;
}

static const char *workload_named(const char *name, GError **error)
{
    const struct workload_type *type = workload_find(name, error);

    return type ? type->name : NULL;
}

static void add_stream(void *phase)
{
    g_ptr_array_add(((struct phase_plan *)phase)->streams, stream_plan_new(NULL));
}

static void add_plot(void *phase)
{
    phase_add_plot(phase, NULL);
}

static void add_phase(void *setup)
{
    plan_add_phase(setup, NULL, NULL);
}

static void add_setup(void *plan)
{
    plan_add_setup(plan, NULL, NULL);
}

static const struct field load_fields[] = {
    FIELD(load, engine, &as_name, .look_up = engine_named),
    FIELD(load, cache, &as_unsigned, .most = CACHE_MODE_COUNT - 1),
    FIELD(load, block_bytes, &as_uint64),
    FIELD(load, depth, &as_unsigned),
    FIELD(load, jobs, &as_unsigned),
    FIELD(load, read_percent, &as_unsigned),
    FIELD(load, ops_per_s, &as_double),
};
static const struct layout load_layout = LAYOUT(load, load_fields);

static const struct field amount_fields[] = {
    FIELD(amount, bytes, &as_uint64),
    FIELD(amount, share, &as_double),
};
static const struct layout amount_layout = LAYOUT(amount, amount_fields);

static const struct field request_size_fields[] = {
    FIELD(request_size, least_bytes, &as_uint64),
    FIELD(request_size, most_bytes, &as_uint64),
    FIELD(request_size, share, &as_double),
};
static const struct layout request_size_layout = LAYOUT(request_size, request_size_fields);

static const struct field flow_fields[] = {
    FIELD(flow, sizes, &as_struct, .layout = &request_size_layout),
    FIELD(flow, size_count, &as_unsigned, .most = STREAM_MOST_SIZES),
    FIELD(flow, align_bytes, &as_uint64),
    FIELD(flow, random_percent, &as_unsigned),
    FIELD(flow, bytes_per_s, &as_double),
    FIELD(flow, ops_per_s, &as_double),
};
static const struct layout flow_layout = LAYOUT(flow, flow_fields);

static const struct field zone_fields[] = {
    FIELD(zone, share, &as_double),
    FIELD(zone, size, &as_struct, .layout = &amount_layout),
};
static const struct layout zone_layout = LAYOUT(zone, zone_fields);

static const struct field placing_fields[] = {
    FIELD(placing, spread, &as_unsigned, .most = SPREAD_ZONED),
    FIELD(placing, skew, &as_double),
    FIELD(placing, zones, &as_struct, .layout = &zone_layout),
    FIELD(placing, zone_count, &as_unsigned, .most = STREAM_MOST_ZONES),
    FIELD(placing, run_length, &as_unsigned),
    FIELD(placing, gap_bytes, &as_uint64),
};
static const struct layout placing_layout = LAYOUT(placing, placing_fields);

static const struct field filing_fields[] = {
    FIELD(filing, paths, &as_texts),
    FIELD(filing, size, &as_struct, .layout = &amount_layout),
    FIELD(filing, least_file_bytes, &as_uint64),
    FIELD(filing, most_file_bytes, &as_uint64),
    FIELD(filing, offset, &as_struct, .layout = &amount_layout),
    FIELD(filing, reserve, &as_unsigned, .most = RESERVE_NOTHING),
    FIELD(filing, order, &as_unsigned, .most = FILES_ONE_BY_ONE),
    FIELD(filing, requests_per_turn, &as_unsigned),
    FIELD(filing, fill, &as_flag),
    FIELD(filing, must_exist, &as_flag),
    FIELD(filing, never_laid_out, &as_flag),
    FIELD(filing, unlink, &as_flag),
    FIELD(filing, lay_out_only, &as_flag),
};
static const struct layout filing_layout = LAYOUT(filing, filing_fields);

static const struct field timing_fields[] = {
    FIELD(timing, delay_ns, &as_uint64),    FIELD(timing, ramp_ns, &as_uint64),
    FIELD(timing, run_ns, &as_uint64),      FIELD(timing, by_time, &as_flag),
    FIELD(timing, laps, &as_unsigned),      FIELD(timing, lap_bytes, &as_uint64),
    FIELD(timing, lap_ops, &as_uint64),     FIELD(timing, think_ns, &as_uint64),
    FIELD(timing, think_ops, &as_unsigned), FIELD(timing, poisson, &as_flag),
    FIELD(timing, ends_all, &as_flag),
};
static const struct layout timing_layout = LAYOUT(timing, timing_fields);

static const struct field syncing_fields[] = {
    FIELD(syncing, every_writes, &as_unsigned),
    FIELD(syncing, data_only, &as_flag),
    FIELD(syncing, at_end, &as_flag),
    FIELD(syncing, through, &as_unsigned, .most = THROUGH_ALL),
};
static const struct layout syncing_layout = LAYOUT(syncing, syncing_fields);

static const struct field payload_fields[] = {
    FIELD(payload, content, &as_unsigned, .most = CONTENT_ZEROS),
    FIELD(payload, zero_percent, &as_unsigned),
    FIELD(payload, zero_chunk_bytes, &as_uint64),
    FIELD(payload, checking, &as_unsigned, .most = CHECK_NOW),
};
static const struct layout payload_layout = LAYOUT(payload, payload_fields);

static const struct field batching_fields[] = {
    FIELD(batching, submit, &as_unsigned),
    FIELD(batching, reap_least, &as_unsigned),
    FIELD(batching, reap_most, &as_unsigned),
    FIELD(batching, spin, &as_flag),
};
static const struct layout batching_layout = LAYOUT(batching, batching_fields);

static const struct field ring_options_fields[] = {
    FIELD(ring_options, poll_device, &as_flag),       FIELD(ring_options, submit_thread, &as_flag),
    FIELD(ring_options, pin_submit_thread, &as_flag), FIELD(ring_options, submit_cpu, &as_unsigned),
    FIELD(ring_options, async_every, &as_unsigned),
};
static const struct layout ring_options_layout = LAYOUT(ring_options, ring_options_fields);

static const struct field tracing_fields[] = {
    FIELD(tracing, interval_ns, &as_uint64),
    FIELD(tracing, each_request, &as_flag),
};
static const struct layout tracing_layout = LAYOUT(tracing, tracing_fields);

static const struct field stream_fields[] = {
    FIELD(stream_plan, name, &as_text),
    FIELD(stream_plan, part, &as_text),
    FIELD(stream_plan, load, &as_struct, .layout = &load_layout),
    FIELD(stream_plan, trims, &as_flag),
    FIELD(stream_plan, keeps_cache, &as_flag),
    FIELD(stream_plan, gives_no_advice, &as_flag),
    FIELD(stream_plan, seed, &as_uint64),
    FIELD(stream_plan, cpus, &as_text),
    FIELD(stream_plan, flows, &as_struct, .layout = &flow_layout),
    FIELD(stream_plan, placing, &as_struct, .layout = &placing_layout),
    FIELD(stream_plan, filing, &as_struct, .layout = &filing_layout),
    FIELD(stream_plan, timing, &as_struct, .layout = &timing_layout),
    FIELD(stream_plan, syncing, &as_struct, .layout = &syncing_layout),
    FIELD(stream_plan, payload, &as_struct, .layout = &payload_layout),
    FIELD(stream_plan, batching, &as_struct, .layout = &batching_layout),
    FIELD(stream_plan, ring, &as_struct, .layout = &ring_options_layout),
    FIELD(stream_plan, tracing, &as_struct, .layout = &tracing_layout),
};
static const struct layout stream_layout = LAYOUT(stream_plan, stream_fields);

static const struct field plot_fields[] = {
    FIELD(plot, directory, &as_text),
    FIELD(plot, room_bytes, &as_uint64),
    FIELD(plot, files, &as_uint64),
    FIELD(plot, written_bytes, &as_uint64),
};
static const struct layout plot_layout = LAYOUT(plot, plot_fields);

static const struct field phase_fields[] = {
    FIELD(phase_plan, name, &as_text),
    FIELD(phase_plan, workload, &as_name, .look_up = workload_named),
    FIELD(phase_plan, load, &as_struct, .layout = &load_layout),
    FIELD(phase_plan, config, &as_facts),
    FIELD(phase_plan, command, &as_text),
    FIELD(phase_plan, plots, &as_list, .layout = &plot_layout, .add_item = add_plot),
    FIELD(phase_plan, streams, &as_list, .layout = &stream_layout, .add_item = add_stream),
    FIELD(phase_plan, time_ns, &as_uint64),
    FIELD(phase_plan, runs_in_target, &as_flag),
    FIELD(phase_plan, primary, &as_unsigned, .most = METRIC_COUNT - 1),
    FIELD(phase_plan, whole, &as_flag),
    FIELD(phase_plan, warmups, &as_unsigned),
    FIELD(phase_plan, least_repeats, &as_unsigned),
    FIELD(phase_plan, write_limit_bytes, &as_uint64),
};
static const struct layout phase_layout = LAYOUT(phase_plan, phase_fields);

static const struct field setup_fields[] = {
    FIELD(setup_plan, name, &as_text),
    FIELD(setup_plan, target, &as_text),
    FIELD(setup_plan, host, &as_text),
    FIELD(setup_plan, ranks, &as_unsigned),
    FIELD(setup_plan, size_bytes, &as_uint64),
    FIELD(setup_plan, phases, &as_list, .layout = &phase_layout, .add_item = add_phase),
    FIELD(setup_plan, hooks, &as_text),
    FIELD(setup_plan, hook_runs_in_target, &as_flag),
    FIELD(setup_plan, varied, &as_facts),
    FIELD(setup_plan, settings, &as_facts),
    FIELD(setup_plan, files_as_named, &as_flag),
    FIELD(setup_plan, environment, &as_words),
};
const struct layout setup_layout = LAYOUT(setup_plan, setup_fields);

static const struct field plan_fields[] = {
    FIELD(plan, setups, &as_list, .layout = &setup_layout, .add_item = add_setup),
    FIELD(plan, destroy_data, &as_texts),
    FIELD(plan, default_suite, &as_flag),
    FIELD(plan, time_ns, &as_uint64),
    FIELD(plan, full_time, &as_flag),
    FIELD(plan, sustained, &as_flag),
    FIELD(plan, verify, &as_flag),
    FIELD(plan, profile, &as_flag),
    FIELD(plan, shared_file, &as_flag),
    FIELD(plan, runs, &as_unsigned),
    FIELD(plan, tolerance, &as_double),
    FIELD(plan, seed, &as_uint64),
    FIELD(plan, login, NULL),
};
const struct layout plan_layout = LAYOUT(plan, plan_fields);
