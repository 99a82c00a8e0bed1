/* hdparm -t and -T. Its MB are binary. */
#include "import/paste/reader.h"

struct hdparm_state {
    struct span device;
};

static void describe(struct trial *trial, struct span device, bool is_direct, bool is_cached)
{
    trial->workload = "read";
    facts_set_text(trial->params, "on", "device");
    facts_set_text(trial->params, "cache", is_direct ? "direct" : is_cached ? "warm" : "buffered");
    facts_set_span(trial->details, "target", device);
    if (is_cached)
        facts_set_text(trial->details, "served_by", is_direct ? "drive cache" : "page cache");
    if (device.start)
        trial_qualify(trial, (struct span){device.start + sizeof "/dev", device.end});
}

static const char *read_timing(struct paste *paste, const char *at)
{
    static const char *const names[2][2] = {{"read", "cached-read"},
                                            {"direct-read", "direct-cached-read"}};
    struct hdparm_state *state = paste_state(paste, &format_hdparm, sizeof *state);
    struct span above = word_before(at);
    struct span kind;
    struct span units[2];
    double figures[3];
    const char *start = at;
    bool is_new;

    if (!scan(&at, "Timing %t: %n %a in %n seconds = %n %a/sec", &kind, &figures[0], &units[0],
              &figures[1], &figures[2], &units[1]) ||
        !scan_within(kind, "reads"))
        return NULL;
    if (span_begins(above, "/dev/") && above.end[-1] == ':')
        state->device = (struct span){above.start, above.end - 1};
    if (!paste_claim(paste, (struct span){start, at}, figures, 3, MAY_RECUR))
        return at;

    bool is_direct = scan_within(kind, "O_DIRECT");
    bool is_cached = scan_within(kind, "cache");
    struct sample sample = sample_new(NULL, METRIC_BYTES_PER_S);
    struct trial *trial =
        paste_trial(paste, names[is_direct][is_cached],
                    KEY(KEY_SPAN(state->device), KEY_SPAN(paste->place.host)), &is_new);

    if (is_new) {
        describe(trial, state->device, is_direct, is_cached);
        trial_qualify(trial, paste->place.host);
    }
    sample.counters.of[COUNTER_BYTES] = figures[0] * prefix_factor(*units[0].start, KIB);
    sample.counters.of[COUNTER_SECONDS] = figures[1];
    sample.printed[METRIC_BYTES_PER_S] = figures[2] * prefix_factor(*units[1].start, KIB);
    trial_add(trial, &sample);
    return at;
}

static const char *read_command(struct paste *paste, const char *at)
{
    paste_notice_prompt(paste, at);
    return NULL;
}

static const struct cue cues[] = {{"hdparm ", read_command}, {"Timing", read_timing}, {NULL}};

const struct format format_hdparm = {"hdparm", cues};
