#include "import/fields.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#define LONGEST_NUMBER 400
#define EXACT_DIGITS 15

bool span_is(struct span span, const char *word)
{
    size_t length = (size_t)span_length(span);

    return strlen(word) == length && g_ascii_strncasecmp(span.start, word, length) == 0;
}

bool span_has(struct span span, char letter)
{
    return memchr(span.start, letter, (size_t)span_length(span)) != NULL;
}

void blank_no_break_spaces(char *text)
{
    for (char *at = text; (at = strstr(at, "\xc2\xa0"));)
        at[0] = at[1] = ' ';
}

bool next_line(struct span *rest, struct span *line)
{
    const char *at = rest->start;

    if (at >= rest->end)
        return false;
    /* A # within a word, as in a heading "run#", starts no comment. */
    while (
        at < rest->end && *at != '\n' && *at != '\r' &&
        (*at != '#' || (at > rest->start && !g_ascii_isspace(at[-1]) && !g_ascii_isdigit(at[-1]))))
        at++;
    *line = (struct span){rest->start, at};
    while (at < rest->end && *at != '\n' && *at != '\r')
        at++;
    rest->start = at + (at + 1 < rest->end && at[0] == '\r' && at[1] == '\n' ? 2 : at < rest->end);
    return true;
}

static bool is_blank(char letter, char separator)
{
    return letter == ' ' || (letter == '\t' && separator != '\t');
}

bool next_field(struct span *line, char separator, struct span *field)
{
    const char *at = line->start;

    /* A start past the end marks a line whose last field, perhaps empty, has been taken. */
    if (at > line->end)
        return false;
    while (at < line->end && is_blank(*at, separator))
        at++;
    if (at == line->end && separator == ' ')
        return false;

    const char *closing =
        at < line->end && *at == '"' ? memchr(at + 1, '"', (size_t)(line->end - at - 1)) : NULL;

    field->start = closing ? at + 1 : at;
    for (at = closing ? closing : at; at < line->end; at++)
        if (*at == separator || (separator == ' ' && *at == '\t'))
            break;
    field->end = closing ? closing : at;
    while (field->end > field->start && is_blank(field->end[-1], ' '))
        field->end--;
    line->start = at + 1;
    return true;
}

/* Few enough digits over a power of ten: both are exact, so the quotient is rounded rightly. */
static bool plain_decimal(struct span field, char point, double *number)
{
    static const double powers[EXACT_DIGITS + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    bool negative = field.start < field.end && *field.start == '-';
    uint64_t digits = 0;
    int count = 0;
    int before_point = -1;

    for (const char *at = field.start + negative; at < field.end; at++) {
        if (*at == point && before_point < 0)
            before_point = count;
        else if (*at >= '0' && *at <= '9' && ++count <= EXACT_DIGITS)
            digits = digits * 10 + (uint64_t)(*at - '0');
        else
            return false;
    }
    *number =
        (negative ? -1 : 1) * (double)digits / powers[before_point < 0 ? 0 : count - before_point];
    return count > 0;
}

bool field_number(struct span field, char point, double *number)
{
    char text[LONGEST_NUMBER + 1];
    char *end;

    if (plain_decimal(field, point, number))
        return true;
    if (span_length(field) == 0 || span_length(field) > LONGEST_NUMBER ||
        (point != '.' && span_has(field, '.')))
        return false;
    for (int i = 0; i < span_length(field); i++)
        text[i] = (char)(field.start[i] == point ? '.' : field.start[i]);
    text[span_length(field)] = '\0';
    *number = g_ascii_strtod(text, &end);
    return !*end && isfinite(*number);
}
