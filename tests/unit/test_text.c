#include "base/random.h"
#include "base/text.h"
#include "base/units.h"
#include "import/fields.h"
#include "report/terminal.h"

#include <string.h>

static void test_sizes_and_times(void)
{
    static const struct {
        const char *text;
        uint64_t value;
    } sizes[] = {{"1", 1},       {"4k", 4096},      {"4KiB", 4096},
                 {"4 kB", 4096}, {"1.5M", 1572864}, {"16t", 17592186044416},
                 {"512b", 512}},
      times[] = {{"2", 2000000000},
                 {"2s", 2000000000},
                 {"500ms", 500000000},
                 {"1m", 60000000000},
                 {".5", 500000000}};
    static const char *const neither[] = {"",    "0",  "-1", "1e30", "nan",
                                          "inf", "4x", "k",  "1,5",  "4kk"};
    uint64_t value;

    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_assert_true(parse_size(sizes[i].text, &value, NULL));
        g_assert_cmpuint(value, ==, sizes[i].value);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        g_assert_true(parse_duration(times[i].text, &value, NULL));
        g_assert_cmpuint(value, ==, times[i].value);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(neither); i++)
        g_assert_false(parse_size(neither[i], &value, NULL) ||
                       parse_duration(neither[i], &value, NULL));
}

static void test_figures_keep_three_digits(void)
{
    g_assert_cmpstr(format_value(1.424e9, UNIT_BYTES_PER_S).text, ==, "1.42 GB/s");
    g_assert_cmpstr(format_value(999.6, UNIT_NS).text, ==, "1.00 us");
    g_assert_cmpstr(format_value(171499, UNIT_OPS_PER_S).text, ==, "171k/s");
    g_assert_cmpstr(format_value(4096, UNIT_BYTES).text, ==, "4 KiB");
    g_assert_cmpstr(format_value(1500.76, UNIT_SECONDS).text, ==, "1501 s");
}

static void test_numbers_parse_as_the_c_library_does(void)
{
    uint64_t random = 3;

    for (int i = 0; i < 20000; i++) {
        double wanted = ((double)random_next(&random) - 0x1p63) /
                        (double)(UINT64_C(1) << random_below(&random, 64));
        g_autofree char *text =
            g_strdup_printf(i % 4 ? "%.*f" : "%.*e", (int)random_below(&random, 12), wanted);
        double number;

        g_assert_true(field_number((struct span){text, text + strlen(text)}, '.', &number));
        g_assert_cmpfloat(number, ==, strtod(text, NULL));
    }
}

static void test_text_stays_text(void)
{
    g_autofree char *safe = text_printable("a\033[2J\r\xff\xc2\x9b\xc3\xa9", false);
    g_autofree char *fitted = terminal_fit("\xe6\x97\xa5\xe6\x9c\xac\xe8\xaa\x9e/long/path/x", 11);

    g_assert_cmpstr(safe, ==, "a\\x1b[2J\\x0d\xef\xbf\xbd\\x9b\xc3\xa9");
    g_assert_cmpstr(fitted, ==, "\xe6\x97\xa5\xe6\x9c\xac...th/x");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/sizes-and-times", test_sizes_and_times);
    g_test_add_func("/text/figures", test_figures_keep_three_digits);
    g_test_add_func("/text/numbers", test_numbers_parse_as_the_c_library_does);
    g_test_add_func("/text/stays-text", test_text_stays_text);
    return g_test_run();
}
