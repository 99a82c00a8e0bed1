/*
 * transfer ENGINE read|write|repeat DEVICE OFFSET BYTES: one request, to stdout or from stdin.
 * `repeat` reads directly until it is killed.
 */
#include "base/text.h"
#include "engine/engine.h"
#include "os/machine.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

static void check(bool fine, const char *problem)
{
    if (fine)
        return;
    (void)fprintf(stderr, "%s\n", problem);
    exit(1);
}

static void perform(const struct engine_type *type, struct request *request, bool repeats)
{
    GError *error = NULL;
    struct engine_config config = {1, request->buffer, request->length};
    void *engine = type->open ? type->open(&config, &error) : NULL;
    struct request *done;

    check(!error, error ? error->message : "");
    do
        type->exchange(engine, &(struct batch){&request, 1, &done, WAIT_FOREVER});
    while (repeats && request->result == request->length);
    if (engine)
        type->close(engine);
    check(request->result == request->length, g_strerror((int)-request->result));
}

int main(int argc, char **argv)
{
    check(argc == 6, "usage: transfer ENGINE read|write|repeat DEVICE OFFSET BYTES");

    GError *error = NULL;
    bool writes = text_equal(argv[2], "write");
    bool repeats = text_equal(argv[2], "repeat");
    const struct engine_type *type = engine_find(argv[1], &error);
    struct io_file file = {
        .fd = open(argv[3], (writes ? O_RDWR : O_RDONLY) | (repeats ? O_DIRECT : 0))};
    struct request request = {.op = writes ? OP_WRITE : OP_READ,
                              .file = &file,
                              .offset = strtoull(argv[4], NULL, 10),
                              .length = (uint32_t)strtoul(argv[5], NULL, 10)};
    bool attached = type && engine_attach(type, &file, argv[3], &error);

    check(attached, error ? error->message : "");
    request.buffer = memory_map(request.length);
    check(!writes || fread(request.buffer, request.length, 1, stdin) == 1, "too little input");
    perform(type, &request, repeats);
    check(writes || fwrite(request.buffer, request.length, 1, stdout) == 1, "cannot write");
    engine_detach(&file);
    return 0;
}
