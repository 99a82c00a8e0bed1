#include "import/identify_dump.h"

#include "ata/identify.h"
#include "base/text.h"
#include "model/about.h"

#include <stdlib.h>
#include <string.h>

#define MOST_DUMP_BYTES (64 * KIB)
#define ROW_BYTES 16
#define FEWEST_ROWS 4

/* After any mail quoting: an address and a row with its letters, or else groups of digits alone. */
#define LINE_PATTERN                                                                               \
    "^[> \\t]*(?:(?<address>[0-9a-f]{6,8}):?(?<row>(?: {1,2}[0-9a-f]{4}){8}|(?: "                  \
    "{1,2}[0-9a-f]{2}){16}|)"                                                                      \
    "(?: .*)?|(?<repeat>\\*)|(?<groups>(?:[0-9a-f]{4}\\b[ \\t]*)+|(?:[0-9a-f]{2}\\b[ "             \
    "\\t]*){8,}))\\s*$"

struct dump {
    GByteArray *bytes; /* in the order of their digits */
    unsigned rows;
    bool repeating;
    bool in_step; /* each address is where the bytes so far end */
};

static void add_digits(struct dump *dump, const char *text)
{
    dump->rows += strlen(text) >= 2 * ROW_BYTES;
    for (; *text; text++) {
        if (!g_ascii_isxdigit(*text))
            continue;

        uint8_t byte =
            (uint8_t)(g_ascii_xdigit_value(text[0]) << 4 | g_ascii_xdigit_value(text[1]));

        g_byte_array_append(dump->bytes, &byte, 1);
        text++;
    }
}

/* A "*" stands for the last row again, up to the next address. */
static void reach_address(struct dump *dump, unsigned long address)
{
    GByteArray *bytes = dump->bytes;

    while (dump->repeating && bytes->len >= ROW_BYTES &&
           bytes->len < MIN(address, MOST_DUMP_BYTES)) {
        uint8_t row[ROW_BYTES];

        memcpy(row, bytes->data + bytes->len - ROW_BYTES, ROW_BYTES);
        g_byte_array_append(bytes, row, ROW_BYTES);
    }
    dump->repeating = false;
    dump->in_step &= address == bytes->len;
}

static void read_line(struct dump *dump, const GMatchInfo *match, int radix)
{
    g_autofree char *address = g_match_info_fetch_named(match, "address");
    g_autofree char *repeat = g_match_info_fetch_named(match, "repeat");
    bool has_address = address && *address;
    g_autofree char *digits = g_match_info_fetch_named(match, has_address ? "row" : "groups");

    /* A number in the prose around a dump is no address. */
    if (has_address && (*digits || dump->repeating))
        reach_address(dump, strtoul(address, NULL, radix));
    dump->repeating |= repeat && *repeat;
    add_digits(dump, digits ? digits : "");
}

static struct dump read_dump(const char *text, int radix)
{
    g_autoptr(GRegex) pattern = g_regex_new(LINE_PATTERN, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    struct dump dump = {g_byte_array_new(), .in_step = true};

    for (char **line = lines; *line; line++) {
        g_autoptr(GMatchInfo) match = NULL;

        if (g_regex_match(pattern, *line, 0, &match))
            read_line(&dump, match, radix);
    }
    return dump;
}

static bool is_raw(const char *text, size_t length)
{
    return length == IDENTIFY_BYTES && memchr(text, 0, length);
}

/* A table of decimal numbers has no letters, and does not spell out zeros. */
static bool looks_hexadecimal(const GByteArray *bytes)
{
    for (guint i = 0; i < bytes->len; i++)
        if (bytes->data[i] >> 4 > 9 || (bytes->data[i] & 15) > 9)
            return true;
    return bytes->len && memmem(bytes->data, bytes->len, "\0\0\0\0", 4);
}

bool identify_dump_recognised(const char *text, size_t length)
{
    if (is_raw(text, length) || length > MOST_DUMP_BYTES)
        return length == IDENTIFY_BYTES;

    struct dump dump = read_dump(text, 16);
    g_autoptr(GByteArray) bytes = dump.bytes;

    return (dump.rows >= FEWEST_ROWS || bytes->len == IDENTIFY_BYTES) && looks_hexadecimal(bytes);
}

static bool read_hex(const char *text, uint8_t *sector, GError **error)
{
    struct dump dump = read_dump(text, 16);

    /* od counts in octal. */
    if (!dump.in_step) {
        g_byte_array_unref(dump.bytes);
        dump = read_dump(text, 8);
    }

    g_autoptr(GByteArray) bytes = dump.bytes;

    if (!dump.in_step)
        return refuse(
            error, "the addresses of this hex dump do not follow on; a line is missing or damaged");
    if (bytes->len != IDENTIFY_BYTES)
        return refuse(error, "this hex dump has %u bytes, and one IDENTIFY sector has %d",
                      bytes->len, IDENTIFY_BYTES);
    memcpy(sector, bytes->data, IDENTIFY_BYTES);
    return true;
}

/* Some tools print words and some print bytes, and both look alike. The sector itself tells. */
static bool put_in_order(uint8_t *sector, GError **error)
{
    uint8_t swapped[IDENTIFY_BYTES];

    for (int i = 0; i < IDENTIFY_BYTES; i++)
        swapped[i] = sector[i ^ 1];

    unsigned as_is = identify_likeness(sector);
    unsigned other = identify_likeness(swapped);

    if (other > as_is)
        memcpy(sector, swapped, IDENTIFY_BYTES);
    return identify_check(sector, error) &&
           (other != as_is || refuse(error, "cannot tell the order of its bytes"));
}

struct result *identify_dump_read(const char *text, size_t length, const char *name, GError **error)
{
    uint8_t sector[IDENTIFY_BYTES] = {0};

    if (is_raw(text, length))
        memcpy(sector, text, IDENTIFY_BYTES);
    if ((!is_raw(text, length) && !read_hex(text, sector, error)) || !put_in_order(sector, error)) {
        g_prefix_error(error, "%s: ", name);
        return NULL;
    }

    struct result *result = result_new_about(ABOUT_IDENTIFY);

    identify_add_facts(sector, result_add_setup(result, name)->facts);
    return result;
}
