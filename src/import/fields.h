/* Lines, the fields in them, and the numbers in those, without copying. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct span {
    const char *start;
    const char *end;
};

static inline int span_length(struct span span)
{
    return (int)(span.end - span.start);
}

/* Ignoring case. */
bool span_is(struct span span, const char *word);
bool span_has(struct span span, char letter);

/* Takes the next line from `rest`, less its ending (LF, CRLF or CR) and any # comment. */
bool next_line(struct span *rest, struct span *line);

/* Takes the next field from `line`, less blanks and quotes. A `separator` of ' ' is any blanks. */
bool next_field(struct span *line, char separator, struct span *field);

/* The whole of `field` as a finite number, with `point` before its decimals. */
bool field_number(struct span field, char point, double *number);
/* Text that was copied from a web page has them. Each becomes two blanks. */
void blank_no_break_spaces(char *text);
