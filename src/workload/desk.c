#include "workload/desk.h"

#include "base/units.h"
#include "os/machine.h"
#include "workload/data.h"

#define BUFFER_ALIGNMENT (4 * KIB)

static size_t stride_of(size_t block_bytes)
{
    return (block_bytes + BUFFER_ALIGNMENT - 1) / BUFFER_ALIGNMENT * BUFFER_ALIGNMENT;
}

/* One more than the depth, to make the next block's data while the device is busy. */
static unsigned slots_for(unsigned depth)
{
    return depth + 1;
}

uint64_t desk_bytes(unsigned depth, uint64_t block_bytes)
{
    return slots_for(depth) * stride_of(block_bytes);
}

void desk_clear(struct desk *desk)
{
    if (desk->engine)
        desk->engine_type->close(desk->engine);
    memory_unmap(desk->buffers, desk_bytes(desk->depth, desk->block_bytes));
    g_free(desk->slots);
    g_free(desk->idle);
    g_free(desk->submit);
    g_free(desk->done);
    *desk = (struct desk){0};
}

bool desk_equip(struct desk *desk, const struct engine_type *type, unsigned depth,
                size_t block_bytes, const struct engine_extras *extras, GError **error)
{
    size_t bytes = desk_bytes(depth, block_bytes);

    if (desk->engine_type == type && desk->depth == depth && desk->block_bytes == block_bytes &&
        desk->extras == extras)
        return true;
    desk_clear(desk);
    desk->depth = depth;
    desk->extras = extras;
    desk->block_bytes = block_bytes;
    desk->buffers = memory_map(bytes);
    if (!desk->buffers)
        return refuse(error, "not enough memory for %s of buffers", format_size(bytes).text);
    if (type->open && !(desk->engine = type->open(
                            &(struct engine_config){depth, desk->buffers, bytes, extras}, error)))
        return false;
    desk->engine_type = type;
    desk->slot_count = slots_for(depth);
    desk->slots = g_new0(struct slot, desk->slot_count);
    desk->idle = g_new(struct slot *, desk->slot_count);
    desk->submit = g_new(struct request *, depth);
    desk->done = g_new(struct request *, depth);
    for (unsigned i = 0; i < desk->slot_count; i++)
        desk->slots[i].request.buffer = (char *)desk->buffers + i * stride_of(block_bytes);
    return true;
}

void desk_sample_zeros(const struct desk *desk, struct counters *counters)
{
    for (unsigned i = 0; i < desk->slot_count; i++) {
        const struct request *request = &desk->slots[i].request;

        if (request->op != OP_READ || request->result < DATA_SECTOR_BYTES)
            continue;
        counters_add(counters, COUNTER_BLOCKS_SAMPLED, 1);
        counters_add(counters, COUNTER_BLOCKS_ZERO,
                     data_is_zero(request->buffer, (size_t)request->result));
    }
}
