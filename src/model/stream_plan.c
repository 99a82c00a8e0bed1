#include "model/stream_plan.h"

#include "base/list.h"

struct stream_plan *stream_plan_new(const char *name)
{
    struct stream_plan *stream = g_new0(struct stream_plan, 1);

    stream->name = g_strdup(name);
    stream->filing.paths = LIST_OF(g_free);
    return stream;
}

void stream_plan_free(struct stream_plan *stream)
{
    g_free(stream->name);
    g_free(stream->part);
    g_free(stream->cpus);
    g_ptr_array_unref(stream->filing.paths);
    g_free(stream);
}

uint64_t flow_least_bytes(const struct flow *flow)
{
    uint64_t least = UINT64_MAX;

    for (unsigned i = 0; i < flow->size_count; i++)
        least = MIN(least, flow->sizes[i].least_bytes);
    return least;
}

uint64_t flow_most_bytes(const struct flow *flow)
{
    uint64_t most = 0;

    for (unsigned i = 0; i < flow->size_count; i++)
        most = MAX(most, flow->sizes[i].most_bytes);
    return most;
}

/* The flow of a direction that is not used stands for nothing, so the other stands in. */
static const struct flow *used_flow(const struct stream_plan *stream, enum direction direction)
{
    return &stream->flows[stream_uses(stream, direction) ? direction : !direction];
}

uint64_t stream_least_bytes(const struct stream_plan *stream)
{
    uint64_t read = flow_least_bytes(used_flow(stream, DIRECTION_READ));
    uint64_t write = flow_least_bytes(used_flow(stream, DIRECTION_WRITE));

    return MIN(read, write);
}

uint64_t stream_most_bytes(const struct stream_plan *stream)
{
    uint64_t read = flow_most_bytes(used_flow(stream, DIRECTION_READ));
    uint64_t write = flow_most_bytes(used_flow(stream, DIRECTION_WRITE));

    return MAX(read, write);
}

bool stream_is_aligned(const struct stream_plan *stream, uint64_t start, unsigned alignment)
{
    uint64_t all = start | stream->placing.gap_bytes;

    for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++) {
        const struct flow *flow = used_flow(stream, direction);

        all |= flow->random_percent ? flow->align_bytes : 0;
        for (unsigned i = 0; i < flow->size_count; i++)
            all |= flow->sizes[i].least_bytes;
    }
    return all % alignment == 0;
}

bool stream_is_random(const struct stream_plan *stream)
{
    return used_flow(stream, DIRECTION_READ)->random_percent ||
           used_flow(stream, DIRECTION_WRITE)->random_percent;
}

bool flow_has_rate(const struct flow *flow)
{
    return flow->bytes_per_s > 0 || flow->ops_per_s > 0;
}

bool stream_is_paced(const struct stream_plan *stream)
{
    return stream->timing.think_ns || flow_has_rate(used_flow(stream, DIRECTION_READ)) ||
           flow_has_rate(used_flow(stream, DIRECTION_WRITE));
}
