/* Completes every request at once and does nothing, to time the tool itself. */
#include "engine/engine.h"

static int64_t perform(const struct request *request)
{
    return request->length;
}

static int exchange(void *engine, const struct batch *batch)
{
    (void)engine;
    return exchange_in_turn(batch, perform);
}

const struct engine_type engine_null = {
    .name = "null",
    .queues = true,
    .queues_buffered = true,
    .trims = true,
    .touches_nothing = true,
    .exchange = exchange,
};
