#include "workload/pattern.h"

#include <glib.h>
#include <math.h>

static void check_passes(uint64_t count, bool random)
{
    g_autofree guint8 *visits = g_new0(guint8, count);
    struct pattern pattern;

    pattern_init(&pattern, 1000, count, random, count);
    for (guint8 pass = 0; pass < 3; pass++) {
        for (uint64_t i = 0; i < count; i++) {
            g_assert_cmpuint(pattern_left_in_pass(&pattern), ==, count - i);

            uint64_t block = pattern_next(&pattern) - 1000;

            g_assert_cmpuint(block, <, count);
            g_assert_true(random || block == i);
            g_assert_cmpuint(visits[block]++, ==, pass);
        }
    }
}

static void check_lanes(uint64_t count, uint64_t run, double share, GRand *dice)
{
    g_autofree guint8 *visits = g_new0(guint8, count);
    struct pattern pattern;

    pattern_init(&pattern, 1000, count, false, 0);
    for (guint8 pass = 0; pass < 3; pass++) {
        uint64_t expected[2] = {0};
        uint64_t jumps = 0;

        for (uint64_t i = 0; i < count; i++) {
            bool second = g_rand_double(dice) < share;

            g_assert_cmpuint(pattern_left_in_pass(&pattern), ==, count - i);

            uint64_t block = pattern_next_in_lane(&pattern, second, run) - 1000;

            g_assert_cmpuint(block, <, count);
            g_assert_cmpuint(visits[block]++, ==, pass);
            jumps += block != expected[second];
            expected[second] = block + 1;
        }
        /* One for each run, and the last run may be shared. */
        g_assert_cmpuint(jumps, <=, count / run + run + 1);
    }
}

static void test_each_kind_of_a_mix_is_sequential(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);

    for (uint64_t count = 1; count < 70000; count = count < 40 ? count + 1 : count * 2 - 1)
        for (int percent = 0; percent <= 100; percent += 25)
            for (uint64_t run = 1; run <= 256; run *= 16)
                check_lanes(count, run, percent / 100.0, dice);
}

static void test_each_block_once_in_a_pass(void)
{
    for (uint64_t count = 1; count < 70000; count = count < 300 ? count + 1 : count * 2 - 1) {
        check_passes(count, true);
        check_passes(count, false);
    }
}

/* Between uniform points on a line, the mean distance is a third of its length. */
static void test_a_huge_range_is_covered_evenly(void)
{
    const uint64_t count = (UINT64_C(1) << 32) + 12345;
    const int draws = 100000;
    double sixteenths[16] = {0};
    double distance = 0;
    double last = 0;
    struct pattern pattern;

    pattern_init(&pattern, 0, count, true, 1);
    for (int i = 0; i < draws; i++) {
        double place = (double)pattern_next(&pattern) / (double)count;

        sixteenths[(int)(place * 16)]++;
        distance += fabs(place - last);
        last = place;
    }
    g_assert_cmpfloat_with_epsilon(distance / draws, 1.0 / 3, 0.005);
    for (int i = 0; i < 16; i++)
        g_assert_cmpfloat_with_epsilon(sixteenths[i] / draws, 1.0 / 16, 0.004);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pattern/once-a-pass", test_each_block_once_in_a_pass);
    g_test_add_func("/pattern/even", test_a_huge_range_is_covered_evenly);
    g_test_add_func("/pattern/lanes", test_each_kind_of_a_mix_is_sequential);
    return g_test_run();
}
