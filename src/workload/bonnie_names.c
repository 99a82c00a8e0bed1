/* bonnie++'s parts on names: many empty files in one directory, created, looked at and deleted. */
#include "base/random.h"
#include "workload/bonnie.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_LETTERS 12

/* A serial number and some letters. With the letters in front, names sort in no order. */
static void invent_names(struct bonnie *bonnie)
{
    uint64_t random = 0;

    for (unsigned i = 0; i < bonnie->work.files; i++) {
        char letters[MOST_LETTERS + 1] = "";
        bool in_front = bonnie->part->random;

        for (uint64_t left = 1 + random_below(&random, MOST_LETTERS); left-- > 0;)
            letters[left] = (char)('a' + random_below(&random, 'z' - 'a' + 1));
        g_snprintf(bonnie->names[i].text, BONNIE_NAME_BYTES, "%s%010x%s", in_front ? letters : "",
                   i, in_front ? "" : letters);
    }
}

static void shuffle_names(struct bonnie *bonnie)
{
    unsigned count = bonnie->work.files;
    g_autofree struct bonnie_name *before = g_memdup2(bonnie->names, count * sizeof *before);
    g_autofree unsigned *order = g_new(unsigned, count);

    random_order(&bonnie->site->workshop->random, order, count);
    for (unsigned i = 0; i < count; i++)
        bonnie->names[i] = before[order[i]];
}

static bool list_names(struct bonnie *bonnie, GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(bonnie->tree->path, 0, NULL);
    unsigned count = 0;

    for (const char *name;
         folder && count < bonnie->work.files && (name = g_dir_read_name(folder));)
        g_strlcpy(bonnie->names[count++].text, name, BONNIE_NAME_BYTES);
    return count == bonnie->work.files ||
           fail(error, "%s: a directory lists %u of the %u scratch files that were made in it",
                bonnie->tree->parent->name, count, bonnie->work.files);
}

/* "Sequential" is the order in which the directory lists them. */
bool bonnie_order_names(struct bonnie *bonnie, GError **error)
{
    if (bonnie->part->kind == OP_CREATE)
        invent_names(bonnie);
    else if (bonnie->part->random)
        shuffle_names(bonnie);
    else
        return list_names(bonnie, error);
    return true;
}

static bool visit(const struct tree *tree, const char *name, enum op_kind kind, GError **error)
{
    struct open_file file = {tree, name};
    struct stat status;

    if (stop_requested())
        return interrupted(error);
    if (kind == OP_CREATE)
        return file_open(&file, O_WRONLY | O_CREAT | O_EXCL, error) &&
               file_close(&file, true, error);
    return (kind == OP_STAT ? fstatat(tree->fd, name, &status, 0) : unlinkat(tree->fd, name, 0)) ==
               0 ||
           tree_failed(tree, op_kind_names[kind], name, error);
}

bool bonnie_visit_names(struct bonnie *bonnie, GError **error)
{
    struct hand *hand = bonnie->hands->pdata[0];
    enum op_kind kind = bonnie->part->kind;

    hand_start(hand);
    for (unsigned i = 0; i < bonnie->work.files; i++) {
        if (!visit(bonnie->tree, bonnie->names[i].text, kind, error))
            return false;
        hand_count(hand, kind);
    }
    if (kind == OP_STAT)
        return true;

    uint64_t start_ns = clock_now_ns();
    bool flushed = filesystem_sync(bonnie->tree->fd);

    bonnie->flush_ns = (double)(clock_now_ns() - start_ns);
    return flushed || tree_failed(bonnie->tree, "flush", ".", error);
}
