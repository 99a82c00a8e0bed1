#include "base/units.h"

#include <math.h>
#include <string.h>

#define MOST_BYTES 0x1p60
#define MOST_NS (30.0 * 24 * 3600 * SECOND)

bool parse_leading_number(const char *text, double *number, const char **suffix)
{
    char *end;

    *number = g_ascii_strtod(text, &end);
    *suffix = end + strspn(end, " ");
    return end != text && isfinite(*number);
}

double prefix_factor(char prefix, double base)
{
    static const char prefixes[] = "kmgtpe";
    const char *found = prefix ? strchr(prefixes, g_ascii_tolower(prefix)) : NULL;

    return found ? pow(base, (double)(found - prefixes + 1)) : prefix ? NAN : 1;
}

static bool size_multiplier(const char *suffix, double *multiplier)
{
    *multiplier = fmax(prefix_factor(*suffix, KIB), 1);
    if (*multiplier > 1)
        suffix += g_ascii_tolower(suffix[1]) == 'i' ? 2 : 1;
    return !*suffix || !g_ascii_strcasecmp(suffix, "b");
}

bool parse_size(const char *text, uint64_t *bytes, GError **error)
{
    const char *suffix;
    double number;
    double multiplier;

    if (!parse_leading_number(text, &number, &suffix) || !size_multiplier(suffix, &multiplier))
        return refuse(error, "'%s' is not a size such as 512, 4k, 1m or 2g", text);
    number *= multiplier;
    if (number < 1)
        return refuse(error, "'%s' is less than 1 byte", text);
    if (number > MOST_BYTES)
        return refuse(error, "'%s' is more than the limit of 1 EiB", text);
    if (multiplier == 1 && number != floor(number))
        return refuse(error, "'%s' is not a whole number of bytes", text);
    *bytes = (uint64_t)number;
    return true;
}

bool parse_duration(const char *text, uint64_t *ns, GError **error)
{
    static const struct {
        const char *suffix;
        double ns;
    } units[] = {{"", 1e9},    {"ns", 1},   {"us", 1e3},   {"ms", 1e6},  {"s", 1e9},
                 {"sec", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    const char *suffix;
    double number;
    bool is_number = parse_leading_number(text, &number, &suffix);

    for (size_t i = 0; is_number && i < G_N_ELEMENTS(units); i++) {
        if (g_ascii_strcasecmp(suffix, units[i].suffix))
            continue;
        number *= units[i].ns;
        if (number < 1 || number > MOST_NS)
            return refuse(error, "'%s' is not above zero and at most 30 days", text);
        *ns = (uint64_t)llround(number);
        return true;
    }
    return refuse(error, "'%s' is not a time such as 2, 2s, 500ms or 1m", text);
}

bool parse_count(const char *text, unsigned least, unsigned most, unsigned *count, GError **error)
{
    guint64 number;

    if (!g_ascii_string_to_unsigned(text, 10, least, most, &number, NULL))
        return refuse(error, "'%s' is not a whole number from %u to %u", text, least, most);
    *count = (unsigned)number;
    return true;
}

bool parse_percent(const char *text, double *percent, GError **error)
{
    const char *suffix;

    if (!parse_leading_number(text, percent, &suffix) || (*suffix && strcmp(suffix, "%") != 0) ||
        *percent < 0 || *percent > 100)
        return refuse(error, "'%s' is not a percentage from 0 to 100", text);
    return true;
}

static struct short_text scaled(double value, double step, const char *const *suffixes,
                                bool trim_whole)
{
    struct short_text out;

    for (; fabs(value) >= (step == 1000 ? 999.5 : step) && suffixes[1]; suffixes++)
        value /= step;

    int decimals = fabs(value) < 9.995 ? 2 : fabs(value) < 99.95;

    if (value == 0 || (trim_whole && value == floor(value)))
        decimals = 0;
    g_snprintf(out.text, sizeof out.text, "%.*f%s", decimals, value, *suffixes);
    return out;
}

struct short_text format_value(double value, enum unit unit)
{
    static const char *const counts[] = {"", "k", "M", "G", NULL};
    static const char *const times[] = {" ns", " us", " ms", " s", NULL};
    static const char *const sizes[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB", NULL};
    static const char *const speeds[] = {" B/s", " kB/s", " MB/s", " GB/s", " TB/s", " PB/s", NULL};
    static const char *const rates[] = {"/s", "k/s", "M/s", "G/s", NULL};
    struct short_text out = {"-"};

    if (!isfinite(value))
        return out;
    switch (unit) {
    case UNIT_COUNT:
        return scaled(value, 1000, counts, true);
    case UNIT_NS:
        return scaled(value, 1000, times, false);
    case UNIT_SECONDS:
        return scaled(value * 1e9, 1000, times, false);
    case UNIT_NS_PER_BYTE:
        return scaled(value * GIB, 1000, times, false);
    case UNIT_BYTES:
        return scaled(value, 1024, sizes, true);
    case UNIT_BYTES_PER_S:
        return scaled(value, 1000, speeds, false);
    case UNIT_OPS_PER_S:
        return scaled(value, 1000, rates, false);
    case UNIT_NONE:
        break;
    }
    g_snprintf(out.text, sizeof out.text, "%.8g", value);
    return out;
}

struct short_text format_size(uint64_t bytes)
{
    return format_value((double)bytes, UNIT_BYTES);
}

struct short_text format_ns(double ns)
{
    return format_value(ns, UNIT_NS);
}
