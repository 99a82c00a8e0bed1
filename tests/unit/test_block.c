/* Finding the disks under a volume, in a tree laid out as /sys is. */
#include "os/block.h"

#include <glib/gstdio.h>
#include <unistd.h>

/* GLib's own isolated directories leak from the second test on. */
static char *root;

static char *path_of(const char *name)
{
    char *path = g_build_filename(root, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);

    g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
    return path;
}

static void put(const char *name, const char *text)
{
    g_autofree char *path = path_of(name);

    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static void put_link(const char *name, const char *destination)
{
    g_autofree char *path = path_of(name);

    g_assert_no_errno(symlink(destination, path));
}

/* A volume on a mirror of two partitions and a whole disk. */
static void test_counters_come_from_the_leaves(void)
{
    g_autoptr(block_stack_t) stack = block_stack_new();
    g_autofree char *volume = path_of("virtual/dm-0");
    struct counters counters = counters_unknown();

    put("pci/irq", "11\n");
    put("pci/msi_irqs/24", "msi\n");
    put("pci/host/sda/stat", "900 0 9000 0 900 0 9000 0 0 0 0 0 0 0 0 7 0\n");
    put("pci/host/sda/sda2/stat", "10 0 80 5 20 0 160 6 0 0 0 0 0 0 0 0 0\n");
    put("pci/host/sda/sda2/partition", "2\n");
    put("pci/host/sda/sda2/inflight", "       3        1\n");
    put("pci/host/sda/sda3/stat", "0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n");
    put("pci/host/sda/sda3/partition", "3\n");
    put("pci/host/sda/sda3/inflight", "       0        0\n");
    put("pci/host/sdb/stat", "1 0 8 1 20 0 160 6 0 0 0 0 0 0 0 2 0\n");
    put("pci/host/sdb/inflight", "       0        2\n");
    put("virtual/dm-0/stat", "5000 0 5000 0 5000 0 5000 0 0 0 0\n");
    put_link("virtual/dm-0/slaves/md0", "../../md0");
    put_link("virtual/md0/slaves/sda2", "../../../pci/host/sda/sda2");
    put_link("virtual/md0/slaves/sda3", "../../../pci/host/sda/sda3");
    put_link("virtual/md0/slaves/sdb", "../../../pci/host/sdb");

    block_stack_add(stack, volume);
    block_read_counters(stack, &counters);
    g_assert_cmpuint(stack->leaves->len, ==, 3);
    g_assert_cmpfloat(counters.of[COUNTER_DEVICE_READS], ==, 11);
    g_assert_cmpfloat(counters.of[COUNTER_DEVICE_BYTES_WRITTEN], ==, 320 * 512);
    g_assert_cmpfloat(counters.of[COUNTER_DEVICE_FLUSHES], ==, 9);
    g_assert_cmpfloat(block_in_flight(stack), ==, 6);
    g_assert_cmpuint(g_array_index(stack->interrupt_lines, unsigned, 0), ==, 24);

    put("pci/host/sdb/queue/iostats", "0\n");
    counters = counters_unknown();
    block_read_counters(stack, &counters);
    g_assert_false(is_known(counters.of[COUNTER_DEVICE_READS]));
}

static void test_times_that_wrap_still_rise(void)
{
    g_autoptr(block_stack_t) stack = block_stack_new();
    g_autofree char *disk = path_of("sda");
    struct counters before = counters_unknown();
    struct counters after = counters_unknown();
    struct counters window = counters_unknown();

    put("sda/stat", "10 0 80 4294967290 0 0 0 7 0 100 4294967295\n");
    block_stack_add(stack, disk);
    block_read_counters(stack, &before);
    put("sda/stat", "20 0 160 4 0 0 0 7 0 110 9\n");
    block_read_counters(stack, &after);
    counters_add_change(&window, &before, &after);
    g_assert_cmpfloat(window.of[COUNTER_DEVICE_READ_NS], ==, 10e6);
    g_assert_cmpfloat(window.of[COUNTER_DEVICE_QUEUE_NS], ==, 10e6);
    g_assert_cmpfloat(window.of[COUNTER_DEVICE_BUSY_NS], ==, 10e6);
    g_assert_cmpfloat(window.of[COUNTER_DEVICE_WRITE_NS], ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    root = g_dir_make_tmp("test-block-XXXXXX", NULL);
    g_test_add_func("/block/leaves", test_counters_come_from_the_leaves);
    g_test_add_func("/block/wrap", test_times_that_wrap_still_rise);

    int status = g_test_run();

    g_assert_true(g_spawn_sync(NULL, (char *[]){"rm", "-r", root, NULL}, NULL, G_SPAWN_SEARCH_PATH,
                               NULL, NULL, NULL, NULL, NULL, NULL));
    return status;
}
