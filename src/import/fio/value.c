#include "import/fio/value.h"

#include "base/list.h"
#include "base/text.h"
#include "import/fio/number.h"
#include "import/fio/options.h"

#include <string.h>

#define LARGEST_SIZE (KIB * KIB * TIB)
#define LONGEST_NS (3650 * 86400 * SECOND)

static bool read_quantity(const struct fio_reading *reading, const char *text,
                          uint64_t time_unit_ns, uint64_t *number, GError **error)
{
    struct fio_notation notation = {reading->settings->decimal_units, reading->bare_arithmetic,
                                    time_unit_ns};
    uint64_t least = reading->option->least;
    uint64_t most = reading->option->most ? reading->option->most
                    : time_unit_ns        ? LONGEST_NS
                                          : LARGEST_SIZE;

    if (!fio_number(text, notation, number, error))
        return false;
    if (*number < least)
        return refuse(error, "the least is %" G_GUINT64_FORMAT, least);
    if (*number > most && time_unit_ns)
        return refuse(error, "the most is ten years");
    return *number <= most || refuse(error, "the most is %" G_GUINT64_FORMAT, most);
}

bool fio_read_number(const struct fio_reading *reading, const char *text, void *field,
                     GError **error)
{
    return read_quantity(reading, text, 0, field, error);
}

bool fio_read_seconds(const struct fio_reading *reading, const char *text, void *field,
                      GError **error)
{
    return read_quantity(reading, text, SECOND, field, error);
}

bool fio_read_microseconds(const struct fio_reading *reading, const char *text, void *field,
                           GError **error)
{
    return read_quantity(reading, text, MICROSECOND, field, error);
}

bool fio_read_complement(const struct fio_reading *reading, const char *text, void *field,
                         GError **error)
{
    uint64_t *percent = field;

    if (!fio_read_number(reading, text, percent, error))
        return false;
    *percent = 100 - *percent;
    return true;
}

bool fio_read_bool(const struct fio_reading *reading G_GNUC_UNUSED, const char *text, void *field,
                   GError **error)
{
    *(bool *)field = text_equal(text, "1");
    return *(bool *)field || text_equal(text, "0") || refuse(error, "it must be 0 or 1");
}

bool fio_read_switch(const struct fio_reading *reading, const char *text, void *field,
                     GError **error)
{
    return fio_read_bool(reading, *text ? text : "1", field, error);
}

bool fio_read_negated(const struct fio_reading *reading, const char *text, void *field,
                      GError **error)
{
    if (!fio_read_bool(reading, text, field, error))
        return false;
    *(bool *)field = !*(bool *)field;
    return true;
}

/* In `choices`, blanks part the choices and bars the spellings of one. */
static bool choose(const char *choices, const char *text, unsigned *chosen, GError **error)
{
    g_auto(GStrv) groups = g_strsplit(choices, " ", -1);
    g_autoptr(GPtrArray) known = LIST_OF(g_free);

    for (*chosen = 0; groups[*chosen]; ++*chosen) {
        g_auto(GStrv) spellings = g_strsplit(groups[*chosen], "|", -1);

        if (g_strv_contains((const char *const *)spellings, text))
            return true;
        for (char **spelling = spellings; *spelling; spelling++)
            g_ptr_array_add(known, g_strdup(*spelling));
    }

    g_autofree char *list = text_join(known, "or");

    return refuse(error, "ioverdict takes only %s", list);
}

bool fio_read_choice(const struct fio_reading *reading, const char *text, void *field,
                     GError **error)
{
    return choose(reading->option->choices, text, field, error);
}

bool fio_read_either(const struct fio_reading *reading, const char *text, void *field,
                     GError **error)
{
    unsigned chosen;
    bool fine = fio_read_choice(reading, text, &chosen, error);

    *(bool *)field = chosen > 0;
    return fine;
}

bool fio_read_text(const struct fio_reading *reading, const char *text, void *field,
                   GError **error G_GNUC_UNUSED)
{
    *(const char **)field = fio_own(reading->script, g_strdup(text));
    return true;
}

bool fio_read_name(const struct fio_reading *reading, const char *text, void *field, GError **error)
{
    return strlen(text) <= FIO_LONGEST_NAME
               ? fio_read_text(reading, text, field, error)
               : refuse(error, "the limit is %d bytes", FIO_LONGEST_NAME);
}

bool fio_read_log_name(const struct fio_reading *reading, const char *text, void *field,
                       GError **error)
{
    return fio_read_name(reading, text, field, error);
}

