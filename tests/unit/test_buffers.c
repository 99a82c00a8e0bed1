#include "os/machine.h"
#include "workload/buffers.h"
#include "workload/data.h"

#include <string.h>

#define JOBS 64
#define PAGE_BYTES (4 * KIB)

static void test_jobs_never_overlap(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    struct buffers held[JOBS] = {0};

    for (int turn = 0; turn < 600; turn++) {
        int job = g_rand_int_range(dice, 0, JOBS);
        struct buffers *own = &held[job];
        size_t bytes = PAGE_BYTES * (size_t)g_rand_int_range(dice, 1, 300);

        for (size_t at = 0; at < own->bytes; at += PAGE_BYTES)
            g_assert_cmpint(own->start[at], ==, job + 1);
        buffers_give_back(*own);
        *own = buffers_take(bytes, g_rand_boolean(dice));
        g_assert_cmpuint((uintptr_t)own->start % PAGE_BYTES, ==, 0);
        g_assert_true(data_is_zero(own->start, bytes));
        memset(own->start, job + 1, bytes);
    }
    for (int job = 0; job < JOBS; job++)
        buffers_give_back(held[job]);
}

static void test_small_buffers_fill_a_page_before_the_next(void)
{
    g_autoptr(GHashTable) pages = g_hash_table_new(NULL, NULL);
    struct buffers held[JOBS];

    for (int job = 0; job < JOBS; job++) {
        held[job] = buffers_take(128 * KIB, true);
        g_hash_table_add(pages, held[job].page);
    }
    g_assert_cmpuint(g_hash_table_size(pages), ==, 128 * KIB * JOBS / (2 * MIB));
    for (int job = 0; job < JOBS; job++)
        buffers_give_back(held[job]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/buffers/jobs-never-overlap", test_jobs_never_overlap);
    g_test_add_func("/buffers/share-pages", test_small_buffers_fill_a_page_before_the_next);
    return g_test_run();
}
