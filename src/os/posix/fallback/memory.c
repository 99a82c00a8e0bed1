#include "os/machine.h"

#include <string.h>
#include <sys/mman.h>

/* What other programs hold is unknown, so half is left to them. */
uint64_t memory_available_bytes(void)
{
    return (uint64_t)(memory_total_bytes() / 2);
}

/* The guardian is a fork. Private pages would be copied after it, in the middle of a slice. */
void *memory_map(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    return memory == MAP_FAILED ? NULL : memset(memory, 0, bytes);
}

void memory_unmap(void *memory, size_t bytes)
{
    if (memory)
        munmap(memory, bytes);
}
