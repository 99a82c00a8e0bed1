#include "report/fio/log.h"

#include "base/list.h"
#include "import/fio/stream.h"

#define LINES_AT_ONCE 65536

static const struct {
    const char *suffix;
    enum fio_log log;
    enum fio_span span;
} kinds[] = {
    {"bw", FIO_LOG_BW},
    {"iops", FIO_LOG_IOPS},
    {"lat", FIO_LOG_LAT},
    {"clat", FIO_LOG_LAT, FIO_SPAN_COMPLETION},
    {"slat", FIO_LOG_LAT, FIO_SPAN_SUBMISSION},
};

static void log_file_free(struct fio_log_file *file)
{
    g_free(file->path);
    g_free(file);
}

static char *path_of(const struct fio_clone *clone, const char *given, const char *suffix)
{
    g_autofree char *stem =
        fio_format_name(*given ? given : "$jobname", fio_job_name(clone->job), 0, 0);

    return clone->job->settings.per_job_logs
               ? g_strdup_printf("%s_%s.%u.log", stem, suffix, clone->number)
               : g_strdup_printf("%s_%s.log", stem, suffix);
}

GPtrArray *fio_log_files(const GPtrArray *clones)
{
    GPtrArray *files = LIST_OF(log_file_free);

    FOR_EACH (const struct fio_clone, clone, clones) {
        const struct fio_settings *settings = &clone->job->settings;

        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
            if (!settings->logs[kinds[i].log])
                continue;

            struct fio_log_file file = {
                path_of(clone, settings->logs[kinds[i].log], kinds[i].suffix), clone, kinds[i].log,
                kinds[i].span, !settings->per_job_logs};

            g_ptr_array_add(files, g_memdup2(&file, sizeof file));
        }
    }
    return files;
}

static uint64_t latency_of(const struct trace_entry *entry, enum fio_span span)
{
    if (span == FIO_SPAN_SUBMISSION)
        return entry->submit_ns;
    return entry->latency_ns - (span == FIO_SPAN_COMPLETION ? entry->submit_ns : 0);
}

/* The bandwidth of a single request is its size over its latency. */
static uint64_t value_of(const struct trace_entry *entry, const struct fio_log_file *file)
{
    double seconds = fmax((double)(entry->span_ns ? entry->span_ns : entry->latency_ns), 1) / 1e9;

    if (file->log == FIO_LOG_LAT)
        return latency_of(entry, file->span) / entry->ops;
    if (file->log == FIO_LOG_BW)
        return (uint64_t)round((double)entry->bytes / KIB / seconds);
    return entry->span_ns ? (uint64_t)round(entry->ops / seconds) : 1;
}

/* Logs have millions of lines, for which printf is too slow. */
static void add_field(GString *lines, uint64_t number)
{
    char digits[sizeof "18446744073709551615, "] = "                    , ";
    char *first = digits + sizeof digits - sizeof ", ";

    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    g_string_append_len(lines, first, digits + sizeof digits - 1 - first);
}

static void add_line(GString *lines, const struct fio_log_file *file,
                     const struct trace_entry *entry, uint64_t origin_ms)
{
    add_field(lines, origin_ms + entry->end_ns / MILLISECOND);
    add_field(lines, value_of(entry, file));
    add_field(lines, fio_direction_of(entry->kind));
    add_field(lines, entry->span_ns ? 0 : entry->bytes);
    if (file->clone->job->settings.log_offset)
        add_field(lines, entry->offset);
    g_string_append(lines, "0\n"); /* the priority */
}

char *fio_log_lines(const struct fio_sheet *sheet, const struct fio_log_file *file, guint *cursor)
{
    const struct fio_settings *settings = &file->clone->job->settings;
    const struct phase *part = fio_part_of(sheet->result, file->clone);

    if (!part || !part->trace)
        return NULL;

    const GArray *entries = settings->log_avg_msec ? part->trace->intervals : part->trace->requests;
    double origin_s =
        settings->log_epoch ? sheet->occasion.started_s + fio_start_of(part, file->clone) : 0;
    GString *lines = *cursor < entries->len ? g_string_new(NULL) : NULL;

    for (guint end = MIN(entries->len, *cursor + LINES_AT_ONCE); *cursor < end; ++*cursor) {
        const struct trace_entry *entry = &g_array_index(entries, struct trace_entry, *cursor);

        if (fio_direction_of(entry->kind) < FIO_DIRECTIONS &&
            (file->span != FIO_SPAN_SUBMISSION || part->trace->submission.of[entry->kind]))
            add_line(lines, file, entry, (uint64_t)(origin_s * 1000));
    }
    return lines ? g_string_free(lines, false) : NULL;
}
