#include "runner/steady_size.h"

#include "guard/state.h"
#include "os/clock.h"
#include "os/signals.h"
#include "probe/peers.h"

/* A noted size outlasts a change of speed by this factor, up or down. */
#define LEEWAY 3

/* Not by device, whose name and number may change with a boot. */
static char *note_path(const struct mount *mount, uint64_t fill_limit_ns)
{
    g_autofree char *directory = state_make_directory(NULL);
    g_autofree char *subject =
        g_strdup_printf("%s %s %u %" G_GUINT64_FORMAT, mount->point ? mount->point : "",
                        mount->type ? mount->type : "", peers ? peers->count : 1, fill_limit_ns);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, subject, -1);

    return directory ? g_strdup_printf("%s/%.32s.size", directory, digest) : NULL;
}

/* 0 if there is none. */
static uint64_t recall(const char *path)
{
    g_autofree char *text = NULL;

    return path && g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtoull(text, NULL, 10)
                                                                : 0;
}

static void note(const char *path, uint64_t size_bytes)
{
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT "\n", size_bytes);

    if (path)
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}

/* A fill by the clock takes between half of its limit and all of it. */
static bool grow_to_noted(struct dataset *dataset, struct data_plan *plan, uint64_t noted_bytes,
                          GError **error)
{
    struct data_plan lenient = *plan;
    uint64_t start_ns = clock_now_ns();

    lenient.size_bytes = noted_bytes;
    lenient.fill_limit_ns *= LEEWAY;
    if (!dataset_grow(dataset, &lenient, error))
        return false;
    if (lenient.size_bytes * 2 <= noted_bytes)
        lenient.size_bytes = MAX(lenient.size_bytes / 4, plan->least_bytes);
    else if (clock_now_ns() - start_ns < plan->fill_limit_ns / 2 / LEEWAY)
        return dataset_grow(dataset, plan, error);
    plan->size_bytes = lenient.size_bytes;
    return true;
}

bool steady_size_grow(struct dataset *dataset, struct data_plan *plan, GError **error)
{
    if (!plan->fill_limit_ns || !dataset_is_scratch(dataset))
        return dataset_grow(dataset, plan, error);

    g_autofree char *path = note_path(&dataset->target->mount, plan->fill_limit_ns);
    uint64_t noted_bytes = recall(path);

    if (noted_bytes)
        noted_bytes = CLAMP(noted_bytes, plan->least_bytes, plan->size_bytes);
    if (!(noted_bytes ? grow_to_noted(dataset, plan, noted_bytes, error)
                      : dataset_grow(dataset, plan, error)))
        return false;

    /* The slowest rank decides. */
    double negated = -(double)plan->size_bytes;

    if (!peers_meet(MEETING_DATA, &negated, error))
        return false;
    plan->size_bytes = (uint64_t)-negated;
    if (plan->size_bytes != noted_bytes && peers_leads_node() && !stop_requested())
        note(path, plan->size_bytes);
    return true;
}
