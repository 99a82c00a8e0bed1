#include "base/units.h"
#include "workload/dealer.h"

#include <string.h>

#define BLOCK (4 * KIB)
#define MOST_FILES 3

struct table {
    struct stream_plan *plan;
    struct io_file files[MOST_FILES];
    struct dealer *dealer;
    struct slot slot;
};

static void set_table(struct table *table, unsigned read_percent, unsigned random_percent)
{
    *table = (struct table){.plan = stream_plan_new("test")};
    table->plan->load.read_percent = read_percent;
    table->slot.request.buffer = g_malloc0(16 * BLOCK);
    for (int i = 0; i < DIRECTION_COUNT; i++)
        table->plan->flows[i] = (struct flow){
            .sizes = {{BLOCK, BLOCK, 1}}, .size_count = 1, .random_percent = random_percent};
}

static void start(struct table *table, unsigned files, uint64_t file_bytes, struct lap lap)
{
    g_autoptr(GArray) holdings = g_array_new(false, false, sizeof(struct holding));
    uint64_t seed = 1;

    for (unsigned i = 0; i < files; i++) {
        table->files[i] = (struct io_file){.number = i, .name = "file"};
        g_array_append_vals(holdings, &(struct holding){NULL, 0, file_bytes}, 1);
    }
    table->dealer = dealer_new(table->plan, holdings, table->files, &seed, NULL);
    pace_start(&table->dealer->pace, table->plan, 0, seed);
    dealer_start_lap(table->dealer, lap, 0, false);
}

static const struct request *next(struct table *table)
{
    return dealer_next(table->dealer, &table->slot, 0, 0) ? NULL : &table->slot.request;
}

static void clear_table(struct table *table)
{
    dealer_free(table->dealer);
    stream_plan_free(table->plan);
    g_free(table->slot.request.buffer);
}

static const struct lap until_covered = {UINT64_MAX, UINT64_MAX, false};

static void check_cover(enum file_order order, uint64_t most_bytes, unsigned blocks)
{
    g_autofree guint8 *visits = g_new0(guint8, (size_t)MOST_FILES * blocks);
    struct table table;

    set_table(&table, 50, 100);
    table.plan->filing.order = order;
    table.plan->flows[0].sizes[0].most_bytes = table.plan->flows[1].sizes[0].most_bytes =
        most_bytes;
    start(&table, MOST_FILES, blocks * BLOCK + 100, until_covered);
    for (guint8 lap = 1; lap <= 2; lap++) {
        for (const struct request *request; (request = next(&table));) {
            g_assert_cmpuint(request->offset + request->length, <=, blocks * BLOCK);
            for (uint64_t at = request->offset; at < request->offset + request->length; at += BLOCK)
                visits[(uint64_t)request->file->number * blocks + at / BLOCK]++;
        }
        for (unsigned i = 0; i < MOST_FILES * blocks; i++)
            g_assert_cmpuint(visits[i], ==, lap);
        dealer_start_lap(table.dealer, until_covered, 0, false);
    }
    clear_table(&table);
}

static void test_a_random_lap_covers_each_block_once(void)
{
    for (unsigned blocks = 1; blocks < 3000; blocks = blocks < 130 ? blocks + 1 : blocks * 2)
        for (enum file_order order = FILES_IN_TURN; order <= FILES_ONE_BY_ONE; order++) {
            check_cover(order, BLOCK, blocks);
            check_cover(order, 16 * BLOCK, blocks);
        }
}

static void test_files_take_turns(void)
{
    for (unsigned one_by_one = 0; one_by_one < 2; one_by_one++) {
        struct table table;

        set_table(&table, 100, 0);
        table.plan->filing.order = one_by_one ? FILES_ONE_BY_ONE : FILES_IN_TURN;
        start(&table, 3, 4 * BLOCK, until_covered);
        for (unsigned i = 0; i < 12; i++) {
            const struct request *request = next(&table);

            g_assert_cmpuint(request->file->number, ==, one_by_one ? i / 4 : i % 3);
            g_assert_cmpuint(request->offset / BLOCK, ==, one_by_one ? i % 4 : i / 3);
        }
        g_assert_null(next(&table));
        clear_table(&table);
    }
}

