#include "os/posix/native.h"

#include "os/clock.h"
#include "os/filesystem.h"
#include "os/process.h"

#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

#define MOST_OUTPUT_BYTES (256 * MIB)

void clock_sharpen_sleeps(void)
{
}

bool native_counter_is_trusted(void)
{
    return false;
}

int native_output_open(void)
{
    return file_open_unnamed(g_get_tmp_dir());
}

/* A file cannot lose its start alone, and a tail put back could land after newer output. */
void native_output_shorten(int fd, uint64_t kept_bytes)
{
    (void)kept_bytes;
    if (lseek(fd, 0, SEEK_END) > (off_t)MOST_OUTPUT_BYTES)
        (void)!ftruncate(fd, 0);
}

double native_peak_memory_kib(void)
{
    struct rusage own;

    return getrusage(RUSAGE_SELF, &own) == 0 ? (double)own.ru_maxrss : NAN;
}

double native_usage_block_bytes(void)
{
    return NAN;
}

void native_name_process(const char *name)
{
    (void)name;
}

void process_files_leave(void)
{
}
