#include "import/fio/special.h"

#include "base/list.h"
#include "base/text.h"
#include "import/fio/number.h"
#include "import/fio/options.h"

#include <string.h>

#define MOST_CPUS 4096

/* The number after the colon in "randread:8". */
static bool read_modifier(const struct fio_reading *reading, const char *text, uint64_t otherwise,
                          uint64_t *modifier, GError **error)
{
    *modifier = otherwise;
    if (strstr(text, ":-"))
        return refuse(error, "ioverdict does not step backwards");
    return !strchr(text, ':') || fio_read_number(reading, strchr(text, ':') + 1, modifier, error);
}

bool fio_read_rw(const struct fio_reading *reading, const char *text, void *field, GError **error)
{
    g_autofree char *name = g_strndup(text, strcspn(text, ":"));
    g_autoptr(GPtrArray) known = g_ptr_array_new();

    for (const struct fio_pattern *pattern = fio_patterns; pattern->name; pattern++) {
        *(const struct fio_pattern **)field = pattern;
        if (text_equal(name, pattern->name))
            return read_modifier(reading, text, 0, &reading->settings->rw_modifier, error);
        g_ptr_array_add(known, (char *)pattern->name);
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
    if (!fio_real(halves[0], 0, 100, &zone->share, error) ||
        !(absolute ? fio_read_number(reading, halves[1], &zone->size.bytes, error)
                   : fio_real(halves[1], 0, 100, &zone->size.share, error)))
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
    if (numbers[0] && !fio_real(numbers[0], 0, is_pareto ? 1 : 100, &placing->skew, error))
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
        if (!fio_real(*part, 0, 100, &list->of[list->count++], error))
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
