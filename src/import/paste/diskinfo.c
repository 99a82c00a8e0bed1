/* FreeBSD's diskinfo -c, -t and -v. */
#include "import/paste/devices.h"

#define NEARBY_BYTES 120

struct diskinfo_state {
    struct span device;
};

static struct diskinfo_state *state_of(struct paste *paste)
{
    return paste_state(paste, &format_diskinfo, sizeof(struct diskinfo_state));
}

static void add(struct paste *paste, struct span where, const char *workload,
                const struct sample *sample)
{
    struct span device = state_of(paste)->device;
    bool is_new;

    if (!paste_claim(paste, where, &sample->counters.of[COUNTER_SECONDS], 1, NEVER_RECURS))
        return;

    struct trial *trial = paste_trial(paste, workload, KEY(KEY_SPAN(device)), &is_new);

    if (is_new) {
        g_autofree char *target = g_strdup_printf("/dev/%.*s", SPAN(device));

        trial->workload = workload;
        facts_set_text(trial->details, "target", device.start ? target : NULL);
        trial_qualify(trial, device);
    }
    trial_add(trial, sample);
}

static const char *read_overhead(struct paste *paste, const char *at)
{
    struct sample sample = sample_new(NULL, METRIC_OVERHEAD_NS);
    const char *start = at;
    double mib;
    double block_s;
    double ms;

    if (!scan(&at, "read %uMB block %n sec", &mib, &block_s) ||
        !scan_find(&at, ahead(at, NEARBY_BYTES), "read %u sectors %n sec",
                   &sample.counters.of[COUNTER_OPS], &sample.counters.of[COUNTER_SECONDS]) ||
        !scan_find(&at, ahead(at, NEARBY_BYTES), "command overhead = %n msec/sector", &ms))
        return NULL;
    sample.printed[METRIC_OVERHEAD_NS] = 1e6 * ms;
    sample.printed[METRIC_TRANSFER_BYTES_PER_S] = mib * MIB / block_s;
    add(paste, (struct span){start, at}, "overhead", &sample);
    return at;
}

static const char *read_seek(struct paste *paste, const char *at)
{
    struct span count = word_before(at);
    struct span second = word_before(count.start);
    struct span first = word_before(second.start);
    g_autofree char *part = NULL;
    double seeks;
    double seconds;
    double ms;

    at = count.start;
    if (!scan(&at, "%u iter in %n sec = %n msec", &seeks, &seconds, &ms))
        return NULL;
    part = span_slug(span_is(second, "stroke:") ? first : (struct span){first.start, second.end});

    struct sample sample = sample_new(part, METRIC_LATENCY_MEAN_NS);

    sample.counters.of[COUNTER_OPS] = seeks;
    sample.counters.of[COUNTER_SECONDS] = seconds;
    sample.printed[METRIC_LATENCY_MEAN_NS] = 1e6 * ms;
    if (span_among(first, "Full Half Quarter Short Seq") &&
        span_among(second, "stroke: forward: backward: outer: inner:"))
        add(paste, (struct span){first.start, at}, "seek", &sample);
    return at;
}

static const char *read_zone(struct paste *paste, const char *at)
{
    struct span zone;
    double kib;
    double seconds;
    double rate;

    if (!scan(&at, "%a: %u kbytes in %n sec = %n kbytes/sec", &zone, &kib, &seconds, &rate))
        return NULL;

    g_autofree char *part = span_text(zone);
    struct sample sample = sample_new(part, METRIC_BYTES_PER_S);

    sample.counters.of[COUNTER_BYTES] = kib * KIB;
    sample.counters.of[COUNTER_SECONDS] = seconds;
    sample.printed[METRIC_BYTES_PER_S] = rate * KIB;
    add(paste, (struct span){zone.start, at}, "zones", &sample);
    return at;
}

/* "VALUE # what it is". The disk's ident is its serial number, and is left alone. */
static const char *read_property(struct paste *paste, const char *at)
{
    struct diskinfo_state *state = state_of(paste);
    struct span mark = word_before(at);

    if (!span_is(mark, "#"))
        return NULL;
    at = mark.start;

    struct span value = span_trim((struct span){line_at(at).start, at});
    const char *figure = word_before(at).start;
    double number = NAN;

    scan(&figure, "%u", &number);

    bool is_first = is_known(number) && scan(&at, "# sectorsize");

    if (is_first) {
        state->device = word_before(word_before(figure).start);
        scan(&state->device.start, "/dev/");
    }
    if (span_length(state->device) <= 0)
        return NULL;

    json_t *disk = disk_seen(paste, state->device, at);

    if (is_first)
        facts_set_number(disk, "queue.logical_block_size", number);
    else if (scan(&at, "# mediasize in bytes"))
        facts_set_number(disk, "device.size_bytes", number);
    else if (scan(&at, "# Rotation rate") && number > 1)
        facts_set_number(disk, "ata.rpm", number);
    else if (scan(&at, "# Disk descr"))
        facts_set_span(disk, "device.model", value);
    return at;
}

static const struct cue cues[] = {
    {"read #", read_overhead},
    {"iter in", read_seek},
    {"outside:", read_zone},
    {"middle:", read_zone},
    {"inside:", read_zone},
    {"sectorsize", read_property},
    {"mediasize in bytes", read_property},
    {"Rotation rate in", read_property},
    {"Disk descr", read_property},
    {NULL},
};

const struct format format_diskinfo = {"diskinfo", cues};
