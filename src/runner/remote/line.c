#include "runner/remote/line.h"

#include "base/units.h"
#include "os/process.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOMENT_MS 50
#define PULSES_PER_SILENCE 6
#define CHUNK_BYTES (16 * KIB)

struct line_end line_open(int in, int out, uint64_t silence_ns)
{
    return (struct line_end){in, out, silence_ns, g_string_new(NULL), .lifeline = -1};
}

void line_close(struct line_end *end)
{
    close(end->in);
    close(end->out);
    g_string_free(end->received, true);
    if (end->lifeline < 0)
        return;
    close(end->lifeline);
    /* It may be stuck at a pipe that nobody reads. */
    kill(end->pulse, SIGKILL);
    waitpid(end->pulse, NULL, 0);
}

static bool take_line(struct line_end *end, char **line)
{
    GString *text = end->received;
    const char *stop = memchr(text->str + end->searched, '\n', text->len - end->searched);

    end->searched = stop ? 0 : text->len;
    if (!stop)
        return false;
    *line = g_strndup(text->str, (size_t)(stop - text->str));
    g_string_erase(text, 0, stop + 1 - text->str);
    return true;
}

enum hearing line_hear(struct line_end *end, size_t most_bytes, char **line)
{
    char chunk[CHUNK_BYTES];

    if (take_line(end, line))
        return HEARD_LINE;
    if (end->received->len > most_bytes)
        return HEARD_TOO_MUCH;
    if (poll(&(struct pollfd){end->in, POLLIN}, 1, MOMENT_MS) <= 0)
        return HEARD_NOTHING;

    ssize_t count = read(end->in, chunk, sizeof chunk);

    for (ssize_t i = 0; i < count; i++)
        if (chunk[i] != LINE_PULSE && chunk[i] != LINE_STOP)
            g_string_append_c(end->received, chunk[i]);
    return count > 0 ? HEARD_SOMETHING : HEARD_END;
}

static bool write_all(int fd, const char *bytes, size_t count)
{
    for (ssize_t done; count > 0; bytes += done, count -= (size_t)done)
        if ((done = write(fd, bytes, count)) < 0)
            return false;
    return true;
}

static int milliseconds(uint64_t ns)
{
    return (int)CLAMP(ns / MILLISECOND, 1, G_MAXINT);
}

static bool await_room(const struct line_end *end)
{
    int ready;

    do
        ready = poll(&(struct pollfd){end->out, POLLOUT}, 1, milliseconds(end->silence_ns));
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

/* A pipe that has room takes PIPE_BUF without blocking. */
bool line_say(const struct line_end *end, const char *text)
{
    for (size_t left = strlen(text), count; left > 0; text += count, left -= count) {
        count = MIN(left, PIPE_BUF);
        if (!await_room(end) || !write_all(end->out, text, count))
            return false;
    }
    return true;
}

static bool started(pid_t helper, GError **error)
{
    return helper > 0 || refuse(error, "cannot start a helper process: %s", g_strerror(errno));
}

G_NORETURN static void pulse(int lifeline, int out, uint64_t silence_ns)
{
    while (poll(&(struct pollfd){lifeline, POLLIN}, 1,
                milliseconds(silence_ns / PULSES_PER_SILENCE)) <= 0 &&
           write_all(out, &(char){LINE_PULSE}, 1))
        continue;
    _exit(0);
}

bool line_start_pulse(struct line_end *end, GError **error)
{
    end->pulse = process_fork_helper("iov-pulse", HELPER_READS, end->out, &end->lifeline);
    if (end->pulse == 0)
        pulse(end->lifeline, end->out, end->silence_ns);
    return started(end->pulse, error);
}

static void signal_parent(pid_t parent, int number)
{
    if (getppid() == parent)
        kill(parent, number);
}

/* Pulses are dropped here, or they would fill the pipe while the parent works. */
static bool relay(int in, int out, pid_t parent)
{
    char chunk[CHUNK_BYTES];
    ssize_t count = read(in, chunk, sizeof chunk);
    size_t kept = 0;

    for (ssize_t i = 0; i < count; i++) {
        if (chunk[i] == LINE_STOP)
            signal_parent(parent, SIGINT);
        else if (chunk[i] != LINE_PULSE)
            chunk[kept++] = chunk[i];
    }
    return count > 0 && write_all(out, chunk, kept);
}

G_NORETURN static void watch(int in, int out, pid_t parent, uint64_t silence_ns)
{
    struct pollfd both[] = {{in, POLLIN}, {out, 0}};
    int ready;

    while ((ready = poll(both, G_N_ELEMENTS(both), milliseconds(silence_ns))) != 0)
        if (ready > 0 && (both[1].revents || !relay(in, out, parent)))
            break;
    signal_parent(parent, SIGTERM);
    _exit(0);
}

bool line_start_watch(struct line_end *end, GError **error)
{
    int in = end->in;
    pid_t parent = getpid();
    pid_t child = process_fork_helper("iov-listener", HELPER_WRITES, in, &end->in);

    if (child == 0)
        watch(in, end->in, parent, end->silence_ns);
    return started(child, error);
}
