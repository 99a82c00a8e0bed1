/* Each kind of damage, planted in a disk that is an array. */
#include "workload/ledger.h"

#include <string.h>

enum {
    BLOCK = 4096,
    DISK = 8 * BLOCK
};

struct fixture {
    struct ledger *ledger;
    _Alignas(8) char disk[DISK];
    char before[DISK];
};

static void set_up(struct fixture *fixture, const void *unused)
{
    struct stamp origin = {42, data_place(1, 0), LEDGER_FILL_TIME};

    (void)unused;
    fixture->ledger = ledger_new(origin, 0, DISK, true, NULL);
    data_fill(fixture->disk, DISK, origin);
    memcpy(fixture->before, fixture->disk, DISK);
    for (uint64_t offset = BLOCK; offset < 4 * BLOCK; offset += BLOCK)
        data_fill(fixture->disk + offset, BLOCK,
                  ledger_stamp_write(fixture->ledger, offset, BLOCK, 1500));
    g_assert_true(ledger_check(fixture->ledger, fixture->disk, 0, DISK, BLOCK, NULL));
}

static void tear_down(struct fixture *fixture, const void *unused)
{
    (void)unused;
    ledger_free(fixture->ledger);
}

static void expect(const struct fixture *fixture, const char *start)
{
    g_autoptr(GError) error = NULL;

    g_assert_false(ledger_check(fixture->ledger, fixture->disk, 0, DISK, BLOCK, &error));
    g_assert_cmpint(error->code, ==, STATUS_FAILED);
    error->message[MIN(strlen(start), strlen(error->message))] = '\0';
    g_assert_cmpstr(error->message, ==, start);
}

static void test_every_flipped_bit(struct fixture *fixture, const void *unused)
{
    (void)unused;
    for (int bit = 0; bit < 8 * DATA_SECTOR_BYTES; bit++) {
        g_autofree char *message = g_strdup_printf("1 flipped bit at offset %d", 8704 + bit / 8);
        unsigned char *byte = (unsigned char *)&fixture->disk[8704 + bit / 8];

        *byte ^= (unsigned char)(1 << bit % 8);
        expect(fixture, message);
        *byte ^= (unsigned char)(1 << bit % 8);
    }
}

static void test_zeroed(struct fixture *fixture, const void *unused)
{
    (void)unused;
    memset(fixture->disk + 5 * BLOCK, 0, BLOCK);
    expect(fixture, "zeroed block at offset 20480");
}

static void test_misplaced(struct fixture *fixture, const void *unused)
{
    (void)unused;
    memcpy(fixture->disk + 2 * BLOCK, fixture->disk + 3 * BLOCK, BLOCK);
    expect(fixture, "misplaced block at offset 8192: it was written for offset 12288");
    data_fill(fixture->disk + 2 * BLOCK, BLOCK, (struct stamp){42, data_place(2, 8192), 1500});
    expect(fixture, "misplaced block at offset 8192: it was written for offset 8192 of another");
}

static void test_stale(struct fixture *fixture, const void *unused)
{
    (void)unused;
    memcpy(fixture->disk + 2 * BLOCK, fixture->before + 2 * BLOCK, BLOCK);
    expect(fixture,
           "stale block at offset 8192: it is from the first filling, and the write at 1.500 s");
    /* A second write within the same millisecond is still told from the first. */
    ledger_stamp_write(fixture->ledger, BLOCK, BLOCK, 1500);
    expect(fixture, "stale block at offset 4096: it is from the write at 1.500 s");
}

static void test_torn(struct fixture *fixture, const void *unused)
{
    (void)unused;
    memcpy(fixture->disk + 3 * BLOCK + 1024, fixture->before + 3 * BLOCK + 1024, BLOCK - 1024);
    expect(fixture, "torn block at offset 13312");
    memcpy(fixture->disk + BLOCK, fixture->before + BLOCK, 512);
    expect(fixture, "torn block at offset 4096");
}

static void test_foreign(struct fixture *fixture, const void *unused)
{
    (void)unused;
    memset(fixture->disk + 512, 'x', 512);
    expect(fixture, "corrupt block at offset 512");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*test)(struct fixture *, const void *);
    } tests[] = {{"/data/flipped", test_every_flipped_bit},
                 {"/data/zeroed", test_zeroed},
                 {"/data/misplaced", test_misplaced},
                 {"/data/stale", test_stale},
                 {"/data/torn", test_torn},
                 {"/data/foreign", test_foreign}};

    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        g_test_add(tests[i].name, struct fixture, NULL, set_up, tests[i].test, tear_down);
    return g_test_run();
}
