/* fio's --minimal: a line for each entry, in versions 3 to 5. */
#include "base/list.h"
#include "base/text.h"
#include "report/fio/sheet.h"

/* A semicolon would shift all the fields after it. */
static void add_word(GString *line, const char *word)
{
    g_autofree char *safe = text_printable(word, false);

    g_string_append_printf(line, ";%s", g_strdelimit(safe, ";", ','));
}

static void add_latency(GString *line, const struct summary *ns)
{
    g_string_append_printf(line, ";%.0f;%.0f;%f;%f", floor(ns->min / 1e3), floor(ns->max / 1e3),
                           ns->mean / 1e3, ns->stddev / 1e3);
}

static void add_percentiles(GString *line, const struct fio_settings *settings,
                            const struct fio_side *side)
{
    const struct fio_latency *latency = settings->lat_percentiles ? &side->lat : &side->clat;
    const struct fio_percentiles *list = settings->percentiles;
    unsigned count = settings->clat_percentiles || settings->lat_percentiles ? list->count : 0;

    for (unsigned i = 0; i < FIO_MOST_PERCENTILES; i++) {
        if (i < count)
            g_string_append_printf(line, ";%f%%=%.0f", list->of[i],
                                   floor(fio_percentile_ns(latency, list->of[i]) / 1e3));
        else
            g_string_append(line, ";0%=0");
    }
}

static void add_side(GString *line, const struct fio_sheet *sheet, const struct fio_entry *entry,
                     int index)
{
    const struct fio_side *side = &entry->sides[index];
    const struct summary *kib = &side->kib_per_s;

    g_string_append_printf(line, ";%.0f;%.0f;%.0f;%.0f", floor(side->bytes / KIB),
                           floor(fio_per_second(side, side->bytes / KIB)),
                           floor(fio_per_second(side, (double)side->lat.ns.count)),
                           fio_milliseconds(side->seconds));
    add_latency(line, &side->slat.ns);
    add_latency(line, &side->clat.ns);
    add_percentiles(line, entry->settings, side);
    add_latency(line, &side->lat.ns);
    g_string_append_printf(line, ";%.0f;%.0f;%f%%;%f;%f", kib->min, kib->max,
                           fio_share_percent(sheet, entry, index), kib->mean, kib->stddev);
    if (sheet->script->terse_version == 5)
        g_string_append_printf(line, ";%zu;%.0f;%.0f;%f;%f;%zu", kib->count, side->iops.min,
                               side->iops.max, side->iops.mean, side->iops.stddev,
                               side->iops.count);
}

/* A mix stands in the place of the reads, or after all the others. */
static void add_sides(GString *line, const struct fio_sheet *sheet, const struct fio_entry *entry)
{
    enum fio_mixing mixing = entry->settings->mixing;

    add_side(line, sheet, entry, mixing == FIO_MIXED ? FIO_MIX : FIO_READ);
    if (mixing != FIO_MIXED)
        add_side(line, sheet, entry, FIO_WRITE);
    if (mixing != FIO_MIXED && sheet->script->terse_version > 3)
        add_side(line, sheet, entry, FIO_TRIM);
    if (mixing == FIO_BOTH)
        add_side(line, sheet, entry, FIO_MIX);
}

/* This format has no classes of nanoseconds, so they count as less than 2 us. */
static void add_distributions(GString *line, const struct fio_entry *entry)
{
    double quickest = 0;

    for (int i = 0; i < TRACE_DEPTH_LEVELS; i++)
        g_string_append_printf(line, ";%.1f%%", entry->depth_percents[i]);
    for (int i = 0; i <= FIO_CLASSES_PER_UNIT; i++)
        quickest += entry->class_percents[i];
    for (int i = FIO_CLASSES_PER_UNIT; i < FIO_CLASSES; i++)
        g_string_append_printf(line, ";%.2f%%",
                               i == FIO_CLASSES_PER_UNIT ? quickest : entry->class_percents[i]);
}

static void add_disk(GString *line, const struct fio_sheet *sheet)
{
    add_word(line, sheet->disk_name);
    for (int i = 0; i < FIO_DISK_FIGURES; i++)
        if (i < FIO_DISK_SECTORS || i >= FIO_DISK_MERGES)
            g_string_append_printf(line, ";%.0f", sheet->disk[i]);
    g_string_append_printf(line, ";%.2f%%", sheet->disk_busy_percent);
}

void fio_add_terse(const struct fio_sheet *sheet, GString *text)
{
    FOR_EACH (const struct fio_entry, entry, sheet->entries) {
        g_string_append_printf(text, "%u;" FIO_VERSION, sheet->script->terse_version);
        add_word(text, fio_job_name(entry->first->job));
        g_string_append_printf(text, ";%u;%d", entry->first->group, entry->error);
        add_sides(text, sheet, entry);
        g_string_append_printf(text, ";%f%%;%f%%;%.0f;%.0f;%.0f", entry->user_percent,
                               entry->system_percent, entry->context_switches, entry->major_faults,
                               entry->minor_faults);
        add_distributions(text, entry);
        if (sheet->disk_name)
            add_disk(text, sheet);
        if (entry->settings->description)
            add_word(text, entry->settings->description);
        g_string_append_c(text, '\n');
    }
}
