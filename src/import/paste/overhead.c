/* "Command overhead is ... (time_4096 = A, time_8192 = B)": two sizes of read, from one block. */
#include "import/paste/reader.h"

#define SMALL_BYTES 4096
#define MOST_WORDS_IN_TITLE 6

struct overhead_state {
    const char *last_end;
    struct span title;
    double group; /* lines that follow each other are repeats */
};

/* The few words before it, up to a line break or what is left of one. */
static struct span title_before(const char *at)
{
    struct span word = word_before(at);

    for (int i = 0; i < MOST_WORDS_IN_TITLE && span_is(word, ">"); i++)
        word = word_before(word.start);

    struct span title = {word.end, word.end};

    for (int i = 0; i <= MOST_WORDS_IN_TITLE; i++, word = word_before(word.start)) {
        if (span_is(word, ">") || !span_length(word) ||
            span_has((struct span){word.end, title.start}, '\n'))
            return title;
        title.start = word.start;
    }
    return (struct span){at, at};
}

static void describe(struct trial *trial, struct span title)
{
    trial->workload = "overhead";
    facts_set_text(trial->details, "served_by", "drive cache");
    facts_set_span(trial->details, "title", title);
    trial_qualify(trial, title);
}

static const char *read_line(struct paste *paste, const char *at)
{
    struct overhead_state *state = paste_state(paste, &format_overhead, sizeof *state);
    struct sample sample = sample_new(NULL, METRIC_OVERHEAD_NS);
    const char *start = at;
    double us[2];
    bool is_new;

    if (!scan(&at, "Command overhead is %N usec (time_4096 = %n, time_8192 = %n)", &us[0], &us[1]))
        return NULL;
    scan(&at, " transfer speed is %N bytes/sec");
    if (!state->last_end || !scan(&state->last_end, " ") || state->last_end != start) {
        state->group++;
        state->title = title_before(start);
    }
    state->last_end = at;
    if (!paste_claim(paste, (struct span){start, at}, us, 2, MAY_RECUR))
        return at;
    if (!(us[0] < us[1] && us[1] < 2 * us[0])) {
        paste_problem(paste, start, "no fixed cost and rate fit these two times");
        return at;
    }

    struct trial *trial = paste_trial(paste, "overhead", KEY(KEY_NUMBER(state->group)), &is_new);

    if (is_new)
        describe(trial, state->title);
    sample.printed[METRIC_OVERHEAD_NS] = 1e3 * (2 * us[0] - us[1]);
    sample.printed[METRIC_TRANSFER_BYTES_PER_S] = 1e6 * SMALL_BYTES / (us[1] - us[0]);
    trial_add(trial, &sample);
    return at;
}

static const struct cue cues[] = {{"Command", read_line}, {NULL}};

const struct format format_overhead = {"command overhead", cues};