bool fio_read_amount(const struct fio_reading *reading, const char *text, void *field,
                     GError **error)
{
    struct amount *amount = field;
    g_autofree char *before_sign = g_strndup(text, strcspn(text, "%"));
    bool is_share =
        strchr(text, '%') && !text[strlen(before_sign) + strspn(strchr(text, '%'), "%")];

    *amount = (struct amount){0};
    if (!is_share)
        return fio_read_number(reading, text, &amount->bytes, error);
    if (!fio_real(before_sign, (double)reading->option->least, 100, &amount->share, error))
        return false;
    amount->share /= 100;
    return true;
}

static bool read_ends(const struct fio_reading *reading, const char *text, uint64_t time_unit_ns,
                      struct fio_range *range, GError **error)
{
    g_auto(GStrv) ends = fio_split(text, "-:");
    uint64_t first;
    uint64_t second;

    if (g_strv_length(ends) > 2)
        return refuse(error, "a range has two ends, as in 4k-64k");
    if (!read_quantity(reading, ends[0], time_unit_ns, &first, error) ||
        !read_quantity(reading, ends[ends[1] != NULL], time_unit_ns, &second, error))
        return false;
    *range = (struct fio_range){MIN(first, second), MAX(first, second)};
    return true;
}

bool fio_read_range(const struct fio_reading *reading, const char *text, void *field,
                    GError **error)
{
    return read_ends(reading, text, 0, field, error);
}

bool fio_read_delay(const struct fio_reading *reading, const char *text, void *field,
                    GError **error)
{
    return read_ends(reading, text, SECOND, field, error);
}

/* "read,write,trim": an empty part is left as it is, and the last one stands for those after it. */
static bool read_each(const struct fio_reading *reading, const char *text, const char *separators,
                      fio_reader *read, char *fields, size_t field_bytes, GError **error)
{
    g_auto(GStrv) parts = fio_split(text, separators);
    guint count = g_strv_length(parts);

    if (count > FIO_DIRECTIONS)
        return refuse(error, "it takes at most three values: for reads, writes and trims");
    for (guint i = 0; i < FIO_DIRECTIONS; i++) {
        const char *part = parts[MIN(i, count - 1)];

        if (*part && !read(reading, part, fields + i * field_bytes, error))
            return false;
    }
    return true;
}

bool fio_read_numbers(const struct fio_reading *reading, const char *text, void *field,
                      GError **error)
{
    return read_each(reading, text, ",:", fio_read_number, field, sizeof(uint64_t), error);
}

bool fio_read_ranges(const struct fio_reading *reading, const char *text, void *field,
                     GError **error)
{
    return read_each(reading, text, ",/", fio_read_range, field, sizeof(struct fio_range), error);
}

/* Shares that are NAN get equal parts of what is left. As in fio, the largest size takes up what
 * is then still missing. */
static bool complete_shares(struct fio_split *split, GError **error)
{
    struct request_size *largest = &split->sizes[0];
    unsigned open = 0;
    double left = 100;

    for (unsigned i = 0; i < split->count; i++) {
        open += !is_known(split->sizes[i].share);
        left -= or_zero(split->sizes[i].share);
        largest = split->sizes[i].most_bytes > largest->most_bytes ? &split->sizes[i] : largest;
    }
    if (left < -1e-9)
        return refuse(error, "the shares add up to %g%%", 100 - left);
    largest->share += open ? 0 : left;
    for (unsigned i = 0; i < split->count; i++)
        split->sizes[i].share =
            (is_known(split->sizes[i].share) ? split->sizes[i].share : left / open) / 100;
    return true;
}

static bool read_split(const struct fio_reading *reading, const char *text, void *field,
                       GError **error)
{
    struct fio_split *split = fio_own(reading->script, g_new0(struct fio_split, 1));
    g_auto(GStrv) entries = fio_split(text, ":");

    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) halves = fio_split(*entry, "/");
        struct request_size size = {.share = NAN};

        if (!**entry)
            continue;
        if (split->count == STREAM_MOST_SIZES || g_strv_length(halves) > 2)
            return refuse(error, "it takes up to %d entries like 4k/50, parted by colons",
                          STREAM_MOST_SIZES);
        if (!fio_read_number(reading, halves[0], &size.least_bytes, error) ||
            (halves[1] && *halves[1] && !fio_real(halves[1], 0, 100, &size.share, error)))
            return false;
        size.most_bytes = size.least_bytes;
        split->sizes[split->count++] = size;
    }
    *(const struct fio_split **)field = split;
    return split->count ? complete_shares(split, error) : refuse(error, "it names no size");
}

bool fio_read_splits(const struct fio_reading *reading, const char *text, void *field,
                     GError **error)
{
    return read_each(reading, text, ",", read_split, field, sizeof(struct fio_split *), error);
}