static double share_of_most_popular(enum spread spread, double skew, unsigned blocks)
{
    const unsigned draws = 100000;
    g_autofree unsigned *visits = g_new0(unsigned, blocks);
    unsigned most = 0;
    struct table table;

    set_table(&table, 100, 100);
    table.plan->placing = (struct placing){.spread = spread, .skew = skew};
    start(&table, 1, blocks * BLOCK, (struct lap){UINT64_MAX, draws, false});
    for (const struct request *request; (request = next(&table));) {
        unsigned count = ++visits[request->offset / BLOCK];

        most = MAX(most, count);
    }
    clear_table(&table);
    return (double)most / draws;
}

static void test_popularity_follows_its_law(void)
{
    const unsigned blocks = 50000;

    for (int tenths = 8; tenths <= 12; tenths += 4) {
        double sum = 0;

        for (unsigned rank = 1; rank <= blocks; rank++)
            sum += pow(rank, -tenths / 10.0);
        g_assert_cmpfloat_with_epsilon(share_of_most_popular(SPREAD_ZIPF, tenths / 10.0, blocks),
                                       1 / sum, 0.004);
    }
    /* A share h of the blocks gets 1 - h of the requests, and so on within them. */
    g_assert_cmpfloat_with_epsilon(share_of_most_popular(SPREAD_PARETO, 0.2, blocks),
                                   pow(0.8, log(blocks) / log(5)), 0.005);
    g_assert_cmpfloat(share_of_most_popular(SPREAD_UNIFORM, 0, blocks), <, 0.0002);
}

static void test_a_rate_holds_requests_back(void)
{
    struct table table;

    set_table(&table, 100, 0);
    table.plan->flows[DIRECTION_READ].bytes_per_s = 1000.0 * BLOCK;
    start(&table, 1, MIB, until_covered);
    g_assert_nonnull(next(&table));
    g_assert_cmpuint(dealer_next(table.dealer, &table.slot, 0, 0), ==, MILLISECOND);
    for (int i = 0; i < 3; i++)
        g_assert_cmpuint(dealer_next(table.dealer, &table.slot, 3 * MILLISECOND, 0), ==, 0);
    g_assert_cmpuint(dealer_next(table.dealer, &table.slot, 3 * MILLISECOND, 0), ==,
                     4 * MILLISECOND);
    clear_table(&table);
}

static void test_reading_back_finds_a_lost_write(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *earlier = NULL;
    struct table table;

    set_table(&table, 0, 0);
    table.plan->payload.checking = CHECK_NOW;
    start(&table, 1, BLOCK, until_covered);
    earlier = g_memdup2(next(&table)->buffer, BLOCK);
    dealer_start_lap(table.dealer, until_covered, 0, false);
    g_assert_cmpint(next(&table)->op, ==, OP_WRITE);
    g_assert_true(dealer_start_reading_back(table.dealer));
    g_assert_cmpint(next(&table)->op, ==, OP_READ);
    g_assert_true(dealer_check(table.dealer, &table.slot.request, NULL));
    memcpy(table.slot.request.buffer, earlier, BLOCK);
    g_assert_false(dealer_check(table.dealer, &table.slot.request, &error));
    g_assert_nonnull(strstr(error->message, "stale block at offset 0"));
    clear_table(&table);
}

static void test_every_flipped_byte_is_seen(void)
{
    _Alignas(8) char data[2 * DATA_SECTOR_BYTES];
    const struct stamp stamp = {7, 4096, 9};

    data_fill(data, sizeof data, stamp);
    for (size_t i = 0; i < sizeof data; i++) {
        g_assert_true(data_matches(data, sizeof data, stamp));
        data[i] ^= 1;
        g_assert_false(data_matches(data, sizeof data, stamp));
        data[i] ^= 1;
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/dealer/cover", test_a_random_lap_covers_each_block_once);
    g_test_add_func("/dealer/files", test_files_take_turns);
    g_test_add_func("/dealer/popularity", test_popularity_follows_its_law);
    g_test_add_func("/dealer/rate", test_a_rate_holds_requests_back);
    g_test_add_func("/dealer/lost-write", test_reading_back_finds_a_lost_write);
    g_test_add_func("/dealer/flipped-byte", test_every_flipped_byte_is_seen);
    return g_test_run();
}
