/* POSIX has no way from a file to its disk, so every stack is empty. */
#include "os/block.h"

#include "base/list.h"
#include "os/disk.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

bool block_is_device(const struct stat *status)
{
    return S_ISBLK(status->st_mode);
}

char *block_device_of(dev_t number)
{
    return NULL;
}

struct block_stack *block_stack_of(int fd)
{
    return block_stack_new();
}

void block_stack_add(struct block_stack *stack, const char *device)
{
}

char *block_whole_disk(const char *device)
{
    return g_strdup(device);
}

void block_read_counters(const struct block_stack *stack, struct counters *counters)
{
}

double block_in_flight(const struct block_stack *stack)
{
    return NAN;
}

GPtrArray *disk_list(const char *root)
{
    return LIST_OF(g_free);
}

void disk_add_facts(const char *disk, json_t *facts)
{
}

bool disk_add_route(const char *top, const char *leaf, json_t *facts)
{
    return false;
}
