#include "report/stream_words.h"

#include "base/list.h"
#include "base/text.h"
#include "model/stream_plan.h"

static void add_requests(GString *text, const struct stream_plan *stream)
{
    uint64_t least = stream_least_bytes(stream);
    uint64_t most = stream_most_bytes(stream);

    g_string_append(text, stream_is_random(stream) ? "random " : "sequential ");
    if (stream_reads(stream) && stream_writes(stream))
        g_string_append_printf(text, "reads (%u%%) and writes", stream->load.read_percent);
    else
        g_string_append(text, stream_reads(stream) ? "reads" : stream->trims ? "trims" : "writes");
    g_string_append_printf(text, " of %s%s%s, %s, by %s at depth %u", format_size(least).text,
                           least < most ? " to " : "", least < most ? format_size(most).text : "",
                           cache_mode_names[stream->load.cache], stream->load.engine,
                           stream->load.depth);
}

static void add_extent(GString *text, const struct filing *filing, bool files_as_named)
{
    guint count = filing->paths->len;

    if (filing->size.bytes)
        g_string_append_printf(text, "%s of ", format_size(filing->size.bytes).text);
    else if (filing->size.share > 0)
        g_string_append_printf(text, "%g%% of ", 100 * filing->size.share);
    else
        g_string_append(text, "all of ");
    if (files_as_named)
        g_string_append(text, filing->paths->pdata[0]);
    if (count > 1)
        g_string_append_printf(text, files_as_named ? " and %u more" : "%u files",
                               count - files_as_named);
    else if (!files_as_named)
        g_string_append(text, "one file");
}

static void add_time(GString *text, const char *before, uint64_t ns)
{
    if (ns)
        g_string_append_printf(text, "%s%s", before, format_ns((double)ns).text);
}

static void add_habits(GString *text, const struct stream_plan *stream)
{
    const struct timing *timing = &stream->timing;
    const struct syncing *syncing = &stream->syncing;

    add_time(text, timing->by_time ? "; for " : "; for at most ", timing->run_ns);
    add_time(text, "; after a ramp of ", timing->ramp_ns);
    add_time(text, "; delayed by ", timing->delay_ns);
    if (timing->laps > 1 && !timing->by_time)
        g_string_append_printf(text, "; %u times over", timing->laps);
    if (stream_is_paced(stream))
        g_string_append(text, "; paced");
    if (syncing->every_writes && stream_writes(stream))
        g_string_append_printf(text, "; %s after every %u",
                               syncing->data_only ? "fdatasync" : "fsync", syncing->every_writes);
    if (syncing->at_end && stream_writes(stream))
        g_string_append(text, "; fsync at the end");
    if (stream->payload.checking == CHECK_NOW)
        g_string_append(text, "; verified");
}

static char *describe(const struct stream_plan *stream, bool files_as_named)
{
    GString *text = g_string_new(NULL);

    if (stream->filing.lay_out_only)
        g_string_append(text, "only lays out ");
    else
        add_requests(text, stream);
    g_string_append(text, stream->filing.lay_out_only ? "" : "; over ");
    add_extent(text, &stream->filing, files_as_named);
    if (!stream->filing.lay_out_only)
        add_habits(text, stream);
    return g_string_free(text, false);
}

/* Clones may differ in their files and their delay. */
static bool is_clone_of(const struct stream_plan *stream, const struct stream_plan *first)
{
    g_autofree char *ours = describe(stream, false);
    g_autofree char *theirs = describe(first, false);

    return text_equal(stream->name, first->name) && text_equal(ours, theirs);
}

void document_add_streams(struct document *document, const struct phase_plan *phase,
                          bool files_as_named)
{
    const GPtrArray *streams = phase->streams;

    for (guint first = 0, end = 0; first < streams->len; first = end) {
        const struct stream_plan *stream = streams->pdata[first];
        g_autofree char *text = describe(stream, files_as_named);

        while (end < streams->len && is_clone_of(streams->pdata[end], stream))
            end++;

        g_autofree char *clones = g_strdup_printf(" (%u clones)", end - first);

        document_add(document, BLOCK_DETAIL, "%s%s%s: %s", first ? "with it, " : "", stream->name,
                     end - first > 1 ? clones : "", text);
    }
}
