#include "import/paste/scan.h"

#include <stdarg.h>
#include <string.h>

#define MOST_CAPTURES 12
#define LONGEST_GAP 200
#define LONGEST_WORD 300
#define LONGEST_TEXT 120
#define LONGEST_DIGITS 24
#define LONGEST_LINE 1000
#define LONGEST_PROMPT 100
#define LONGEST_SLUG 24
#define MOST_WORDS_IN_LABEL 3
#define MOST_EMPTY_LINES 4

struct capture {
    bool is_number;
    double number;
    struct span span;
};

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\n' || letter == '\r';
}

static const char *skip_blanks(const char *at, bool across_lines)
{
    for (int i = 0; i < LONGEST_GAP; i++, at++) {
        bool is_quoting =
            *at == '>' && (at[-1] == ' ' || (i && at[-1] == '>')) && (at[1] == ' ' || at[1] == '>');

        if (across_lines ? !is_blank(*at) && !is_quoting : *at != ' ')
            break;
    }
    return at;
}

static const char *skip_digits(const char *at)
{
    for (int i = 0; i < LONGEST_DIGITS && g_ascii_isdigit(*at); i++)
        at++;
    return at;
}

static const char *match_number(const char *at, bool whole, double *number)
{
    const char *digits = at + (!whole && *at == '-');
    const char *end = skip_digits(digits);
    char point = '.';

    if (end == digits)
        return NULL;
    if (!whole && (*end == '.' || *end == ',') && g_ascii_isdigit(end[1])) {
        point = *end;
        end = skip_digits(end + 1);
    }
    if (!whole && *end == 'e' && (end[1] == '+' || end[1] == '-') && g_ascii_isdigit(end[2]))
        end += 3 + g_ascii_isdigit(end[3]);
    return !g_ascii_isdigit(*end) && field_number((struct span){at, end}, point, number) ? end
                                                                                         : NULL;
}

static const char *match_grouped(const char *at, double *number)
{
    double above = 0;

    for (int i = 0; i < 6; i++) {
        const char *end = match_number(at, true, number);

        if (!end || *end != ',' || skip_digits(end + 1) != end + 4)
            break;
        above = (above + *number) * 1000;
        at = end + 1;
    }
    at = g_ascii_isdigit(*at) ? match_number(at, false, number) : NULL;
    *number += above;
    return at;
}

static const char *match_span(const char *at, char kind, char stop)
{
    const char *end = at;

    if (kind == 't') {
        while (*end && *end != stop && end - at < LONGEST_TEXT)
            end++;
        return end;
    }
    while (*end && end - at < LONGEST_WORD &&
           (kind == 'a' ? g_ascii_isalpha(*end) : !is_blank(*end)))
        end++;
    return end > at ? end : NULL;
}

static const char *match_directive(const char *at, const char *directive, struct capture *capture)
{
    char kind = (char)(*directive | ('a' - 'A'));

    capture->is_number = kind == 'u' || kind == 'n' || kind == 'g';
    capture->number = 0;
    if (capture->is_number)
        return kind == 'g' ? match_grouped(at, &capture->number)
                           : match_number(at, kind == 'u', &capture->number);
    capture->span = (struct span){at, match_span(at, kind, directive[1])};
    return capture->span.end;
}

static const char *match(const char *at, const char *pattern, va_list arguments)
{
    struct capture captures[MOST_CAPTURES + 1];
    int count = 0;

    for (; at && *pattern; pattern++) {
        if (*pattern == ' ' || *pattern == '\t') {
            at = skip_blanks(at, *pattern == ' ');
        } else if (*pattern == '%' && *++pattern != '%') {
            at = match_directive(at, pattern, &captures[count]);
            if (g_ascii_islower(*pattern))
                count++;
        } else {
            at = *at == *pattern ? at + 1 : NULL;
        }
    }
    /* NOLINTBEGIN(clang-analyzer-valist.Uninitialized): each caller has started the list. */
    for (int i = 0; at && i < count; i++) {
        if (captures[i].is_number)
            *va_arg(arguments, double *) = captures[i].number;
        else
            *va_arg(arguments, struct span *) = captures[i].span;
    }
    /* NOLINTEND(clang-analyzer-valist.Uninitialized) */
    return at;
}

static bool starts_literally(const char *pattern)
{
    return *pattern != '%' && *pattern != ' ' && *pattern != '\t';
}

/* A match never starts within a word or a number. */
static const char *find(const char *at, const char *limit, const char *pattern, va_list arguments)
{
    for (; at && at < limit; at++) {
        if (starts_literally(pattern) && !(at = memchr(at, *pattern, (size_t)(limit - at))))
            break;
        if ((g_ascii_isalpha(*at) && g_ascii_isalpha(at[-1])) ||
            (g_ascii_isdigit(*at) && (g_ascii_isdigit(at[-1]) || at[-1] == '.')))
            continue;

        /* A match that fails takes no arguments. */
        const char *end = match(at, pattern, arguments);

        if (end)
            return end;
    }
    return NULL;
}

bool scan(const char **at, const char *pattern, ...)
{
    va_list arguments;

    if (starts_literally(pattern) && **at != *pattern)
        return false;
    va_start(arguments, pattern);

    const char *end = match(*at, pattern, arguments);

    va_end(arguments);
    *at = end ? end : *at;
    return end != NULL;
}

bool scan_number(const char **at, double *number)
{
    const char *end = match_number(*at, false, number);

    *at = end ? end : *at;
    return end != NULL;
}

const char *past_blanks(const char *at)
{
    return skip_blanks(at, true);
}

