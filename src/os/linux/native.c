#include "os/posix/native.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/process.h"
#include "os/sysfs.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

void clock_sharpen_sleeps(void)
{
    prctl(PR_SET_TIMERSLACK, 1UL);
}

/* The kernel keeps time by the counter only once it has found it steady and in step on all CPUs. */
bool native_counter_is_trusted(void)
{
    g_autofree char *source =
        sysfs_text("/sys/devices/system/clocksource/clocksource0", "current_clocksource");

    return text_equal(source, "tsc");
}

int native_output_open(void)
{
    return memfd_create("output", MFD_CLOEXEC);
}

void native_output_shorten(int fd, uint64_t kept_bytes)
{
    off_t old = lseek(fd, 0, SEEK_END) - (off_t)kept_bytes;

    if (old > 0)
        (void)fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, old);
}

double native_peak_memory_kib(void)
{
    g_autofree char *own = sysfs_text("/proc/self", "status");

    return sysfs_field(own, "VmHWM:");
}

double native_usage_block_bytes(void)
{
    return 512;
}

void native_name_process(const char *name)
{
    prctl(PR_SET_NAME, name);
}

void process_files_leave(void)
{
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE);
}
