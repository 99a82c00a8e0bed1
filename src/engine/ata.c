/* ATA commands of our own making. A request that is too long for one goes as several, in turn. */
#include "ata/disk.h"
#include "engine/engine.h"

#include <errno.h>

struct errand {
    struct ata_task task; /* first, so that a task that has ended leads back here */
    struct request *request;
    uint32_t done_bytes;
};

struct ata_engine {
    enum ata_protocol protocol;
    const struct ata_transport *transport;
    void *queue;
    unsigned depth;
    unsigned idle_count;
    struct errand **idle;
    struct errand *errands;
};

static void *open_engine(enum ata_protocol protocol, const struct engine_config *config,
                         GError **error)
{
    const struct ata_disk *own = config->extras ? config->extras->own : NULL;
    const struct ata_transport *transport = own ? own->transport : &ata_passthrough;
    void *queue = transport->open(own ? own->port : NULL, config->depth, config->buffers,
                                  config->buffer_bytes, error);

    if (!queue)
        return NULL;

    struct ata_engine *engine = g_new(struct ata_engine, 1);

    *engine = (struct ata_engine){protocol,
                                  transport,
                                  queue,
                                  config->depth,
                                  config->depth,
                                  g_new(struct errand *, config->depth),
                                  g_new0(struct errand, config->depth)};
    for (unsigned i = 0; i < engine->depth; i++)
        engine->idle[i] = &engine->errands[i];
    return engine;
}

static void close_engine(void *state)
{
    struct ata_engine *engine = state;

    engine->transport->close(engine->queue);
    g_free(engine->idle);
    g_free(engine->errands);
    g_free(engine);
}

/* Sends the request's next command. If there is none to send, sets its result and is false. */
static bool send_next(struct ata_engine *engine, struct errand *errand)
{
    struct request *request = errand->request;
    const struct ata_disk *disk = request->file->ata;
    struct ata_task *task = &errand->task;
    int problem = 0;

    if (request->op == OP_SYNC && disk->writes_through) {
        request->result = 0;
        return false;
    }
    if (request->op == OP_SYNC)
        task->command = ata_flush(&disk->identity);
    else if (request->op == OP_READ || request->op == OP_WRITE)
        problem = ata_disk_transfer(disk, engine->protocol, request->op == OP_WRITE,
                                    request->offset + errand->done_bytes,
                                    request->length - errand->done_bytes, &task->command);
    else
        problem = EOPNOTSUPP;
    request->result = -problem;
    if (problem)
        return false;
    task->port = disk->port;
    task->data = (char *)request->buffer + errand->done_bytes;
    engine->transport->submit(engine->queue, task);
    return true;
}

/* Whether the request goes on after the command that has ended. */
static bool carry_on(struct ata_engine *engine, struct errand *errand)
{
    struct request *request = errand->request;

    if (!ata_disk_account(request->file->ata, &errand->task)) {
        request->result = -EIO;
        return false;
    }
    errand->done_bytes += errand->task.command.data_bytes;
    request->result = errand->done_bytes;
    return request->op != OP_SYNC && errand->done_bytes < request->length &&
           send_next(engine, errand);
}

static int exchange(void *state, const struct batch *batch)
{
    struct ata_engine *engine = state;
    int count = 0;

    for (unsigned i = 0; i < batch->count; i++) {
        struct errand *errand = engine->idle[engine->idle_count - 1];

        errand->request = batch->submit[i];
        errand->done_bytes = 0;
        if (send_next(engine, errand))
            engine->idle_count--;
        else
            batch->done[count++] = errand->request;
    }
    while (engine->idle_count < engine->depth) {
        struct errand *errand =
            (struct errand *)engine->transport->reap(engine->queue, count ? 0 : batch->wait_ns);

        if (!errand)
            break;
        if (carry_on(engine, errand))
            continue;
        batch->done[count++] = errand->request;
        engine->idle[engine->idle_count++] = errand;
    }
    return count;
}

static bool attach(enum ata_protocol protocol, struct io_file *file, GError **error)
{
    if (!file->ata)
        file->ata = ata_disk_open(file->fd, error);
    return file->ata && ata_disk_check_protocol(file->ata, protocol, error);
}

#define ATA_ENGINE(id, protocol)                                                                   \
    static void *open_##id(const struct engine_config *config, GError **error)                     \
    {                                                                                              \
        return open_engine(protocol, config, error);                                               \
    }                                                                                              \
    static bool attach_##id(struct io_file *file, GError **error)                                  \
    {                                                                                              \
        return attach(protocol, file, error);                                                      \
    }                                                                                              \
    const struct engine_type engine_ata_##id = {.name = "ata-" #id,                                \
                                                .queues = (protocol) == ATA_NCQ,                   \
                                                .attach = attach_##id,                             \
                                                .open = open_##id,                                 \
                                                .close = close_engine,                             \
                                                .exchange = exchange}

ATA_ENGINE(pio, ATA_PIO);
ATA_ENGINE(multi, ATA_MULTI);
ATA_ENGINE(dma, ATA_DMA);
ATA_ENGINE(ncq, ATA_NCQ);

const struct engine_type *const engine_ata_choices[] = {&engine_ata_ncq, &engine_ata_dma,
                                                        &engine_ata_multi, &engine_ata_pio, NULL};
static const enum ata_protocol choice_protocols[] = {ATA_NCQ, ATA_DMA, ATA_MULTI, ATA_PIO};

bool engine_ata_suits(const struct engine_type *type, const struct ata_identity *identity,
                      GError **error)
{
    for (size_t i = 0; engine_ata_choices[i]; i++)
        if (engine_ata_choices[i] == type)
            return ata_check_protocol(identity, choice_protocols[i], error);
    return true;
}

void engine_ata_perform(struct request *request)
{
    const struct ata_disk *disk = request->file->ata;
    struct engine_config config = {1, request->buffer, request->length,
                                   &(struct engine_extras){.own = disk}};
    void *engine = open_engine(disk->identity.dma ? ATA_DMA : ATA_PIO, &config, NULL);
    struct request *done;

    request->result = -ENOMEM;
    if (!engine)
        return;
    exchange(engine, &(struct batch){&request, 1, &done, WAIT_FOREVER});
    close_engine(engine);
}
