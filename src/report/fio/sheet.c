#include "report/fio/sheet.h"

#include "base/list.h"

const char *const fio_side_names[FIO_SIDES] = {"read", "write", "trim", "mixed"};
#define DECADES "2", "4", "10", "20", "50", "100", "250", "500", "750", "1000"
const char *const fio_class_names[FIO_CLASSES] = {DECADES, DECADES, DECADES, "2000", ">=2000"};
const char *const fio_depth_names[TRACE_DEPTH_LEVELS] = {"1", "2", "4", "8", "16", "32", ">=64"};

static const enum op_kind kinds[FIO_DIRECTIONS] = {OP_READ, OP_WRITE, OP_TRIM};
static const enum counter byte_counters[FIO_DIRECTIONS] = {
    COUNTER_BYTES_READ, COUNTER_BYTES_WRITTEN, COUNTER_BYTES_TRIMMED};

enum fio_direction fio_direction_of(enum op_kind kind)
{
    enum fio_direction direction = 0;

    while (direction < FIO_DIRECTIONS && kinds[direction] != kind)
        direction++;
    return direction;
}

const struct phase *fio_part_of(const struct result *result, const struct fio_clone *clone)
{
    g_autofree char *name = g_strconcat(clone->phase->name, "/", clone->stream->part, NULL);

    return result->setups->len ? setup_find_phase(result->setups->pdata[0], name) : NULL;
}

double fio_start_of(const struct phase *part, const struct fio_clone *clone)
{
    const struct timing *timing = &clone->stream->timing;

    return (part->slices->len ? phase_slice(part, 0)->start_s : 0) +
           (double)(timing->delay_ns + timing->ramp_ns) / 1e9;
}

static void add_latencies(struct fio_latency *latency, const struct histogram *histogram)
{
    if (!histogram || histogram_count(histogram) == 0)
        return;
    latency->histogram = latency->histogram ? latency->histogram : g_new0(struct histogram, 1);
    histogram_merge(latency->histogram, histogram);
}

static void add_requests(struct fio_side *side, const struct phase *part,
                         enum fio_direction direction, double seconds)
{
    enum op_kind kind = kinds[direction];
    const struct histogram *whole = part->latencies.of[kind];
    bool is_split = part->trace && part->trace->submission.of[kind];

    if (!whole || histogram_count(whole) == 0)
        return;
    add_latencies(&side->slat, is_split ? part->trace->submission.of[kind] : NULL);
    add_latencies(&side->clat, is_split ? part->trace->completion.of[kind] : whole);
    add_latencies(&side->lat, whole);
    side->bytes += or_zero(part->totals.of[byte_counters[direction]]);
    side->seconds = fmax(side->seconds, seconds);
}

/* Clones run side by side, so their rates add up. */
static void add_rates(struct summary *sum, const GArray *rates)
{
    struct summary own = summarise(&g_array_index(rates, double, 0), rates->len);

    sum->count += own.count;
    sum->min += or_zero(own.min);
    sum->mean += or_zero(own.mean);
    sum->max += or_zero(own.max);
    sum->stddev = hypot(sum->stddev, or_zero(own.stddev));
}

static void add_intervals(struct fio_entry *entry, const GArray *intervals,
                          enum fio_direction direction)
{
    g_autoptr(GArray) kib_per_s = g_array_sized_new(false, false, sizeof(double), 1);
    g_autoptr(GArray) iops = g_array_sized_new(false, false, sizeof(double), 1);

    for (guint i = 0; i < intervals->len; i++) {
        const struct trace_entry *interval = &g_array_index(intervals, struct trace_entry, i);
        double seconds = (double)interval->span_ns / 1e9;
        double rates[] = {round((double)interval->bytes / KIB / seconds),
                          round(interval->ops / seconds)};

        if (interval->kind == kinds[direction]) {
            g_array_append_val(kib_per_s, rates[0]);
            g_array_append_val(iops, rates[1]);
        }
    }
    for (int side = (int)direction, turn = 0; turn < 2; side = FIO_MIX, turn++) {
        add_rates(&entry->sides[side].kib_per_s, kib_per_s);
        add_rates(&entry->sides[side].iops, iops);
    }
}

