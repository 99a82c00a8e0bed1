#include "engine/engine.h"

#include "ata/disk.h"
#include "base/text.h"
#include "os/platform.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

static const struct engine_type *const engines[] = {
    &engine_psync,   &engine_io_uring,  &engine_libaio,  &engine_mmap,    &engine_null,
    &engine_ata_pio, &engine_ata_multi, &engine_ata_dma, &engine_ata_ncq,
};

GPtrArray *engine_names(void)
{
    GPtrArray *names = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++)
        g_ptr_array_add(names, (char *)engines[i]->name);
    return names;
}

const struct engine_type *engine_find(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++)
        if (text_equal(name, engines[i]->name))
            return engines[i];

    g_autoptr(GPtrArray) names = engine_names();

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

bool engine_attach(const struct engine_type *type, struct io_file *file, const char *name,
                   GError **error)
{
    if (!type->attach || (platform_require_linux("it", error) && type->attach(file, error)))
        return true;
    g_prefix_error(error, "the %s engine cannot work on %s: ", type->name, name);
    return false;
}

void engine_detach(struct io_file *file)
{
    if (!engine_drives(file))
        g_clear_pointer(&file->ata, ata_disk_close);
}

bool engine_suits(const struct engine_type *type, int fd, const char *name, GError **error)
{
    struct io_file file = {.fd = fd};
    bool suits = engine_attach(type, &file, name, error);

    engine_detach(&file);
    return suits;
}

const struct block_stack *engine_stack(const struct engine_type *type, const struct io_file *file,
                                       const struct block_stack *usual)
{
    return type->attach ? file->ata->stack : usual;
}

const char *engine_failure(const struct io_file *file)
{
    return file->ata ? g_atomic_pointer_get(&file->ata->failure) : NULL;
}

bool request_failed(const struct request *request, GError **error)
{
    const char *op = op_kind_names[request->op];

    if (engine_failure(request->file))
        error_set(error, STATUS_FAILED, "%s", engine_failure(request->file));
    else if (request->result == -ECANCELED)
        error_set(error, STATUS_FAILED,
                  "a request was cancelled, as io_uring does when it can start no thread; raise "
                  "the limit on processes, or use another engine");
    else if (request->op == OP_SYNC)
        error_set(error, STATUS_FAILED, "fsync failed: %s", g_strerror((int)-request->result));
    else if (request->result < 0)
        error_set(error, STATUS_FAILED, "%s of %u bytes at offset %" PRIu64 " failed: %s", op,
                  request->length, request->offset, g_strerror((int)-request->result));
    else
        error_set(error, STATUS_FAILED,
                  "short %s at offset %" PRIu64 ": %" PRId64 " of %u bytes; %s", op,
                  request->offset, request->result, request->length,
                  request->op == OP_READ ? "it has shrunk, or a sector is bad"
                                         : "it is full, or a sector is bad");
    g_prefix_error(error, "%s: ", request->file->name);
    return false;
}

int64_t io_file_sync(const struct io_file *file)
{
    return (file->syncs_data_only ? fdatasync(file->fd) : fsync(file->fd)) == 0 ? 0 : -errno;
}
