#include "workload/desk.h"

#include "base/units.h"
#include "workload/data.h"

#define BUFFER_ALIGNMENT (4 * KIB)
/* Smaller requests gain next to nothing from a huge page, and many jobs would contend for one. */
#define SCATTERED_BYTES (32 * KIB)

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
        desk->shape.type->close(desk->engine);
    buffers_give_back(desk->buffers);
    g_free(desk->slots);
    g_free(desk->idle);
    g_free(desk->submit);
    g_free(desk->done);
    *desk = (struct desk){0};
}

static bool has_shape(const struct desk *desk, struct desk_shape shape)
{
    return desk->slots && desk->shape.type == shape.type && desk->shape.depth == shape.depth &&
           desk->shape.block_bytes == shape.block_bytes && desk->shape.direct == shape.direct &&
           desk->shape.extras == shape.extras;
}

static bool rebuild(struct desk *desk, struct desk_shape shape, GError **error)
{
    size_t bytes = desk_bytes(shape.depth, shape.block_bytes);

    desk_clear(desk);
    desk->shape = shape;
    desk->buffers = buffers_take(bytes, shape.direct && shape.block_bytes >= SCATTERED_BYTES);
    if (!desk->buffers.start)
        return refuse(error, "not enough memory for %s of buffers", format_size(bytes).text);

    struct engine_config config = {shape.depth, desk->buffers.start, bytes, shape.extras,
                                   buffers_pinned_bytes(desk->buffers)};

    if (shape.type->open && !(desk->engine = shape.type->open(&config, error)))
        return false;
    desk->slot_count = slots_for(shape.depth);
    desk->slots = g_new0(struct slot, desk->slot_count);
    desk->idle = g_new(struct slot *, desk->slot_count);
    desk->submit = g_new(struct request *, shape.depth);
    desk->done = g_new(struct request *, shape.depth);
    for (unsigned i = 0; i < desk->slot_count; i++)
        desk->slots[i].request.buffer = desk->buffers.start + i * stride_of(shape.block_bytes);
    return true;
}

bool desk_equip(struct desk *desk, struct desk_shape shape, const struct io_file *files,
                unsigned file_count, GError **error)
{
    if (!has_shape(desk, shape) && !rebuild(desk, shape, error))
        return false;
    if (shape.type->take_files)
        shape.type->take_files(desk->engine, files, file_count);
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
