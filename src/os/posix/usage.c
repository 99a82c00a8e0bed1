#include "os/clock.h"
#include "os/cpu.h"
#include "os/posix/native.h"

#include <sys/resource.h>
#include <time.h>

static double own_cpu_ns(void)
{
    struct timespec time;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)timespec_ns(time);
}

static double rusage_cpu_ns(const struct rusage *usage)
{
    return timeval_ns(usage->ru_utime) + timeval_ns(usage->ru_stime);
}

struct own_usage own_usage_read(void)
{
    struct rusage self;
    struct rusage children;

    getrusage(RUSAGE_SELF, &self);
    getrusage(RUSAGE_CHILDREN, &children);
    return (struct own_usage){
        .cpu_ns = own_cpu_ns() + rusage_cpu_ns(&children),
        .user_ns = timeval_ns(self.ru_utime) + timeval_ns(children.ru_utime),
        .context_switches =
            (double)(self.ru_nvcsw + self.ru_nivcsw + children.ru_nvcsw + children.ru_nivcsw),
        .bytes_read = native_usage_block_bytes() * (double)(self.ru_inblock + children.ru_inblock),
        .bytes_written =
            native_usage_block_bytes() * (double)(self.ru_oublock + children.ru_oublock),
    };
}
