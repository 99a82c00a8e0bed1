#include "base/random.h"
#include "stats/fit.h"
#include "stats/histogram.h"
#include "stats/interval.h"

#include <glib.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>

static void test_quantiles_are_within_one_percent(void)
{
    enum {
        COUNT = 20000
    };
    g_autofree struct histogram *halves = g_new0(struct histogram, 2);
    g_autofree double *exact = g_new(double, COUNT);
    uint64_t random = 1;

    for (int i = 0; i < COUNT; i++) {
        uint64_t ns = 1 + (random_next(&random) >> (21 + random_below(&random, 42)));

        exact[i] = (double)ns;
        histogram_add(&halves[i % 2], ns);
    }
    histogram_merge(&halves[0], &halves[1]);
    gsl_sort(exact, 1, COUNT);
    for (int rank = 1; rank <= COUNT; rank += 37)
        g_assert_cmpfloat_with_epsilon(
            histogram_quantile(halves, (rank - 0.5) / COUNT) / exact[rank - 1], 1, 0.008);
    histogram_add(halves, UINT64_MAX);
    g_assert_cmpuint(histogram_count(halves), ==, COUNT + 1);
}

/* The formula worked by hand: n = 30, variance 1 over n, alpha 0.05; k = (0.0025 / 31)^(1 / 30). */
static void test_confidence_sequence(void)
{
    g_assert_cmpfloat_with_epsilon(sequence_half_width(sqrt(30.0 / 29), 30, 0.05), 0.62145, 1e-4);
    g_assert_true(isinf(sequence_half_width(1, 4, 0.05)));
    g_assert_cmpfloat_with_epsilon(student_half_width(1, 10, 0.05) * sqrt(10), 2.262157, 1e-6);
}

static void test_verdicts(void)
{
    g_assert_cmpint(verdict_of((struct interval){1.1, 1.04, 1.2}, 0.03, true), ==, VERDICT_BETTER);
    g_assert_cmpint(verdict_of((struct interval){1.1, 1.04, 1.2}, 0.03, false), ==, VERDICT_WORSE);
    g_assert_cmpint(verdict_of((struct interval){1.1, 1.02, 1.2}, 0.03, true), ==,
                    VERDICT_UNDECIDED);
    g_assert_cmpint(verdict_of((struct interval){1.02, 1.01, 1.029}, 0.03, true), ==, VERDICT_SAME);
    g_assert_cmpint(verdict_of((struct interval){1.02, 1.01, 1.029}, 0, true), ==, VERDICT_BETTER);
    g_assert_cmpint(verdict_of((struct interval){9, NAN, NAN}, 0.03, true), ==, VERDICT_UNDECIDED);
}

static void test_a_wild_point_does_not_move_the_line(void)
{
    for (int wild = 0; wild < 7; wild++) {
        struct point points[7];

        for (int i = 0; i < 7; i++)
            points[i] = (struct point){20 * i, 500 + 3 * 20 * i + (i == wild ? 4000 : 0)};

        struct line line = fit_line(points, 7);

        g_assert_cmpfloat_with_epsilon(line.intercept, 500, 1e-6);
        g_assert_cmpfloat_with_epsilon(line.slope, 3, 1e-9);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/stats/quantiles", test_quantiles_are_within_one_percent);
    g_test_add_func("/stats/sequence", test_confidence_sequence);
    g_test_add_func("/stats/verdicts", test_verdicts);
    g_test_add_func("/stats/line", test_a_wild_point_does_not_move_the_line);
    return g_test_run();
}
