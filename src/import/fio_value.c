#include "import/fio_value.h"

#include "base/list.h"
#include "base/text.h"
#include "import/fio_number.h"
#include "import/fio_options.h"

#include <string.h>

#define LARGEST_SIZE (KIB * KIB * TIB)
#define LONGEST_NS (3650 * 86400 * SECOND)
#define MOST_CPUS 4096

static const struct fio_pattern patterns[] = {
    {"read", FIO_READ},
    {"write", FIO_WRITE},
    {"trim", FIO_TRIM},
    {"randread", FIO_READ, .random = true},
    {"randwrite", FIO_WRITE, .random = true},
    {"randtrim", FIO_TRIM, .random = true},
    {"rw", FIO_WRITE, .mixed = true},
    {"readwrite", FIO_WRITE, .mixed = true},
    {"randrw", FIO_WRITE, .random = true, .mixed = true},
};

const struct fio_engine fio_engines[] = {
    {"psync", "psync"},
    {"io_uring", "io_uring", .queues = true},
    {"libaio", "libaio", .queues = true},
    {"mmap", "mmap"},
    {"null", "null", .queues = true},
    {"sync", "psync"},
    {"pvsync", "psync"},
    {"pvsync2", "psync"},
    {"vsync", "psync", .alike_only_at_depth_one = true},
    {"posixaio", "psync", .alike_only_at_depth_one = true},
    {NULL},
};

static const struct fio_percentiles usual_percentiles = {
    {1, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99, 99.5, 99.9, 99.95, 99.99}, 17};

struct fio_settings fio_default_settings(void)
{
    return (struct fio_settings){
        .filename_format = "$jobname.$jobnum.$filenum",
        .nrfiles = 1,
        .requests_per_turn = 1,
        .allow_file_create = true,
        .rw = &patterns[0],
        .rwmixread = 50,
        .bs = {4096, 4096, 4096},
        .percentage_random = {100, 100, 100},
        .randrepeat = true,
        .randseed = FIO_UNSET,
        .ioengine = &fio_engines[0],
        .invalidate = true,
        .fadvise_hint = FIO_ADVISE_AS_IT_IS,
        .iodepth = 1,
        .batch_submit = FIO_UNSET,
        .batch_complete_min = FIO_UNSET,
        .batch_complete_max = FIO_UNSET,
        .iodepth_low = FIO_UNSET,
        .sqthread_poll_cpu = FIO_UNSET,
        .numjobs = 1,
        .loops = 1,
        .thinktime_blocks = 1,
        .compress_percentage = FIO_UNSET,
        .compress_chunk = 512,
        .do_verify = true,
        .stats = true,
        .disk_util = true,
        .clat_percentiles = true,
        .percentiles = &usual_percentiles,
        .per_job_logs = true,
    };
}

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

static bool read_real(const char *text, double least, double most, double *number, GError **error)
{
    const char *rest;

    return (parse_leading_number(text, number, &rest) && !*rest && *number >= least &&
            *number <= most) ||
           refuse(error, "'%s' is not a number from %g to %g", text, least, most);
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
    if (!read_real(before_sign, (double)reading->option->least, 100, &amount->share, error))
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
            (halves[1] && *halves[1] && !read_real(halves[1], 0, 100, &size.share, error)))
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

/* The number after the colon in "randread:8". */
static bool read_modifier(const struct fio_reading *reading, const char *text, uint64_t otherwise,
                          uint64_t *modifier, GError **error)
{
    *modifier = otherwise;
    return !strchr(text, ':') || fio_read_number(reading, strchr(text, ':') + 1, modifier, error);
}

bool fio_read_rw(const struct fio_reading *reading, const char *text, void *field, GError **error)
{
    g_autofree char *name = g_strndup(text, strcspn(text, ":"));
    g_autoptr(GPtrArray) known = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        *(const struct fio_pattern **)field = &patterns[i];
        if (text_equal(name, patterns[i].name))
            return read_modifier(reading, text, 0, &reading->settings->rw_modifier, error);
        g_ptr_array_add(known, (char *)patterns[i].name);
    }
    if (g_str_has_suffix(name, "trimwrite"))
        return refuse(error, "ioverdict does not pair trims with writes");
    return refuse_unknown(error, "pattern", name, known);
}

