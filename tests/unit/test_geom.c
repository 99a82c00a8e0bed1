/* FreeBSD's list of disks and volumes, laid out as its kernel prints it. */
#include "os/freebsd/geom.h"

#include <math.h>

static const char table[] =
    "0 DISK ada1 2000398934016 4096 hd 16 sc 63\n"
    "1 MIRROR mirror/gm0 500107861504 4096\n"
    "0 DISK ada0 500107862016 512 hd 16 sc 63\n"
    "1 PART ada0p2 499570991104 512 i 2 o 536870912 ty freebsd-ufs xs GPT xt 516e7cb6\n"
    "2 LABEL gpt/old root 499570991104 512 i 0 o 0\n"
    "2 MIRROR mirror/gm0 500107861504 4096\n"
    "1 PART ada0p1 524288 512 i 1 o 20480 ty freebsd-boot xs GPT xt 83bd6b9d\n"
    "7 PART orphan 1 1\n"
    "0 MD md0 1048576 512 u 0 s 512 f 0 fs 0 l 1048576 t swap\n";

static void test_each_lies_on_the_one_before(void)
{
    g_autoptr(GPtrArray) all = geom_parse(table);
    const struct provider *label = geom_find(all, "/dev/gpt/old root", NULL);

    g_assert_cmpuint(all->len, ==, 8);
    g_assert_true(isnan(label->start_bytes));
    g_assert_cmpfloat(label->below->start_bytes, ==, 536870912);
    g_assert_cmpfloat(geom_disk_of(label)->size_bytes, ==, 500107862016);
    g_assert_cmpstr(geom_find(all, "/dev/ada0p1", NULL)->below->node, ==, "/dev/ada0");
    g_assert_cmpstr(geom_find(all, "/dev/mirror/gm0", "/dev/ada0")->below->node, ==, "/dev/ada0p2");
    g_assert_cmpfloat(geom_find(all, "/dev/mirror/gm0", "/dev/ada1")->below->sector_bytes, ==,
                      4096);
    g_assert_null(geom_find(all, "/dev/md0", NULL)->below);
    g_assert_null(geom_find(all, "/dev/md0", "/dev/ada0"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/geom/layers", test_each_lies_on_the_one_before);
    return g_test_run();
}
