/*
 * drive DEVICE: takes it over, and carries out the lines of stdin, which are
 * "ENGINE read|write OFFSET BYTES FILE". It prints "done" or the failure for each.
 */
#include "ata/disk.h"
#include "base/text.h"
#include "engine/engine.h"
#include "guard/journal.h"
#include "os/machine.h"
#include "probe/takeover.h"

#include <stdio.h>
#include <stdlib.h>

static GError *error;

static void check(bool fine)
{
    if (fine)
        return;
    (void)fprintf(stderr, "%s\n", error ? error->message : "bad input");
    exit(1);
}

static void perform(const struct engine_type *type, struct request *request)
{
    struct engine_extras extras = {.own = request->file->ata};
    void *engine =
        type->open(&(struct engine_config){1, request->buffer, request->length, &extras}, &error);
    struct request *done;

    check(engine);
    type->exchange(engine, &(struct batch){&request, 1, &done, WAIT_FOREVER});
    type->close(engine);
}

static void obey(struct ata_disk *disk, char *line)
{
    g_auto(GStrv) words = g_strsplit(g_strchomp(line), " ", -1);

    check(g_strv_length(words) == 5);

    const struct engine_type *type = engine_find(words[0], &error);
    bool writes = text_equal(words[1], "write");
    struct request request = {.op = writes ? OP_WRITE : OP_READ,
                              .file = &(struct io_file){.fd = -1, .ata = disk},
                              .offset = strtoull(words[2], NULL, 10),
                              .length = (uint32_t)strtoul(words[3], NULL, 10)};
    FILE *file = fopen(words[4], writes ? "r" : "w");

    request.buffer = memory_map(request.length);
    check(type && file && (!writes || fread(request.buffer, request.length, 1, file) == 1));
    perform(type, &request);
    check((writes || fwrite(request.buffer, request.length, 1, file) == 1) && fclose(file) == 0);
    puts(request.result == request.length ? "done"
         : disk->failure                  ? disk->failure
                                          : g_strerror((int)-request.result));
    g_clear_pointer(&disk->failure, g_free);
    memory_unmap(request.buffer, request.length);
}

int main(int argc, char **argv)
{
    check(argc == 2);

    g_autoptr(target_t) target = target_open(argv[1], &error);
    g_autoptr(GPtrArray) allowed = g_ptr_array_new();
    char line[256];

    g_ptr_array_add(allowed, argv[1]);
    check(target && target_allow_overwrite(target, allowed, &error));

    struct takeover *takeover = takeover_begin(target, &error);

    check(takeover && takeover_apply(takeover, NULL, &error));
    while (fgets(line, sizeof line, stdin))
        obey(takeover_disk(takeover), line);
    check(takeover_end(takeover, &error) && journal_close(&error));
    return 0;
}
