#include "import/fio/number.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

#define MOST_NESTING 32
#define LARGEST 0x1p64L

struct cursor {
    const char *at;
    struct fio_notation notation;
    unsigned brackets;
    unsigned nesting;
    const char *problem; /* the first one */
};

static long double trouble(struct cursor *cursor, const char *problem)
{
    cursor->problem = cursor->problem ? cursor->problem : problem;
    return 0;
}

static char peek(struct cursor *cursor)
{
    cursor->at += strspn(cursor->at, " \t");
    return *cursor->at;
}

static long double time_unit(struct cursor *cursor, const char *suffix)
{
    static const struct {
        const char *suffix;
        uint64_t ns;
    } units[] = {
        {"us", MICROSECOND},  {"usec", MICROSECOND}, {"ms", MILLISECOND}, {"msec", MILLISECOND},
        {"s", SECOND},        {"sec", SECOND},       {"m", 60 * SECOND},  {"min", 60 * SECOND},
        {"h", 3600 * SECOND}, {"d", 86400 * SECOND},
    };
    /* Between brackets a plain number is in microseconds. */
    uint64_t plain_ns = cursor->brackets ? MICROSECOND : cursor->notation.time_unit_ns;

    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (text_equal(suffix, units[i].suffix))
            return (long double)units[i].ns / (long double)plain_ns;
    return trouble(cursor, "its unit is none of us, ms, s, m, h and d");
}

/* fio's manual reads "ki" as it does "kib", but fio itself as "k", and jobs were tried on that. */
static long double size_unit(struct cursor *cursor, const char *suffix)
{
    static const char *const endings[] = {"", "b", "i", "ib", NULL};

    if (text_equal(suffix, "b"))
        return 1;
    if (!strchr("kmgtp", *suffix) || !g_strv_contains(endings, suffix + 1))
        return trouble(cursor, "its unit is none of k, m, g, t and p");
    return prefix_factor(
        *suffix, cursor->notation.decimal_units != text_equal(suffix + 1, "ib") ? 1000 : 1024);
}

static long double read_digits(struct cursor *cursor)
{
    bool is_hex = !g_ascii_strncasecmp(cursor->at, "0x", 2) && g_ascii_isxdigit(cursor->at[2]);
    long double value = 0;
    long double divisor = 1;

    for (cursor->at += is_hex ? 2 : 0;
         is_hex ? g_ascii_isxdigit(*cursor->at) : g_ascii_isdigit(*cursor->at); cursor->at++)
        value = value * (is_hex ? 16 : 10) + g_ascii_xdigit_value(*cursor->at);
    if (!is_hex && *cursor->at == '.') {
        for (cursor->at++; g_ascii_isdigit(*cursor->at); cursor->at++) {
            value = value * 10 + g_ascii_digit_value(*cursor->at);
            divisor *= 10;
        }
    }
    return value / divisor;
}

static long double read_literal(struct cursor *cursor)
{
    if (!g_ascii_isdigit(peek(cursor)) && !(*cursor->at == '.' && g_ascii_isdigit(cursor->at[1])))
        return trouble(cursor, "it is not a number");

    long double value = read_digits(cursor);

    if (!g_ascii_isalpha(peek(cursor)))
        return value;

    g_autofree char *suffix =
        g_ascii_strdown(cursor->at, (gssize)strspn(cursor->at, G_CSET_a_2_z G_CSET_A_2_Z));

    cursor->at += strlen(suffix);
    return value * (cursor->notation.time_unit_ns ? time_unit : size_unit)(cursor, suffix);
}

static int strength_of(char sign)
{
    return !sign ? 0 : strchr("+-", sign) ? 1 : strchr("*/%", sign) ? 2 : sign == '^' ? 3 : 0;
}

static long double operate(struct cursor *cursor, long double left, char sign, long double right)
{
    if (strchr("/%", sign) && right == 0)
        return trouble(cursor, "it divides by zero");
    switch (sign) {
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    case '/':
        return left / right;
    case '%':
        return fmodl(left, right);
    default:
        return powl(left, right);
    }
}

/* Precedence climbing, no deeper than MOST_NESTING. */
// NOLINTNEXTLINE(misc-no-recursion)
static long double read_expression(struct cursor *cursor, int weakest)
{
    long double value = 0;

    if (++cursor->nesting > MOST_NESTING)
        return trouble(cursor, "it is nested too deeply");
    if (peek(cursor) == '(') {
        cursor->at++;
        cursor->brackets++;
        value = read_expression(cursor, 1);
        cursor->brackets--;
        if (peek(cursor) != ')')
            return trouble(cursor, "a bracket is not closed");
        cursor->at++;
    } else {
        value = read_literal(cursor);
    }
    while (!cursor->problem && strength_of(peek(cursor)) >= weakest) {
        char sign = *cursor->at++;

        if (!cursor->brackets && !cursor->notation.bare_arithmetic)
            return trouble(cursor, "it is not one number, and arithmetic needs brackets");
        value = operate(cursor, value, sign,
                        read_expression(cursor, strength_of(sign) + (sign != '^')));
    }
    cursor->nesting--;
    return value;
}

bool fio_number(const char *text, struct fio_notation notation, uint64_t *number, GError **error)
{
    struct cursor cursor = {.at = text, .notation = notation};

    if (notation.time_unit_ns && peek(&cursor) == '(')
        cursor.notation.time_unit_ns = MICROSECOND;

    long double value = read_expression(&cursor, 1);

    if (notation.time_unit_ns)
        value = roundl(value * (long double)cursor.notation.time_unit_ns);
    if (cursor.problem)
        return refuse(error, "%s", cursor.problem);
    if (peek(&cursor))
        return refuse(error, "'%.20s' follows the number", cursor.at);
    if (!(value >= 0 && value < LARGEST))
        return refuse(error, "it is %s", value < 0 ? "negative" : "too large");
    *number = (uint64_t)value;
    return true;
}

char **fio_split(const char *text, const char *separators)
{
    GPtrArray *parts = g_ptr_array_new();
    int brackets = 0;

    for (const char *at = text;; at++) {
        brackets += (*at == '(') - (*at == ')');
        if (*at && (brackets > 0 || !strchr(separators, *at)))
            continue;
        g_ptr_array_add(parts, g_strstrip(g_strndup(text, (size_t)(at - text))));
        text = at + 1;
        if (!*at)
            break;
    }
    g_ptr_array_add(parts, NULL);
    return (char **)g_ptr_array_free(parts, false);
}

bool fio_real(const char *text, double least, double most, double *number, GError **error)
{
    const char *rest;

    return (parse_leading_number(text, number, &rest) && !*rest && *number >= least &&
            *number <= most) ||
           refuse(error, "'%s' is not a number from %g to %g", text, least, most);
}
