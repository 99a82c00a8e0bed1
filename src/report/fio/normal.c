/* fio's usual output. People read it, but so do scripts, and so its layout is kept. */
#include "base/list.h"
#include "base/text.h"
#include "report/fio/sheet.h"

#define PERCENTILES_PER_LINE 4
#define CLASSES_PER_LINE 5

/* Four digits at most, or three and a point. */
static struct short_text scaled(double value, double base, const char *unit)
{
    static const char *const decimal[] = {"", "k", "M", "G", "T", "P", "E"};
    static const char *const binary[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
    struct short_text out;
    size_t step = 0;

    for (; value >= 9999.5 && step + 1 < G_N_ELEMENTS(decimal); step++)
        value /= base;
    g_snprintf(out.text, sizeof out.text, "%.*f%s%s", step && value < 99.95, value,
               (base == KIB ? binary : decimal)[step], unit);
    return out;
}

/* "52.7MiB/s (55.3MB/s)". */
static struct short_text both_ways(double value, const char *unit)
{
    struct short_text out;

    g_snprintf(out.text, sizeof out.text, "%.20s (%.20s)", scaled(value, KIB, unit).text,
               scaled(value, 1000, unit).text);
    return out;
}

static struct short_text sizes_of(const struct fio_settings *settings, int direction)
{
    const struct fio_split *split = settings->bssplit[direction];
    struct fio_range range = settings->bsrange[direction];
    struct short_text out;

