/* fio's --output-format=json and json+. */
#include "base/list.h"
#include "report/fio/sheet.h"

#include <string.h>

#define NOTES_KEY "ioverdict_notes"

static void set_whole(json_t *object, const char *key, double number)
{
    json_object_set_new(object, key, json_integer((json_int_t)fmin(number, 0x1p62)));
}

/* Six decimals, as fio prints: smaller numbers would come out with an exponent. */
static void set_real(json_t *object, const char *key, double number)
{
    json_object_set_new(object, key, json_real(number < 1e-4 ? 0 : round(number * 1e6) / 1e6));
}

static json_t *add_latency(json_t *parent, const char *key, const struct summary *summary)
{
    json_t *object = facts_group(parent, key);

    set_whole(object, "min", summary->min);
    set_whole(object, "max", summary->max);
    set_real(object, "mean", summary->mean);
    set_real(object, "stddev", summary->stddev);
    set_whole(object, "N", (double)summary->count);
    return object;
}

static void add_bins(json_t *bins, const struct histogram *histogram)
{
    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++) {
        g_autofree char *key =
            histogram->counts[i]
                ? g_strdup_printf("%" G_GUINT64_FORMAT,
                                  (histogram_bucket_start(i) + histogram_bucket_start(i + 1)) / 2)
                : NULL;

        if (key)
            set_whole(bins, key, (double)histogram->counts[i]);
    }
}

static void add_percentiles(const struct fio_sheet *sheet, const struct fio_entry *entry,
                            const struct fio_latency *latency, json_t *object)
{
    const struct fio_percentiles *list = entry->settings->percentiles;

    for (unsigned i = 0; latency->histogram && i < list->count; i++) {
        g_autofree char *key = g_strdup_printf("%f", list->of[i]);

        set_whole(facts_group(object, "percentile"), key, fio_percentile_ns(latency, list->of[i]));
    }
    if (latency->histogram && sheet->script->formats & FIO_FORMAT_BINS)
        add_bins(facts_group(object, "bins"), latency->histogram);
}

static void add_rates(const struct fio_sheet *sheet, const struct fio_entry *entry, int index,
                      json_t *object)
{
    const struct fio_side *side = &entry->sides[index];

    set_whole(object, "bw_min", side->kib_per_s.min);
    set_whole(object, "bw_max", side->kib_per_s.max);
    set_real(object, "bw_agg", fio_share_percent(sheet, entry, index));
    set_real(object, "bw_mean", side->kib_per_s.mean);
    set_real(object, "bw_dev", side->kib_per_s.stddev);
    set_whole(object, "bw_samples", (double)side->kib_per_s.count);
    set_whole(object, "iops_min", side->iops.min);
    set_whole(object, "iops_max", side->iops.max);
    set_real(object, "iops_mean", side->iops.mean);
    set_real(object, "iops_stddev", side->iops.stddev);
    set_whole(object, "iops_samples", (double)side->iops.count);
}

static void add_side(const struct fio_sheet *sheet, const struct fio_entry *entry, int index,
                     json_t *object)
{
    const struct fio_side *side = &entry->sides[index];
    double ops = (double)side->lat.ns.count;

    set_whole(object, "io_bytes", side->bytes);
    set_whole(object, "io_kbytes", side->bytes / KIB);
    set_whole(object, "bw_bytes", fio_per_second(side, side->bytes));
    set_whole(object, "bw", fio_per_second(side, side->bytes / KIB));
    set_real(object, "iops", fio_per_second(side, ops));
    set_whole(object, "runtime", fio_milliseconds(side->seconds));
    set_whole(object, "total_ios", ops);
    /* A short request is an error here, and none is ever dropped. */
    set_whole(object, "short_ios", 0);
    set_whole(object, "drop_ios", 0);

    json_t *submission = add_latency(object, "slat_ns", &side->slat.ns);
    json_t *completion = add_latency(object, "clat_ns", &side->clat.ns);
    json_t *whole = add_latency(object, "lat_ns", &side->lat.ns);

    if (entry->settings->slat_percentiles)
        add_percentiles(sheet, entry, &side->slat, submission);
    if (entry->settings->clat_percentiles)
        add_percentiles(sheet, entry, &side->clat, completion);
    if (entry->settings->lat_percentiles)
        add_percentiles(sheet, entry, &side->lat, whole);
    add_rates(sheet, entry, index, object);
}

static void add_distributions(const struct fio_entry *entry, json_t *job)
{
    static const char *const units[] = {"latency_ns", "latency_us", "latency_ms", "latency_ms"};
    static const char *const batches[] = {"0", "4", "8", "16", "32", "64", ">=64"};

    for (int i = 0; i < TRACE_DEPTH_LEVELS; i++) {
        set_real(facts_group(job, "iodepth_level"), fio_depth_names[i], entry->depth_percents[i]);
        /* The sizes of batches are not counted, which fio too would show as zeros. */
        set_real(facts_group(job, "iodepth_submit"), batches[i], 0);
        set_real(facts_group(job, "iodepth_complete"), batches[i], 0);
    }
    for (int i = 0; i < FIO_CLASSES; i++)
        set_real(facts_group(job, units[i / FIO_CLASSES_PER_UNIT]), fio_class_names[i],
                 entry->class_percents[i]);
}

