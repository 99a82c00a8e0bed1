/* Replays inputs/TARGET/NAME through each target. A seed is an input that must be accepted. */
#include "fuzz.h"

static void replay(const char *folder, const char *target)
{
    g_autoptr(GDir) inputs = g_dir_open(folder, 0, NULL);
    fuzz_target *run = fuzz_begin(target);
    unsigned seeds = 0;

    for (const char *name; (name = g_dir_read_name(inputs));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *text = NULL;
        bool is_seed = g_str_has_prefix(name, "seed-");
        gsize length;

        g_assert_true(g_file_get_contents(path, &text, &length, NULL));
        g_printerr("%s/%s\n", target, name);

        g_autoptr(GString) input = g_string_new_len(text, (gssize)length);

        if (!run(input) && is_seed)
            g_error("%s is refused, so it no longer leads anywhere", path);
        seeds += is_seed;
    }
    g_assert_cmpuint(seeds, >, 0);
}

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, ==, 2);

    g_autofree char *root = g_canonicalize_filename(argv[1], NULL);
    g_autoptr(GDir) targets = g_dir_open(root, 0, NULL);

    g_assert_nonnull(targets);
    for (const char *target; (target = g_dir_read_name(targets));) {
        g_autofree char *folder = g_build_filename(root, target, NULL);

        replay(folder, target);
    }
    return 0;
}