bool scan_find(const char **at, const char *limit, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);

    const char *end = find(*at, limit, pattern, arguments);

    va_end(arguments);
    *at = end ? end : *at;
    return end != NULL;
}

bool scan_within(struct span span, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);

    const char *end = find(span.start, span.end, pattern, arguments);

    va_end(arguments);
    return end != NULL;
}

const char *ahead(const char *at, size_t bytes)
{
    return at + strnlen(at, bytes);
}

const char *behind(const char *at, size_t bytes)
{
    for (; bytes && at[-1]; bytes--)
        at--;
    return at;
}

const char *back_over(const char *at, const char *letters)
{
    for (int i = 0; i < LONGEST_WORD && at[-1] && strchr(letters, at[-1]); i++)
        at--;
    return at;
}

struct span word_before(const char *at)
{
    struct span word = {back_over(at, " \n\r")};

    for (word.end = word.start; word.start[-1] && !is_blank(word.start[-1]); word.start--)
        if (span_length(word) == LONGEST_WORD)
            break;
    return word;
}

struct span span_trim(struct span span)
{
    while (span.start < span.end && is_blank(*span.start))
        span.start++;
    while (span.start < span.end && is_blank(span.end[-1]))
        span.end--;
    return span;
}

static const char *start_of_line(const char *at)
{
    for (int i = 0; i < LONGEST_LINE && at[-1] && at[-1] != '\n' && at[-1] != '\r'; i++)
        at--;
    return at;
}

static const char *end_of_line(const char *at)
{
    for (int i = 0; i < LONGEST_LINE && *at && *at != '\n' && *at != '\r'; i++)
        at++;
    return at;
}

struct span line_at(const char *at)
{
    return span_trim((struct span){start_of_line(at), end_of_line(at)});
}

struct span rest_of_line(const char *at)
{
    return span_trim((struct span){at, end_of_line(at)});
}

struct span line_before(const char *at)
{
    at = start_of_line(at);
    for (int i = 0; i < MOST_EMPTY_LINES && is_blank(at[-1]); i++) {
        struct span line = {start_of_line(at - 1), at - 1};

        if (span_length(span_trim(line)))
            return span_trim(line);
        at = line.start;
    }
    return (struct span){at, at};
}

struct span line_after(const char *at)
{
    at = end_of_line(at);
    for (int i = 0; i < MOST_EMPTY_LINES && is_blank(*at); i++) {
        struct span line = {at + 1, end_of_line(at + 1)};

        if (span_length(span_trim(line)))
            return span_trim(line);
        at = line.end;
    }
    return (struct span){at, at};
}

bool span_begins(struct span span, const char *word)
{
    size_t length = strlen(word);

    return (size_t)span_length(span) >= length && span.start && !memcmp(span.start, word, length);
}

bool span_among(struct span span, const char *list)
{
    for (; *list; list += *list == ' ') {
        const char *at = span.start;

        for (; at < span.end && *list != ' ' && *list && *list == *at; at++)
            list++;
        if (at == span.end && (*list == ' ' || !*list))
            return true;
        while (*list && *list != ' ')
            list++;
    }
    return false;
}

unsigned span_count_words(struct span span)
{
    unsigned count = 0;

    for (const char *at = span.start; at < span.end; at++)
        count += !is_blank(*at) && (at == span.start || is_blank(at[-1]));
    return count;
}

char *span_text(struct span span)
{
    g_autoptr(GString) text = g_string_new(NULL);

    span = span_trim(span);
    for (const char *at = span.start; at < span.end; at++)
        if (!is_blank(*at) || !is_blank(at[-1]))
            g_string_append_c(text, (char)(is_blank(*at) ? ' ' : *at));
    return g_utf8_make_valid(text->str, (gssize)text->len);
}

char *span_slug(struct span span)
{
    GString *slug = g_string_new(NULL);

    for (const char *at = span.start; at < span.end && slug->len < LONGEST_SLUG; at++) {
        if (!g_ascii_isalnum(*at))
            continue;
        if (slug->len && !g_ascii_isalnum(at[-1]))
            g_string_append_c(slug, '-');
        g_string_append_c(slug, g_ascii_tolower(*at));
    }
    return g_string_free(slug, false);
}

struct span label_before(const char *at)
{
    const char *end = back_over(at, " ");
    struct span label = {end[-1] == ':' ? line_at(end).start : end, end - 1};

    if (span_length(label) <= 0 || span_count_words(label) > MOST_WORDS_IN_LABEL ||
        !g_ascii_isalpha(*label.start) || span_has(label, ':') ||
        (g_ascii_isdigit(label.end[-1]) &&
         span_among(word_before(back_over(label.end, G_CSET_DIGITS "#")),
                    "run Run try Try pass Pass test Test iteration Iteration")))
        return (struct span){NULL, NULL};
    return label;
}

/* A prompt has few words, and "50% of" is none. */
struct span after_prompt(struct span line)
{
    unsigned blanks = 0;

    for (const char *at = line.start; at < line.end && at - line.start < LONGEST_PROMPT; at++) {
        bool is_percentage = *at == '%' && back_over(at, G_CSET_DIGITS ".") < at &&
                             !g_ascii_isalpha(back_over(at, G_CSET_DIGITS)[-1]);

        blanks += *at == ' ' && at[1] != ' ';
        if (blanks > 3)
            break;
        if ((*at == '$' || *at == '#' || *at == '%' || (*at == '>' && at[-1] != ' ')) &&
            !is_percentage && (at[1] == ' ' || (*at != '$' && g_ascii_islower(at[1]))))
            return span_trim((struct span){at + 1, line.end});
    }
    return (struct span){line.end, line.end};
}