    if (split || !range.least)
        range.least = range.most = split ? split->sizes[0].least_bytes : settings->bs[direction];
    for (unsigned i = 0; split && i < split->count; i++)
        range = (struct fio_range){MIN(range.least, split->sizes[i].least_bytes),
                                   MAX(range.most, split->sizes[i].most_bytes)};
    g_snprintf(out.text, sizeof out.text, "%.20s-%.20s", scaled((double)range.least, KIB, "B").text,
               scaled((double)range.most, KIB, "B").text);
    return out;
}

static void add_opening(const struct fio_sheet *sheet, GString *text)
{
    FOR_EACH (const struct fio_clone, clone, sheet->clones) {
        const struct fio_settings *settings = &clone->job->settings;
        g_autofree char *name = text_printable(fio_job_name(clone->job), false);

        if (clone->nth == 0)
            g_string_append_printf(
                text, "%s: (g=%u): rw=%s, bs=(R) %s, (W) %s, (T) %s, ioengine=%s, iodepth=%u\n",
                name, clone->group, settings->rw->name, sizes_of(settings, FIO_READ).text,
                sizes_of(settings, FIO_WRITE).text, sizes_of(settings, FIO_TRIM).text,
                settings->ioengine->name, (unsigned)settings->iodepth);
        else if (clone->nth == 1)
            g_string_append(text, "...\n");
    }
    g_string_append_printf(text, FIO_VERSION "\nStarting %u thread%s\n\n", sheet->clones->len,
                           sheet->clones->len > 1 ? "s" : "");
}

/* The largest unit in which the shortest time still has a digit, and the longest needs one. */
static int unit_for(const struct summary *ns)
{
    return ns->min > 2e6 && ns->max > 99999999 ? 2 : ns->min > 2e3 && ns->max > 99999 ? 1 : 0;
}

static const char *const unit_names[] = {"nsec", "usec", "msec"};

static void add_latency(GString *text, const char *title, const struct summary *ns)
{
    double unit = pow(1000, unit_for(ns));

    g_string_append_printf(text, "    %4s (%s): min=%.0f, max=%.0f, avg=%5.2f, stdev=%5.2f\n",
                           title, unit_names[unit_for(ns)], floor(ns->min / unit),
                           floor(ns->max / unit), ns->mean / unit, ns->stddev / unit);
}

static void add_percentiles(GString *text, const char *title, const struct fio_latency *latency,
                            const struct fio_percentiles *list)
{
    struct summary ends = {.min = fio_percentile_ns(latency, list->of[0]),
                           .max = fio_percentile_ns(latency, list->of[list->count - 1])};
    double unit = pow(1000, unit_for(&ends));
    int width = MAX(5, (int)log10(fmax(1, ends.max / unit)) + 1);

    g_string_append_printf(text, "    %s percentiles (%s):", title, unit_names[unit_for(&ends)]);
    for (unsigned i = 0; i < list->count; i++)
        g_string_append_printf(text, "%s%s %5.2fth=[%*.0f]", i ? "," : "",
                               i % PERCENTILES_PER_LINE ? "" : "\n     |", list->of[i], width,
                               ceil(fio_percentile_ns(latency, list->of[i]) / unit));
    g_string_append_c(text, '\n');
}

static void add_side(GString *text, const struct fio_sheet *sheet, const struct fio_entry *entry,
                     int index)
{
    const struct fio_side *side = &entry->sides[index];
    const struct summary *kib = &side->kib_per_s;

    g_string_append_printf(
        text, "  %s: IOPS=%s, BW=%s(%s/%.0fmsec)%s\n", fio_side_names[index],
        scaled(floor(fio_per_second(side, (double)side->lat.ns.count)), 1000, "").text,
        both_ways(fio_per_second(side, side->bytes), "B/s").text,
        scaled(side->bytes, KIB, "B").text, fio_milliseconds(side->seconds),
        index == FIO_WRITE ? "; 0 zone resets" : "");
    if (side->slat.histogram)
        add_latency(text, "slat", &side->slat.ns);
    add_latency(text, "clat", &side->clat.ns);
    add_latency(text, "lat", &side->lat.ns);
    if (entry->settings->slat_percentiles && side->slat.histogram)
        add_percentiles(text, "slat", &side->slat, entry->settings->percentiles);
    if (entry->settings->clat_percentiles)
        add_percentiles(text, "clat", &side->clat, entry->settings->percentiles);
    if (entry->settings->lat_percentiles)
        add_percentiles(text, "lat", &side->lat, entry->settings->percentiles);
    if (kib->count == 0)
        return;
    g_string_append_printf(
        text,
        "   bw (  KiB/s): min=%5.0f, max=%5.0f, per=%.2f%%, avg=%.2f, stdev=%.2f, samples=%zu\n"
        "   iops        : min=%5.0f, max=%5.0f, avg=%.2f, stdev=%.2f, samples=%zu\n",
        kib->min, kib->max, fio_share_percent(sheet, entry, index), kib->mean, kib->stddev,
        kib->count, side->iops.min, side->iops.max, side->iops.mean, side->iops.stddev,
        side->iops.count);
}

static void add_classes(GString *text, const struct fio_entry *entry, int unit)
{
    int first = unit * FIO_CLASSES_PER_UNIT;
    int end = unit == 2 ? FIO_CLASSES : first + FIO_CLASSES_PER_UNIT;
    int shown = 0;

    for (int i = first; i < end; i++) {
        if (entry->class_percents[i] == 0)
            continue;
        if (shown % CLASSES_PER_LINE == 0)
            g_string_append_printf(text, "%s  lat (%s)   : ", shown ? "\n" : "", unit_names[unit]);
        g_string_append_printf(text, "%s%s=%.2f%%", shown++ % CLASSES_PER_LINE ? ", " : "",
                               fio_class_names[i], fmax(entry->class_percents[i], 0.01));
    }
    g_string_append(text, shown ? "\n" : "");
}

static void add_usage(GString *text, const struct fio_entry *entry)
{
    g_string_append_printf(
        text, "  cpu          : usr=%.2f%%, sys=%.2f%%, ctx=%.0f, majf=%.0f, minf=%.0f\n",
        entry->user_percent, entry->system_percent, entry->context_switches, entry->major_faults,
        entry->minor_faults);
    for (int i = 0; i < TRACE_DEPTH_LEVELS; i++)
        g_string_append_printf(text, "%s%s=%.1f%%",
                               i ? ", " : "  IO depths    : ", fio_depth_names[i],
                               entry->depth_percents[i]);
    g_string_append_printf(
        text, "\n     issued rwts: total=%zu,%zu,%zu,%zu short=0,0,0,0 dropped=0,0,0,0\n",
        entry->sides[FIO_READ].lat.ns.count, entry->sides[FIO_WRITE].lat.ns.count,
        entry->sides[FIO_TRIM].lat.ns.count, entry->syncs.ns.count);
}

static void add_entry(GString *text, const struct fio_sheet *sheet, const struct fio_entry *entry)
{
    const char *given = entry->settings->description;
    g_autofree char *name = text_printable(fio_job_name(entry->first->job), false);
    g_autofree char *description = given ? text_printable(given, false) : NULL;
    g_autofree char *date = fio_date(sheet);

    g_string_append_printf(text, "%s: (groupid=%u, jobs=%u): err=%2d: pid=%ld: %s\n", name,
                           entry->first->group, entry->clones, entry->error, sheet->occasion.pid,
                           date);
    if (description)
        g_string_append_printf(text, "  Description  : [%s]\n", description);
    for (int i = 0; i < FIO_SIDES; i++)
        if (fio_shows_side(entry, i) && entry->sides[i].lat.histogram)
            add_side(text, sheet, entry, i);
    for (int unit = 0; unit < 3; unit++)
        add_classes(text, entry, unit);
    if (entry->syncs.histogram) {
        g_string_append(text, "  fsync/fdatasync/sync_file_range:\n");
        add_latency(text, "sync", &entry->syncs.ns);
        add_percentiles(text, "sync", &entry->syncs, entry->settings->percentiles);
    }
    add_usage(text, entry);
}

static void add_total(GString *text, const struct fio_total *total, const char *side)
{
    g_autofree char *title = g_ascii_strup(side, -1);

    g_string_append_printf(
        text, "%7s: bw=%s, %s-%s (%s-%s), io=%s, run=%.0f-%.0fmsec\n", title,
        both_ways(total->bytes / total->most_seconds, "B/s").text,
        scaled(total->least_bytes_per_s, KIB, "B/s").text,
        scaled(total->most_bytes_per_s, KIB, "B/s").text,
        scaled(total->least_bytes_per_s, 1000, "B/s").text,
        scaled(total->most_bytes_per_s, 1000, "B/s").text, both_ways(total->bytes, "B").text,
        fio_milliseconds(total->least_seconds), fio_milliseconds(total->most_seconds));
}

static void add_disk(GString *text, const struct fio_sheet *sheet)
{
    static const char *const titles[] = {"ios", "sectors", "merge", "ticks"};

    g_string_append_printf(text, "\nDisk stats (read/write):\n  %s: ", sheet->disk_name);
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        g_string_append_printf(text, "%s=%.0f/%.0f, ", titles[i], sheet->disk[2 * i],
                               sheet->disk[2 * i + 1]);
    g_string_append_printf(text, "in_queue=%.0f, util=%.2f%%\n", sheet->disk[FIO_DISK_IN_QUEUE],
                           sheet->disk_busy_percent);
}

void fio_add_normal(const struct fio_sheet *sheet, GString *text)
{
    add_opening(sheet, text);
    FOR_EACH (const struct fio_entry, entry, sheet->entries)
        add_entry(text, sheet, entry);
    for (guint i = 0; i < sheet->groups->len; i++) {
        const struct fio_total *sides = g_array_index(sheet->groups, struct fio_group, i).sides;

        g_string_append_printf(text, "\nRun status group %u (all jobs):\n", i);
        for (int side = 0; side < FIO_SIDES; side++)
            if (sides[side].bytes > 0)
                add_total(text, &sides[side], fio_side_names[side]);
    }
    if (sheet->disk_name)
        add_disk(text, sheet);
}
