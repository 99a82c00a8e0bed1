/* Commands and answers, against the bytes that SAT and ACS lay down and that Linux was seen to
 * give. */
#include "ata/disk.h"
#include "ata/sat.h"
#include "ata/smart.h"
#include "engine/engine.h"
#include "os/platform.h"

#include <errno.h>
#include <string.h>

static const struct ata_identity modern = {.sectors = UINT64_C(1) << 48,
                                           .sector_bytes = 512,
                                           .multi_count = 16,
                                           .lba48 = true,
                                           .flush_ext = true};

static void assert_cdb(struct ata_command command, const char *expected)
{
    struct scsi_command scsi = sat_wrap(&command, NULL);
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; i < scsi.cdb_bytes; i++)
        g_string_append_printf(text, "%s%02x", i ? " " : "", scsi.cdb[i]);
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_command_bytes(void)
{
    static const struct {
        enum ata_protocol protocol;
        bool writes;
        uint64_t sector;
        uint32_t count;
        const char *cdb;
    } cases[] = {
        {ATA_PIO, false, 0x0a0b0c0d, 8, "85 08 0e 00 00 00 08 00 0d 00 0c 00 0b 4a 20 00"},
        {ATA_PIO, true, 0x0a0b0c0d, 8, "85 0a 06 00 00 00 08 00 0d 00 0c 00 0b 4a 30 00"},
        {ATA_PIO, false, 0xa1a2a3a4a5a6, 0x102, "85 09 0e 00 00 01 02 a3 a6 a2 a5 a1 a4 40 24 00"},
        {ATA_MULTI, false, 0, 256, "85 89 0e 00 00 01 00 00 00 00 00 00 00 40 29 00"},
        {ATA_MULTI, true, 1, 255, "85 8a 06 00 00 00 ff 00 01 00 00 00 00 40 c5 00"},
        {ATA_DMA, false, 0x0ffffffe, 1, "85 0c 0e 00 00 00 01 00 fe 00 ff 00 ff 4f c8 00"},
        {ATA_DMA, true, 0x0ffffffe, 2, "85 0d 06 00 00 00 02 0f fe 00 ff 00 ff 40 35 00"},
        {ATA_NCQ, false, 5, 0x180, "85 19 0d 01 80 00 00 00 05 00 00 00 00 40 60 00"},
        {ATA_NCQ, true, 5, 8, "85 19 05 00 08 00 00 00 05 00 00 00 00 40 61 00"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_cdb(ata_transfer(&modern, cases[i].protocol, cases[i].writes, cases[i].sector,
                                cases[i].count),
                   cases[i].cdb);
    assert_cdb(ata_flush(&modern), "85 07 00 00 00 00 00 00 00 00 00 00 00 40 ea 00");
    assert_cdb(ata_flush(&(struct ata_identity){0}),
               "85 06 00 00 00 00 00 00 00 00 00 00 00 40 e7 00");
    assert_cdb(ata_identify(), "85 08 0e 00 00 00 01 00 00 00 00 00 00 00 ec 00");
    assert_cdb(ata_smart_read(), "85 08 0e 00 d0 00 01 00 00 00 4f 00 c2 00 b0 00");
    assert_cdb(ata_check_power(), "85 06 20 00 00 00 00 00 00 00 00 00 00 00 e5 00");
}

static void assert_words(uint64_t sector, const char *sense, const char *expected)
{
    struct ata_command command = ata_transfer(&modern, ATA_DMA, false, sector, 8);
    struct scsi_command scsi = {0};
    char *at = (char *)sense;

    for (int i = 0; *at; i++)
        scsi.sense[i] = (uint8_t)strtoul(at, &at, 16);

    struct ata_answer answer = sat_read_sense(&scsi);
    g_autofree char *words = ata_describe_failure(&command, &answer);

    if (!expected)
        g_assert_cmpint(answer.outcome, ==, ATA_DONE);
    else if (answer.outcome == ATA_DONE || !strstr(words, expected))
        g_error("'%s' lacks '%s'", words, expected);
}

static void test_sense(void)
{
    assert_words(
        0x100000000, "72 03 11 04 00 00 00 0e 09 0c 01 40 00 00 00 03 01 00 00 00 40 51",
        "READ DMA EXT of sectors 4294967296 to 4294967303 failed at sector 4294967299: the medium");
    /* The fixed format has room for 24 bits of the address, which wrap within this command. */
    assert_words(0x1fffffe, "f0 00 03 40 51 40 00 0a 00 01 00 00 11 04",
                 "failed at sector 33554433:");
    assert_words(8, "70 00 0b 00 00 00 00 0a 04 41 e0 01 00 00 00 00 80 00",
                 "8 to 15 failed: the disk aborted the command (status 41, error 04)");
    assert_words(8, "72 0b 47 00 00 00 00 0e 09 0c 00 84 00 00 00 09 00 00 00 00 40 51",
                 "15 failed: the data was damaged on the cable");
    assert_words(8, "72 03 11 04 00 00 00 0e 09 0c 00 40 00 00 00 63 00 00 00 00 40 51",
                 "15 failed: the medium");
    assert_words(8, "70 00 05 00 00 00 00 0a 00 00 00 00 24 00",
                 "was refused: the kernel drives this disk without DMA");
    assert_words(8, "72 05 20 00", "not an ATA disk");
    assert_words(8, "72 02 04 01 00 00 00 ff 01 00 01 00", "not ready (sense 02/04/01)");
    /* "Here are the registers" is good news only if they hold no error. */
    assert_words(8, "72 01 00 1d 00 00 00 0e 09 0c 00 00 00 00 00 00 00 00 00 00 40 50", NULL);
    assert_words(8, "72 01 00 1d 00 00 00 0e 09 0c 00 04 00 00 00 00 00 00 00 00 40 51", "aborted");
    assert_words(8, "72 00 00 1d 00 00 00 0e 09 0c 00 00 00 00 00 00 00 00 00 00 40 50", NULL);
    assert_words(8, "72 00 00 00", "sense 00/00/00");
    assert_words(8, "73 01 17 01", "sense 01/17/01");
    assert_words(8, "ff ff ff ff", "lost");

    struct scsi_command cut_off = {.ended_short = true, .sense = {0x72, 0x01, 0x17, 0x01}};

    g_assert_cmpint(sat_read_sense(&cut_off).outcome, ==, ATA_SHORT);
}

/* Sectors 100 to 399 of an old disk with sectors of 4 KiB. */
static const struct ata_disk partition = {.identity = {.sectors = 1000, .sector_bytes = 4096},
                                          .first_sector = 100,
                                          .sectors = 300,
                                          .most_sectors = 128};

static void test_commands_stay_in_bounds(void)
{
    struct ata_command command;

    g_assert_cmpint(ata_disk_transfer(&partition, ATA_DMA, false, 299 * 4096, 4096, &command), ==,
                    0);
    assert_cdb(command, "85 0c 1e 00 00 00 01 00 8f 00 01 00 00 40 c8 00");
    g_assert_cmpuint(command.data_bytes, ==, 4096);
    g_assert_cmpint(ata_disk_transfer(&partition, ATA_DMA, false, 0, 300 * 4096, &command), ==, 0);
    g_assert_cmpuint(command.sectors, ==, 128);
    g_assert_cmpint(ata_disk_transfer(&partition, ATA_DMA, false, 0, 301 * 4096, &command), ==,
                    ERANGE);
    g_assert_cmpint(ata_disk_transfer(&partition, ATA_DMA, false, 300 * 4096, 4096, &command), ==,
                    ERANGE);
    g_assert_cmpint(ata_disk_transfer(&partition, ATA_DMA, false, -UINT64_C(4096), 8192, &command),
                    ==, ERANGE);
    g_assert_cmpint(ata_disk_transfer(&partition, ATA_DMA, false, 512, 4096, &command), ==, EINVAL);
    g_assert_cmpint(ata_disk_transfer(&partition, ATA_DMA, false, 0, 0, &command), ==, EINVAL);
    g_assert_cmpint(ata_disk_transfer(&partition, ATA_DMA, true, 0, 4096, &command), ==, EROFS);
}

/* On a descriptor that is no disk every command fails, on whichever thread it runs. */
static void test_a_deep_queue_returns_each_request_once(void)
{
    enum {
        DEPTH = 40
    };
    static char buffer[4096];
    struct ata_disk disk = partition;
    struct io_file file = {.ata = &disk};
    struct request requests[DEPTH];
    struct request *submit[DEPTH];
    struct request *done[DEPTH];
    void *engine = engine_ata_ncq.open(&(struct engine_config){DEPTH, buffer, sizeof buffer}, NULL);

    disk.fd = -1;
    disk.port = &disk.fd;
    for (int i = 0; i < DEPTH; i++) {
        requests[i] = (struct request){.op = OP_READ,
                                       .length = 4096,
                                       .file = &file,
                                       .offset = 4096 * 10 * (uint64_t)i,
                                       .buffer = buffer};
        submit[i] = &requests[i];
    }
    for (int ended = 0, sent = 0; ended < DEPTH; sent = DEPTH) {
        int count = engine_ata_ncq.exchange(
            engine, &(struct batch){submit, (unsigned)(DEPTH - sent), done, WAIT_FOREVER});

        for (int i = 0; i < count; i++, ended++) {
            g_assert_cmpint(done[i]->result, ==, done[i] - requests < 30 ? -EIO : -ERANGE);
            done[i]->result = 1;
        }
    }
    engine_ata_ncq.close(engine);
    g_assert_nonnull(strstr(engine_failure(&file),
                            g_strerror(platform_require_linux("", NULL) ? EBADF : EOPNOTSUPP)));
    g_assert_cmpuint(disk.tally.reads, ==, 0);
    g_free(disk.failure);
}

static void test_smart(void)
{
    /* The temperature's upper bytes hold its lowest and highest. */
    uint8_t sector[512] = {[2] = 194, [7] = 41, [9] = 18,    [11] = 55, [14] = 5,
                           [19] = 2,  [20] = 1, [350] = 199, [355] = 7};
    g_autoptr(json_t) facts = json_object();

    smart_add_facts(sector, facts);
    g_assert_cmpuint(json_object_size(facts), ==, 0);
    sector[511] = (uint8_t) - (194 + 41 + 18 + 55 + 5 + 2 + 1 + 199 + 7);
    smart_add_facts(sector, facts);
    g_assert_cmpfloat(facts_number(facts, "health.temperature_c"), ==, 41);
    g_assert_cmpfloat(facts_number(facts, "health.reallocated_sectors"), ==, 258);
    g_assert_cmpfloat(facts_number(facts, "health.crc_errors"), ==, 7);
    g_assert_null(json_object_get(facts, "health.pending_sectors"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ata/command-bytes", test_command_bytes);
    g_test_add_func("/ata/sense", test_sense);
    g_test_add_func("/ata/bounds", test_commands_stay_in_bounds);
    g_test_add_func("/ata/deep-queue", test_a_deep_queue_returns_each_request_once);
    g_test_add_func("/ata/smart", test_smart);
    return g_test_run();
}
