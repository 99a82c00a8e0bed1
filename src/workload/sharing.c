#include "workload/sharing.h"

#include "probe/peers.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

/* What a reader must know. All ranks run one binary, so it travels as it is. */
struct deed {
    uint64_t run;
    uint64_t start_bytes;
    uint64_t file_bytes;
    size_t latest_write_bytes;
    char path[];
};

static int open_within(const struct target *target, const char *within, GError **error)
{
    g_autofree char *path = g_build_filename(target->path, within, NULL);
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0)
        error_set(error, STATUS_REFUSED,
                  "cannot open the file that another rank made in %s: %s. All ranks must see one "
                  "and the same directory there",
                  target->name, g_strerror(errno));
    return fd;
}

bool sharing_join_file(struct dataset *dataset, GError **error)
{
    const char *within = peers->rank ? "" : dataset->path_within;
    g_autoptr(GBytes) own = g_bytes_new(within, strlen(within) + 1);

    if (!peers_meet(MEETING_DATA, NULL, error))
        return false;

    g_autoptr(GBytes) first = peers_spread(own);

    if (!first || peers->rank == 0)
        return first || interrupted(error);
    dataset->path_within = g_strdup(g_bytes_get_data(first, NULL));
    dataset->files[0].fd = open_within(dataset->target, dataset->path_within, error);
    dataset->file_count = dataset->files[0].fd >= 0;
    return dataset->file_count > 0;
}

static GBytes *deed_of(const struct dataset *own)
{
    size_t length = strlen(own->path_within) + 1;
    struct deed *deed = g_malloc(sizeof *deed + length);

    *deed = (struct deed){own->run, own->start_bytes, own->file_bytes, own->latest_write_bytes};
    memcpy(deed->path, own->path_within, length);
    return g_bytes_new_take(deed, sizeof *deed + length);
}

static bool borrow_ledger(const struct dataset *own, struct dataset *borrowed, GError **error)
{
    size_t length;
    void *times = ledger_times(own->ledgers[0], &length);
    g_autoptr(GBytes) ours = g_bytes_new_static(times, length);

    if (length > PEERS_MOST_BYTES)
        return refuse(error, "ranks can verify less than 256 GiB each; give a smaller --size");

    g_autoptr(GBytes) theirs = peers_pass(ours, error);

    if (!theirs || !dataset_start_ledgers(borrowed, error))
        return false;
    times = ledger_times(borrowed->ledgers[0], &length);
    memcpy(times, g_bytes_get_data(theirs, NULL), MIN(length, g_bytes_get_size(theirs)));
    return true;
}

static bool renew(struct dataset *own, struct dataset **borrowed, GError **error)
{
    g_autoptr(GBytes) ours = deed_of(own);
    g_autoptr(GBytes) theirs = dataset_flush(own, error) ? peers_pass(ours, error) : NULL;

    if (!theirs)
        return false;

    const struct deed *deed = g_bytes_get_data(theirs, NULL);
    int fd = *borrowed ? (*borrowed)->files[0].fd : open_within(own->target, deed->path, error);

    if (fd < 0)
        return false;
    *borrowed = *borrowed ? *borrowed : dataset_of_another(own->target, fd);
    (*borrowed)->run = deed->run;
    (*borrowed)->start_bytes = deed->start_bytes;
    (*borrowed)->file_bytes = deed->file_bytes;
    (*borrowed)->latest_write_bytes = deed->latest_write_bytes;
    (*borrowed)->warm_bytes = 0;
    file_evict(fd);
    own->changed = false;
    return !own->ledgers[0] || borrow_ledger(own, *borrowed, error);
}

bool sharing_borrow(struct dataset *own, struct dataset **borrowed, GError **error)
{
    double any_changed = own->changed || !*borrowed;

    return peers_meet(MEETING_DATA, &any_changed, error) &&
           (any_changed == 0 || renew(own, borrowed, error));
}
