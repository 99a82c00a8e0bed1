/* Sizes, times and rates, from text and to text. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)
#define TIB (KIB * GIB)

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

/* 4096, 4k, 4KiB, 1.5G: every suffix is binary. At most 1 EiB. */
bool parse_size(const char *text, uint64_t *bytes, GError **error);
/* 2 (seconds), 2s, 500ms, 1m, 1h. At most 30 days. */
bool parse_duration(const char *text, uint64_t *ns, GError **error);
bool parse_count(const char *text, unsigned least, unsigned most, unsigned *count, GError **error);
/* 3 or 3%, from 0 to 100. */
bool parse_percent(const char *text, double *percent, GError **error);
/* A finite decimal number at the start of `text`; `suffix` is what follows it, less blanks. */
bool parse_leading_number(const char *text, double *number, const char **suffix);
/* 1 for NUL, `base` for k or K, its square for m or M, and so on to E. NAN for any other letter. */
double prefix_factor(char prefix, double base);

enum unit {
    UNIT_NONE,
    UNIT_COUNT,
    UNIT_NS,
    UNIT_SECONDS,
    UNIT_BYTES,
    UNIT_BYTES_PER_S,
    UNIT_OPS_PER_S,
    UNIT_NS_PER_BYTE, /* shown as time for each GiB */
};

/* Returned by value, so that `format_value(...).text` can stand in an argument list. */
struct short_text {
    char text[48];
};

/* Three significant digits and a unit; "-" for NAN. */
struct short_text format_value(double value, enum unit unit);
struct short_text format_size(uint64_t bytes);
struct short_text format_ns(double ns);
