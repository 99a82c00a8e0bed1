/*
 * Lines of text over a pair of pipes, between ends that keep telling each other that they are
 * there. Helper processes do that, since a thread would slow the timed one.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

/* Control characters, which no message holds, and which may come in the midst of one. */
#define LINE_PULSE '\006'
#define LINE_STOP '\003'

struct line_end {
    int in;
    int out;
    uint64_t silence_ns; /* after which the other end counts as gone */
    GString *received;
    size_t searched; /* so much of that holds no line's end */
    int lifeline;    /* of the pulse; -1 if there is none */
    pid_t pulse;
};

enum hearing {
    HEARD_LINE,
    HEARD_SOMETHING,
    HEARD_NOTHING,
    HEARD_TOO_MUCH,
    HEARD_END,
};

/* It owns the descriptors. */
struct line_end line_open(int in, int out, uint64_t silence_ns);
void line_close(struct line_end *end);

/* Waits a moment at most. With HEARD_LINE, `line` is new text, less its line break. */
enum hearing line_hear(struct line_end *end, size_t most_bytes, char **line);
/* False if the other end is gone, or takes nothing in for as long as a silence. */
bool line_say(const struct line_end *end, const char *text);

/* From now on, several pulses go out in each `silence_ns`, however busy or suspended we are. */
bool line_start_pulse(struct line_end *end, GError **error);
/*
 * From now on, LINE_STOP arrives as SIGINT. The end of the input, or `silence_ns` without any,
 * arrives as SIGTERM and as HEARD_END.
 */
bool line_start_watch(struct line_end *end, GError **error);
