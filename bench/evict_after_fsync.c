/*
 * Preloaded into bonnie++, which ends each phase with fsync. The next phase then starts cold, as
 * it otherwise does only with a file twice the size of memory.
 */
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int fd)
{
    int result = (int)syscall(SYS_fsync, fd);

    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    return result;
}