static void add_usage(const struct fio_entry *entry, json_t *job)
{
    set_whole(job, "job_runtime", fio_milliseconds(entry->job_seconds));
    set_real(job, "usr_cpu", entry->user_percent);
    set_real(job, "sys_cpu", entry->system_percent);
    set_whole(job, "ctx", entry->context_switches);
    set_whole(job, "majf", entry->major_faults);
    set_whole(job, "minf", entry->minor_faults);
}

static json_t *job_of(const struct fio_sheet *sheet, const struct fio_entry *entry)
{
    const struct fio_job *source = entry->first->job;
    json_t *job = json_object();

    facts_set_text(job, "jobname", fio_job_name(source));
    set_whole(job, "groupid", entry->first->group);
    set_whole(job, "job_start", entry->start_s * 1000);
    set_whole(job, "error", entry->error);
    set_whole(job, "eta", 0);
    set_whole(job, "elapsed", ceil(entry->seconds + (double)entry->settings->ramp_time / 1e9));
    if (json_object_size(source->given))
        json_object_set(job, "job options", source->given);
    for (int i = 0; i < FIO_SIDES; i++)
        if (fio_shows_side(entry, i))
            add_side(sheet, entry, i, facts_group(job, fio_side_names[i]));
    set_whole(facts_group(job, "sync"), "total_ios", (double)entry->syncs.ns.count);
    add_percentiles(sheet, entry, &entry->syncs,
                    add_latency(facts_group(job, "sync"), "lat_ns", &entry->syncs.ns));
    add_usage(entry, job);
    add_distributions(entry, job);
    set_whole(job, "latency_depth", (double)entry->settings->iodepth);
    set_whole(job, "latency_target", 0);
    set_real(job, "latency_percentile", 100);
    set_whole(job, "latency_window", 0);
    facts_set_text(job, "desc", entry->settings->description);
    return job;
}

static json_t *disk_of(const struct fio_sheet *sheet)
{
    static const char *const keys[FIO_DISK_FIGURES] = {
        "read_ios",     "write_ios",  "read_sectors", "write_sectors", "read_merges",
        "write_merges", "read_ticks", "write_ticks",  "in_queue"};
    json_t *disk = json_object();

    facts_set_text(disk, "name", sheet->disk_name);
    for (int i = 0; i < FIO_DISK_FIGURES; i++)
        set_whole(disk, keys[i], sheet->disk[i]);
    set_real(disk, "util", sheet->disk_busy_percent);
    return disk;
}

static void add_note(json_t *root, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    if (!json_object_get(root, NOTES_KEY))
        json_object_set_new(root, NOTES_KEY, json_array());
    json_array_append_new(json_object_get(root, NOTES_KEY), json_string(valid));
}

static void add_notes(const struct fio_sheet *sheet, json_t *root)
{
    FOR_EACH (const char, notice, sheet->script->notices)
        add_note(root, notice);
    FOR_EACH (const struct block, block, sheet->occasion.notes->blocks) {
        g_autofree char *line = fio_note_line(block);

        add_note(root, line);
    }
}

/* The closing quote; NULL if the line has no key. */
static const char *end_of_key(const char *line)
{
    const char *at = line + strspn(line, " ");

    if (*at++ != '"')
        return NULL;
    while (*at != '"')
        at += *at == '\\' ? 2 : 1;
    return at[1] == ':' ? at : NULL;
}

/* fio has a blank before each colon, and scripts that use grep and awk count on it. */
static void add_spaced(const char *dump, GString *text)
{
    for (const char *line = dump; *line;) {
        const char *end = line + strcspn(line, "\n");
        const char *colon = end_of_key(line);
        const char *cut = colon ? colon + 1 : line;

        g_string_append_len(text, line, cut - line);
        g_string_append_printf(text, "%s%.*s\n", colon ? " " : "", (int)(end - cut), cut);
        line = end + (*end != '\0');
    }
}

void fio_add_json(const struct fio_sheet *sheet, GString *text)
{
    g_autoptr(json_t) root = json_object();
    g_autofree char *date = fio_date(sheet);
    double now_s = (double)g_date_time_to_unix(sheet->now);
    json_t *jobs = json_array();

    facts_set_text(root, "fio version", FIO_VERSION);
    set_whole(root, "timestamp", now_s);
    set_whole(root, "timestamp_ms", now_s * 1000 + g_date_time_get_microsecond(sheet->now) / 1e3);
    facts_set_text(root, "time", date);
    if (json_object_size(sheet->script->globals))
        json_object_set(root, "global options", sheet->script->globals);
    json_object_set_new(root, "jobs", jobs);
    FOR_EACH (const struct fio_entry, entry, sheet->entries)
        json_array_append_new(jobs, job_of(sheet, entry));
    if (sheet->disk_name)
        json_object_set_new(root, "disk_util", json_pack("[o]", disk_of(sheet)));
    add_notes(sheet, root);

    char *dump = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(15));

    add_spaced(dump, text);
    free(dump);
}
