/* Linux's engines, in a build without them: their names are known, and they refuse to open. */
#include "engine/engine.h"
#include "os/platform.h"

#define ABSENT_ENGINE(id)                                                                          \
    static void *open_##id(const struct engine_config *config, GError **error)                     \
    {                                                                                              \
        (void)config;                                                                              \
        platform_require_linux(#id, error);                                                        \
        return NULL;                                                                               \
    }                                                                                              \
    const struct engine_type engine_##id = {.name = #id, .queues = true, .open = open_##id}

ABSENT_ENGINE(io_uring);
ABSENT_ENGINE(libaio);