/* An engine's own options go with it. */
static void forget_ring_options(struct fio_settings *settings)
{
    settings->hipri = settings->sqthread_poll = false;
    settings->fixedbufs = settings->registerfiles = false;
    settings->sqthread_poll_cpu = FIO_UNSET;
    settings->force_async = 0;
}

bool fio_read_engine(const struct fio_reading *reading, const char *text, void *field,
                     GError **error)
{
    const struct fio_engine **chosen = field;
    g_autoptr(GPtrArray) known = g_ptr_array_new();

    if (text_equal((*chosen)->name, "io_uring") && !text_equal(text, "io_uring"))
        forget_ring_options(reading->settings);
    for (const struct fio_engine *engine = fio_engines; engine->name; engine++) {
        if (text_equal(text, engine->name)) {
            *chosen = engine;
            return true;
        }
        g_ptr_array_add(known, (char *)engine->name);
    }
    if (text_equal(text, "exec") || g_str_has_prefix(text, "external") || strpbrk(text, "/."))
        return refuse(error, "ioverdict never runs a program or library that a job names");

    g_autofree char *list = text_join(known, "and");

    return refuse(error, "ioverdict has no such engine; it has %s", list);
}

GPtrArray *fio_split_paths(const char *text)
{
    GPtrArray *paths = LIST_OF(g_free);
    g_autoptr(GString) path = g_string_new(NULL);

    for (const char *at = text;; at++) {
        if (*at && *at != ':') {
            at += at[0] == '\\' && at[1] == ':';
            g_string_append_c(path, *at);
            continue;
        }
        if (*g_strstrip(path->str))
            g_ptr_array_add(paths, g_strdup(path->str));
        g_string_truncate(path, 0);
        if (!*at)
            return paths;
    }
}

bool fio_read_filename(const struct fio_reading *reading, const char *text, void *field,
                       GError **error)
{
    const struct fio_file **newest = field;
    g_autoptr(GPtrArray) paths = fio_split_paths(text);

    FOR_EACH (const char, path, paths) {
        struct fio_file *file = fio_own(reading->script, g_new(struct fio_file, 1));

        if (text_equal(path, "-"))
            return refuse(error, "ioverdict does not measure standard input or output");
        *file = (struct fio_file){fio_own(reading->script, g_strdup(path)),
                                  reading->settings->directory, *newest};
        *newest = file;
    }
    return paths->len > 0 || refuse(error, "it names no file");
}

static bool read_zone(const struct fio_reading *reading, const char *text, bool absolute,
                      struct zone *zone, GError **error)
{
    g_auto(GStrv) halves = fio_split(text, "/");

    if (g_strv_length(halves) != 2)
        return refuse(error, "'%s' is not like 60/10: a share of the requests, and a size", text);
    if (!read_real(halves[0], 0, 100, &zone->share, error) ||
        !(absolute ? fio_read_number(reading, halves[1], &zone->size.bytes, error)
                   : read_real(halves[1], 0, 100, &zone->size.share, error)))
        return false;
    zone->share /= 100;
    zone->size.share /= 100;
    return true;
}

static bool read_zones(const struct fio_reading *reading, char *const *zones, bool absolute,
                       struct placing *placing, GError **error)
{
    double requests = 0;
    double space = 0;

    for (; *zones; zones++) {
        if (placing->zone_count == STREAM_MOST_ZONES)
            return refuse(error, "the limit is %d zones", STREAM_MOST_ZONES);

        struct zone *zone = &placing->zones[placing->zone_count++];

        if (!read_zone(reading, *zones, absolute, zone, error))
            return false;
        requests += zone->share;
        space += zone->size.share;
    }
    if (fabs(requests - 1) > 1e-9)
        return refuse(error, "the shares of the requests add up to %g%%, not 100%%",
                      100 * requests);
    return space < 1 + 1e-9 || refuse(error, "the zones add up to %g%% of the file", 100 * space);
}

