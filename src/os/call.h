/*
 * read and write, made in place. The kernel wipes the CPU's record of calls on its way back, so
 * each function that returns after a system call costs a wrong guess.
 */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <unistd.h>

#if defined(__linux__) && defined(__x86_64__) && !defined(PORTABLE_PLATFORM)
#include <sys/syscall.h>

static inline int64_t call_transfer(int64_t number, int fd, const void *buffer, size_t length)
{
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"((int64_t)fd), "S"(buffer), "d"(length)
                     : "rcx", "r11", "memory");
    return number;
}

/* Both return the bytes done, or -errno. */
static inline int64_t call_read(int fd, void *buffer, size_t length)
{
    return call_transfer(SYS_read, fd, buffer, length);
}

static inline int64_t call_write(int fd, const void *buffer, size_t length)
{
    return call_transfer(SYS_write, fd, buffer, length);
}
#else
static inline int64_t call_read(int fd, void *buffer, size_t length)
{
    ssize_t done = read(fd, buffer, length);

    return done < 0 ? -errno : done;
}

static inline int64_t call_write(int fd, const void *buffer, size_t length)
{
    ssize_t done = write(fd, buffer, length);

    return done < 0 ? -errno : done;
}
#endif
