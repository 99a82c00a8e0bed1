#include "probe/peers.h"

#include "os/clock.h"

const struct peers *peers;

static uint64_t own_ns;

enum attendance {
    ALL_AGREE,
    SOME_DIFFER,
    OUT_OF_REACH,
};

static enum attendance attend(enum meeting reason, double *most, bool eager)
{
    double values[] = {reason, -(double)reason, most ? *most : 0};

    if (!peers->most(values, G_N_ELEMENTS(values), eager))
        return OUT_OF_REACH;
    if (most)
        *most = values[2];
    return values[0] == -values[1] ? ALL_AGREE : SOME_DIFFER;
}

/* The rank that is missing has an error of its own to tell. */
bool peers_meet(enum meeting reason, double *most, GError **error)
{
    return !peers || attend(reason, most, false) == ALL_AGREE || interrupted(error);
}

bool peers_finish(void)
{
    enum attendance attendance;

    while ((attendance = attend(MEETING_DONE, NULL, false)) == SOME_DIFFER)
        continue;
    return attendance == ALL_AGREE;
}

GBytes *peers_pass(GBytes *own, GError **error)
{
    unsigned next = (peers->rank + peers->reach) % peers->count;
    unsigned before = (peers->rank + peers->count - peers->reach) % peers->count;
    GBytes *theirs = NULL;

    if (peers_meet(MEETING_DATA, NULL, error) && !peers->exchange(own, next, &theirs, before))
        (void)interrupted(error);
    return theirs;
}

unsigned peers_parent(void)
{
    return peers->rank & (peers->rank - 1);
}

GArray *peers_children(void)
{
    GArray *children = g_array_new(false, false, sizeof(unsigned));

    for (unsigned step = 1; !(peers->rank & step) && peers->rank + step < peers->count; step *= 2)
        g_array_prepend_vals(children, &(unsigned){peers->rank + step}, 1);
    return children;
}

GBytes *peers_spread(GBytes *own)
{
    g_autoptr(GBytes) bytes = peers->rank ? NULL : g_bytes_ref(own);
    g_autoptr(GArray) children = peers_children();

    if (peers->rank && !peers->exchange(NULL, 0, &bytes, peers_parent()))
        return NULL;
    for (guint i = 0; i < children->len; i++)
        if (!peers->exchange(bytes, g_array_index(children, unsigned, i), NULL, 0))
            return NULL;
    return g_steal_pointer(&bytes);
}

/*
 * No rank leaves a meeting before all have come to it. So from a rank's coming to its own end is
 * at least as long as from the earliest start, and no clocks need agree. The first meeting makes
 * the second short.
 */
uint64_t peers_open_window(void)
{
    if (!peers)
        return 0;
    attend(MEETING_WINDOW, NULL, true);

    uint64_t opened_ns = clock_now_ns();

    attend(MEETING_WINDOW, NULL, true);
    return opened_ns;
}

uint64_t peers_close_window(uint64_t opened_ns, uint64_t start_ns, uint64_t end_ns)
{
    double span_ns = (double)(end_ns - opened_ns);

    if (!peers)
        return end_ns - start_ns;
    own_ns += end_ns - start_ns;
    attend(MEETING_WINDOW, &span_ns, false);
    return (uint64_t)span_ns;
}

uint64_t peers_take_own_ns(void)
{
    uint64_t ns = own_ns;

    own_ns = 0;
    return ns;
}
