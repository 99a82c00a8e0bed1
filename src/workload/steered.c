#include "workload/steered.h"

#include "base/random.h"

void *steered_new(const struct site *site, size_t state_bytes, struct steering steering,
                  GError **error)
{
    g_autofree struct steered *steered = g_malloc0(state_bytes);

    steering.context = steered;
    steered->stream = stream_new(site, &site->phase->load, workload_of(site->phase)->shape,
                                 site->setup->size_bytes, &steering, error);
    if (!steered->stream)
        return NULL;

    const struct course *course = stream_course(steered->stream);

    steered->size_bytes = course->file_bytes * course->file_count;
    steered->block_bytes = course->load.block_bytes;
    steered->random = random_next(&site->workshop->random);
    return g_steal_pointer(&steered);
}

void steered_free(void *state)
{
    stream_free(((struct steered *)state)->stream);
    g_free(state);
}
