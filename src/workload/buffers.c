#include "workload/buffers.h"

#include "os/machine.h"

struct shared_page {
    char *start;
    size_t used_bytes; /* it only grows, and the page goes with its last user */
    unsigned users;
};

static GMutex lock;
static struct shared_page *open_page;

static bool make_room(size_t bytes)
{
    if (open_page && open_page->used_bytes + bytes <= HUGE_PAGE_BYTES)
        return true;

    struct shared_page page = {memory_map(HUGE_PAGE_BYTES)};

    if (page.start)
        open_page = g_memdup2(&page, sizeof page);
    return page.start != NULL;
}

struct buffers buffers_take(size_t bytes, bool in_huge_page)
{
    struct buffers buffers = {.bytes = bytes};

    if (!in_huge_page || bytes >= OWN_HUGE_PAGE_BYTES) {
        buffers.start = memory_map(bytes);
        return buffers;
    }
    g_mutex_lock(&lock);
    if (make_room(bytes)) {
        buffers.start = open_page->start + open_page->used_bytes;
        buffers.page = open_page;
        open_page->used_bytes += bytes;
        open_page->users++;
    }
    g_mutex_unlock(&lock);
    return buffers;
}

void buffers_give_back(struct buffers buffers)
{
    struct shared_page *page = buffers.page;

    if (!page) {
        memory_unmap(buffers.start, buffers.bytes);
        return;
    }
    g_mutex_lock(&lock);
    if (--page->users == 0) {
        open_page = page == open_page ? NULL : open_page;
        memory_unmap(page->start, HUGE_PAGE_BYTES);
        g_free(page);
    }
    g_mutex_unlock(&lock);
}

size_t buffers_pinned_bytes(struct buffers buffers)
{
    return buffers.page ? HUGE_PAGE_BYTES : buffers.bytes;
}
