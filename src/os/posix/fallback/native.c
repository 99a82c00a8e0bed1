#include "os/posix/native.h"

#include "os/clock.h"
#include "os/filesystem.h"
#include "os/process.h"

#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

#define MOST_OUTPUT_BYTES (16 * MIB)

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

/* What the command prints between the read and the cut is lost, so this is done seldom. */
void native_output_shorten(int fd, uint64_t kept_bytes)
{
    off_t size = lseek(fd, 0, SEEK_END);

    if (size < (off_t)MOST_OUTPUT_BYTES)
        return;

    g_autofree char *tail = g_malloc(kept_bytes);
    ssize_t length = pread(fd, tail, kept_bytes, size - (off_t)kept_bytes);

    if (ftruncate(fd, 0) == 0 && length > 0)
        (void)!write(fd, tail, (size_t)length);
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