static void add_trace(struct fio_entry *entry, const struct trace *trace)
{
    for (enum fio_direction direction = 0; direction < FIO_DIRECTIONS; direction++)
        add_intervals(entry, trace->intervals, direction);
    for (int i = 0; i < TRACE_DEPTH_LEVELS; i++)
        entry->depth_percents[i] += (double)trace->depths[i];
    entry->major_faults += or_zero(trace->major_faults);
    entry->minor_faults += or_zero(trace->minor_faults);
}

/* As in fio, the time that goes into reading data back is not held against writing it. */
static double seconds_for(const struct phase *part, const struct fio_clone *clone,
                          enum fio_direction direction)
{
    double all = or_zero(part->totals.of[COUNTER_SECONDS]);
    double reading_back = part->trace ? (double)part->trace->read_back_ns / 1e9 : 0;

    if (direction != FIO_READ)
        return all - reading_back;
    return stream_reads(clone->stream) ? all : reading_back;
}

/* Percentages are plain sums until the entry is finished. */
static void add_part(struct fio_entry *entry, const struct fio_clone *clone,
                     const struct phase *part)
{
    const double *total = part->totals.of;
    double seconds = or_zero(total[COUNTER_SECONDS]);

    for (enum fio_direction i = 0; i < FIO_DIRECTIONS; i++) {
        add_requests(&entry->sides[i], part, i, seconds_for(part, clone, i));
        if (entry->settings->mixing != FIO_APART)
            add_requests(&entry->sides[FIO_MIX], part, i, seconds);
    }
    add_latencies(&entry->syncs, part->latencies.of[OP_SYNC]);
    entry->seconds = fmax(entry->seconds, seconds);
    entry->job_seconds += seconds;
    entry->user_percent += or_zero(total[COUNTER_USER_CPU_NS]);
    entry->system_percent += or_zero(total[COUNTER_SYSTEM_CPU_NS]);
    entry->context_switches += or_zero(total[COUNTER_CONTEXT_SWITCHES]);
    if (part->trace)
        add_trace(entry, part->trace);
}

static double middle_of(unsigned bucket)
{
    return (double)(histogram_bucket_start(bucket) + histogram_bucket_start(bucket + 1) - 1) / 2;
}

static void summarise_latency(struct fio_latency *latency)
{
    struct summary *summary = &latency->ns;
    double squares = 0;

    for (unsigned i = 0; latency->histogram && i < HISTOGRAM_BUCKETS; i++) {
        uint64_t count = latency->histogram->counts[i];

        if (count == 0)
            continue;

        double step = middle_of(i) - summary->mean;

        summary->min = summary->count ? summary->min : (double)histogram_bucket_start(i);
        summary->max = (double)(histogram_bucket_start(i + 1) - 1);
        summary->count += count;
        summary->mean += step * (double)count / (double)summary->count;
        squares += step * (middle_of(i) - summary->mean) * (double)count;
    }
    summary->stddev =
        summary->count > 1 ? sqrt(fmax(squares, 0) / (double)(summary->count - 1)) : 0;
}

static double class_limit_ns(int class)
{
    return class == FIO_CLASSES - 1 ? INFINITY
                                    : g_ascii_strtod(fio_class_names[class], NULL) *
                                          pow(1000, MIN(class / FIO_CLASSES_PER_UNIT, 2));
}

static void add_to_classes(const struct histogram *histogram, double *counts)
{
    int class = 0;

    for (unsigned i = 0; histogram && i < HISTOGRAM_BUCKETS; i++) {
        while (histogram->counts[i] && middle_of(i) >= class_limit_ns(class))
            class += 1;
        counts[class] += (double)histogram->counts[i];
    }
}