static bool read_skew(char *const *numbers, struct placing *placing, GError **error)
{
    bool is_pareto = placing->spread == SPREAD_PARETO;

    placing->skew = placing->spread == SPREAD_ZIPF ? 1.1 : is_pareto ? 0.2 : 0;
    if (numbers[0] && numbers[1])
        return refuse(error, "ioverdict cannot move the centre of a distribution");
    if (numbers[0] && !read_real(numbers[0], 0, is_pareto ? 1 : 100, &placing->skew, error))
        return false;
    if (placing->spread == SPREAD_NORMAL ? placing->skew == 100
                                         : placing->skew == 1 || placing->skew == 0)
        return refuse(error, "this distribution is not defined at %g", placing->skew);
    return true;
}

bool fio_read_distribution(const struct fio_reading *reading, const char *text, void *field,
                           GError **error)
{
    static const enum spread spreads[] = {SPREAD_UNIFORM, SPREAD_ZIPF,  SPREAD_PARETO,
                                          SPREAD_NORMAL,  SPREAD_ZONED, SPREAD_ZONED};
    struct placing *placing = fio_own(reading->script, g_new0(struct placing, 1));
    g_auto(GStrv) parts = fio_split(text, ":=");
    unsigned chosen;

    if (strchr(text, ','))
        return refuse(error, "ioverdict takes one distribution for reads and writes alike");
    if (!fio_read_choice(reading, parts[0], &chosen, error))
        return false;
    placing->spread = spreads[chosen];
    *(const struct placing **)field = chosen ? placing : NULL;
    if (placing->spread == SPREAD_ZONED)
        return read_zones(reading, parts + 1, text_equal(parts[0], "zoned_abs"), placing, error);
    return !chosen || read_skew(parts + 1, placing, error);
}

bool fio_read_file_service(const struct fio_reading *reading, const char *text, void *field,
                           GError **error)
{
    g_autofree char *name = g_strndup(text, strcspn(text, ":"));

    return fio_read_choice(reading, name, field, error) &&
           read_modifier(reading, text, 1, &reading->settings->requests_per_turn, error);
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

bool fio_read_percentiles(const struct fio_reading *reading, const char *text, void *field,
                          GError **error)
{
    struct fio_percentiles *list = fio_own(reading->script, g_new0(struct fio_percentiles, 1));
    g_auto(GStrv) parts = fio_split(text, ":");

    if (g_strv_length(parts) > FIO_MOST_PERCENTILES)
        return refuse(error, "the limit is %d percentiles", FIO_MOST_PERCENTILES);
    for (char **part = parts; *part; part++)
        if (!read_real(*part, 0, 100, &list->of[list->count++], error))
            return false;
    qsort(list->of, list->count, sizeof(double), by_value);
    *(const struct fio_percentiles **)field = list;
    return true;
}

GArray *fio_cpus_in(const char *list)
{
    g_autoptr(GArray) cpus = g_array_new(false, false, sizeof(unsigned));
    g_auto(GStrv) parts = fio_split(list, ",");

    for (char **part = parts; *part; part++) {
        g_auto(GStrv) ends = fio_split(*part, "-");
        unsigned first;
        unsigned last;

        if (g_strv_length(ends) > 2 || !parse_count(ends[0], 0, MOST_CPUS - 1, &first, NULL) ||
            !parse_count(ends[ends[1] != NULL], first, MOST_CPUS - 1, &last, NULL) ||
            cpus->len > MOST_CPUS)
            return NULL;
        for (unsigned cpu = first; cpu <= last; cpu++)
            g_array_append_val(cpus, cpu);
    }
    return g_steal_pointer(&cpus);
}

bool fio_read_cpus(const struct fio_reading *reading, const char *text, void *field, GError **error)
{
    g_autoptr(GArray) cpus = fio_cpus_in(text);

    return cpus ? fio_read_text(reading, text, field, error)
                : refuse(error, "it is not a list of CPUs such as 0,2-3");
}

bool fio_read_cpumask(const struct fio_reading *reading, const char *text, void *field,
                      GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    uint64_t mask;

    if (!fio_read_number(reading, text, &mask, error))
        return false;
    for (unsigned cpu = 0; cpu < 64; cpu++)
        if (mask >> cpu & 1)
            g_string_append_printf(list, "%s%u", list->len ? "," : "", cpu);
    return fio_read_text(reading, list->str, field, error);
}
