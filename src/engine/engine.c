#include "engine/engine.h"

#include "base/text.h"

static const struct engine_type *const engines[] = {
    &engine_psync, &engine_io_uring, &engine_libaio, &engine_mmap, &engine_null,
};

const struct engine_type *engine_find(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++) {
        if (text_equal(name, engines[i]->name))
            return engines[i];
        g_ptr_array_add(names, (char *)engines[i]->name);
    }
    refuse_unknown(error, "engine", name, names);
    return NULL;
}

bool engine_works(const struct engine_type *type, GError **error)
{
    if (!type->open)
        return true;

    void *engine = type->open(&(struct engine_config){.depth = 1}, error);

    if (engine)
        type->close(engine);
    return engine != NULL;
}