static void to_percents(double *counts, int length)
{
    double sum = 0;

    for (int i = 0; i < length; i++)
        sum += counts[i];
    for (int i = 0; sum > 0 && i < length; i++)
        counts[i] *= 100 / sum;
}

static void add_to_total(struct fio_total *total, const struct fio_side *side)
{
    double rate = fio_per_second(side, side->bytes);

    if (!side->lat.histogram)
        return;
    total->least_bytes_per_s = total->bytes > 0 ? fmin(total->least_bytes_per_s, rate) : rate;
    total->least_seconds =
        total->bytes > 0 ? fmin(total->least_seconds, side->seconds) : side->seconds;
    total->most_bytes_per_s = fmax(total->most_bytes_per_s, rate);
    total->most_seconds = fmax(total->most_seconds, side->seconds);
    total->bytes += side->bytes;
}

static void finish_entry(struct fio_sheet *sheet, struct fio_entry *entry)
{
    double percent_per_ns = entry->job_seconds > 0 ? 100 / 1e9 / entry->job_seconds : 0;
    unsigned group = entry->first->group;

    g_array_set_size(sheet->groups, MAX(sheet->groups->len, group + 1));
    for (int i = 0; i < FIO_SIDES; i++) {
        summarise_latency(&entry->sides[i].slat);
        summarise_latency(&entry->sides[i].clat);
        summarise_latency(&entry->sides[i].lat);
        if (i < FIO_DIRECTIONS)
            add_to_classes(entry->sides[i].clat.histogram, entry->class_percents);
        if (fio_shows_side(entry, i))
            add_to_total(&g_array_index(sheet->groups, struct fio_group, group).sides[i],
                         &entry->sides[i]);
    }
    summarise_latency(&entry->syncs);
    to_percents(entry->class_percents, FIO_CLASSES);
    to_percents(entry->depth_percents, TRACE_DEPTH_LEVELS);
    entry->user_percent *= percent_per_ns;
    entry->system_percent *= percent_per_ns;
}

static void entry_free(struct fio_entry *entry)
{
    for (int i = 0; i < FIO_SIDES; i++) {
        g_free(entry->sides[i].slat.histogram);
        g_free(entry->sides[i].clat.histogram);
        g_free(entry->sides[i].lat.histogram);
    }
    g_free(entry->syncs.histogram);
    g_free(entry);
}

/* With group_reporting a clone joins the entry before it, if that is of its group. */
static struct fio_entry *entry_for(GPtrArray *entries, const struct fio_clone *clone)
{
    struct fio_entry *entry = entries->len ? entries->pdata[entries->len - 1] : NULL;

    if (entry && clone->job->settings.group_reporting && entry->first->group == clone->group)
        return entry;
    entry = g_new0(struct fio_entry, 1);
    entry->first = clone;
    entry->settings = &clone->job->settings;
    g_ptr_array_add(entries, entry);
    return entry;
}

static void add_disk(struct fio_sheet *sheet, const struct setup *setup)
{
    static const struct {
        enum counter counter;
        double unit;
    } figures[FIO_DISK_FIGURES] = {
        {COUNTER_DEVICE_READS, 1},        {COUNTER_DEVICE_WRITES, 1},
        {COUNTER_DEVICE_BYTES_READ, 512}, {COUNTER_DEVICE_BYTES_WRITTEN, 512},
        {COUNTER_DEVICE_READS_MERGED, 1}, {COUNTER_DEVICE_WRITES_MERGED, 1},
        {COUNTER_DEVICE_READ_NS, 1e6},    {COUNTER_DEVICE_WRITE_NS, 1e6},
        {COUNTER_DEVICE_QUEUE_NS, 1e6},
    };
    const struct fio_clone *first = sheet->clones->pdata[0];
    struct counters sum = counters_unknown();

    FOR_EACH (const struct phase, phase, setup->phases)
        if (!phase_is_part(phase))
            counters_merge(&sum, &phase->totals);
    if (!first->job->settings.disk_util || !is_known(sum.of[COUNTER_DEVICE_READS]))
        return;
    sheet->disk_name = facts_text(setup->facts, "device.name");
    for (int i = 0; i < FIO_DISK_FIGURES; i++)
        sheet->disk[i] = round(or_zero(sum.of[figures[i].counter]) / figures[i].unit);
    sheet->disk_busy_percent =
        fmin(100, or_zero(100 * sum.of[COUNTER_DEVICE_BUSY_NS] / 1e9 / sum.of[COUNTER_SECONDS]));
}

