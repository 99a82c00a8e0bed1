/*
 * Memory for a job's requests. A request within a huge page is one segment to the driver, rather
 * than one for each 4 KiB, so jobs whose buffers are too small for such a page can share one.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct buffers {
    char *start;
    size_t bytes;
    struct shared_page *page; /* NULL if they are mapped by themselves */
};

/* Zeroed, present and aligned to pages; `bytes` is whole pages. No `start` if there is no room. */
struct buffers buffers_take(size_t bytes, bool in_huge_page);
void buffers_give_back(struct buffers buffers);

/* What the kernel would hold against the limit on locked memory. */
size_t buffers_pinned_bytes(struct buffers buffers);