struct fio_sheet *fio_sheet_new(const struct fio_script *script, const GPtrArray *clones,
                                const struct result *result, struct fio_occasion occasion)
{
    struct fio_sheet *sheet = g_new(struct fio_sheet, 1);

    *sheet = (struct fio_sheet){script,
                                clones,
                                result,
                                occasion,
                                LIST_OF(entry_free),
                                g_array_new(false, true, sizeof(struct fio_group)),
                                .now = g_date_time_new_now_local()};
    FOR_EACH (const struct fio_clone, clone, clones) {
        if (!clone->job->settings.stats)
            continue;

        struct fio_entry *entry = entry_for(sheet->entries, clone);
        const struct phase *part = fio_part_of(result, clone);

        if (entry->clones++ == 0 && part)
            entry->start_s = occasion.started_s + fio_start_of(part, clone);
        if (part)
            add_part(entry, clone, part);
        if (!part || (part->trace && part->trace->failed))
            entry->error = occasion.error;
    }
    FOR_EACH (struct fio_entry, entry, sheet->entries)
        finish_entry(sheet, entry);
    if (result->setups->len)
        add_disk(sheet, result->setups->pdata[0]);
    return sheet;
}

void fio_sheet_free(struct fio_sheet *sheet)
{
    g_ptr_array_unref(sheet->entries);
    g_array_unref(sheet->groups);
    g_date_time_unref(sheet->now);
    g_free(sheet);
}

bool fio_shows_side(const struct fio_entry *entry, int side)
{
    return entry->settings->mixing != (side == FIO_MIX ? FIO_APART : FIO_MIXED);
}

double fio_per_second(const struct fio_side *side, double amount)
{
    return side->seconds > 0 ? amount / side->seconds : 0;
}

/* Scripts divide by a runtime, so one that there was is never 0. */
double fio_milliseconds(double seconds)
{
    return seconds > 0 ? fmax(1, round(seconds * 1000)) : 0;
}

double fio_percentile_ns(const struct fio_latency *latency, double percent)
{
    return latency->histogram ? round(histogram_quantile(latency->histogram, percent / 100)) : 0;
}

double fio_share_percent(const struct fio_sheet *sheet, const struct fio_entry *entry, int side)
{
    const struct fio_total *total =
        &g_array_index(sheet->groups, struct fio_group, entry->first->group).sides[side];
    double own = entry->sides[side].kib_per_s.mean * KIB;

    return total->bytes > 0 ? fmin(100, 100 * own * total->most_seconds / total->bytes) : 0;
}

char *fio_note_line(const struct block *note)
{
    return note->title ? g_strconcat(note->title, ": ", note->text, NULL) : g_strdup(note->text);
}

char *fio_date(const struct fio_sheet *sheet)
{
    return g_date_time_format(sheet->now, "%a %b %_d %H:%M:%S %Y");
}

char *fio_render(const struct fio_sheet *sheet)
{
    GString *text = g_string_new(NULL);

    if (sheet->script->formats & FIO_FORMAT_TERSE)
        fio_add_terse(sheet, text);
    if (sheet->script->formats & FIO_FORMAT_JSON)
        fio_add_json(sheet, text);
    if (sheet->script->formats & FIO_FORMAT_NORMAL)
        fio_add_normal(sheet, text);
    return g_string_free(text, false);
}
