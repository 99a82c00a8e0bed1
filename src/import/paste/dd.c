/* dd of any system and in any language. Its words are not read; its figures must agree. */
#include "import/paste/dd.h"

#include "base/text.h"
#include "import/paste/dates.h"

#include <string.h>

#define MOST_COMMANDS 16
#define NEARBY_BYTES 120
#define LONGEST_PHRASE 60
#define SCRIPT_GAP_BYTES 200
#define LOOKED_AT_BYTES 400
/* A rate is printed with as few as two digits. */
#define ROUNDING 0.06

struct summary_line {
    struct span where;
    double bytes;
    double seconds;
    bool is_bsd;
    bool is_surely_dd;
};

struct dd_run {
    struct span where;
    struct dd_command command; /* its `whole` has no start if it is not known */
    struct summary_line summary;
    double records[2]; /* whole ones, in and out */
    double partial[2];
    struct timing timing;
};

struct dd_state {
    /* The latest command line or script. Runs take their commands from it in turn. */
    struct dd_command commands[MOST_COMMANDS];
    unsigned command_count;
    unsigned turns;
    struct dd_run held; /* until it is clear that no time, and no later report, belongs to it */
    const char *previous_end;
    const char *progress; /* a progress line that no summary has followed */
};

static struct dd_state *state_of(struct paste *paste)
{
    return paste_state(paste, &format_dd, sizeof(struct dd_state));
}

/* Whether `printed` is `amount` with some prefix, decimal or binary. */
static bool agrees(double amount, double printed)
{
    double decimal = printed / amount;
    double binary = decimal;

    for (int i = 0; i < 6; i++) {
        if (fabs(decimal - 1) < ROUNDING || fabs(binary - 1) < ROUNDING)
            return true;
        decimal *= 1000;
        binary *= 1024;
    }
    return false;
}

static const char *skip_phrase(const char *at, char stop)
{
    for (int i = 0; i < LONGEST_PHRASE && *at && *at != stop && !g_ascii_isdigit(*at); i++)
        at++;
    return at;
}

/* Some languages group thousands by blanks. */
static bool scan_bytes(const char **at, double *bytes)
{
    const char *start = *at;
    double group;

    if (!scan(at, "%g", bytes))
        return false;
    for (bool is_grouped = *at - start <= 3; is_grouped && **at == ' ';) {
        const char *next = *at + 1;

        is_grouped = scan(&next, "%u", &group) && next == *at + 4 && *bytes < 1e15;
        if (is_grouped) {
            *bytes = 1000 * *bytes + group;
            *at = next;
        }
    }
    return true;
}

/* BYTES words [(SIZE)] words SECONDS words RATE unit/unit */
static bool read_summary(const char *at, struct summary_line *summary)
{
    struct summary_line found = {{at}};
    double size;
    double rate;

    if (!scan_bytes(&at, &found.bytes))
        return false;

    const char *words = at;

    found.is_surely_dd = scan(&words, " bytes transferred in") || scan(&words, " bytes copied,");
    at = skip_phrase(at, '(');
    if (scan(&at, "(%n%T)", &size)) {
        if (!agrees(found.bytes, size))
            return false;
        found.is_surely_dd = true;
    }
    at = skip_phrase(at, '\0');
    if (!scan(&at, "%n", &found.seconds))
        return false;
    found.is_bsd = scan(&at, " secs");
    at = skip_phrase(at, '\0');
    if (!scan(&at, "%n %T/", &rate) || !agrees(found.bytes / found.seconds, rate))
        return false;
    scan(&at, "%W");
    found.where.end = at;
    *summary = found;
    return true;
}

static double block_bytes_of(const struct dd_run *run, int side)
{
    double given = side ? run->command.output_bytes : run->command.input_bytes;

    if (run->command.whole.start && is_known(given))
        return given;
    return run->partial[side] == 0 && run->records[side] > 0
               ? run->summary.bytes / run->records[side]
               : NAN;
}

static void describe(const struct dd_run *run, double block_bytes, double bytes,
                     struct trial *trial)
{
    facts_set_number(trial->params, "bs", block_bytes);
    facts_set_number(trial->params, "size", bytes);
    if (run->command.whole.start)
        dd_command_describe(&run->command, run->summary.is_bsd, trial);
    else
        trial_qualify_size(trial, block_bytes);
    trial_qualify(trial, run->command.place.host);
    trial_qualify(trial, run->command.place.directory);
    trial_qualify_size(trial, bytes);
}

static struct trial *trial_of(struct paste *paste, const struct dd_run *run, double block_bytes,
                              double bytes)
{
    const struct dd_command *command = &run->command;
    bool is_plain = command->whole.start && !command->has_variables;
    double size = is_plain ? or_zero(command->count) : or_zero(bytes);
    /* Another wording is another system's dd. */
    int dialect = run->summary.is_bsd + is_known(run->summary.seconds);
    double block = or_zero(block_bytes);
    bool is_new;
    struct trial *trial = paste_trial(
        paste, command->whole.start ? dd_command_direction(command) : "dd",
        KEY(KEY_SPAN(command->input), KEY_SPAN(command->output), KEY_SPAN(command->input_flags),
            KEY_SPAN(command->output_flags), KEY_SPAN(command->conversions),
            KEY_SPAN(command->place.host), KEY_SPAN(command->place.directory), KEY_NUMBER(dialect),
            KEY_NUMBER(block), KEY_NUMBER(size)),
        &is_new);

    if (is_new)
        describe(run, block_bytes, bytes, trial);
    return trial;
}

static struct sample sample_of(const struct dd_run *run, const char *direction, double seconds)
{
    int side = !text_equal(direction, "read");
    double bytes = run->summary.bytes;

    if (!is_known(bytes) && run->partial[side] == 0)
        bytes = run->records[side] * block_bytes_of(run, side);

    struct sample sample =
        sample_new(NULL, is_known(bytes) ? METRIC_BYTES_PER_S : METRIC_OPS_PER_S);
    double *of = sample.counters.of;

    of[COUNTER_SECONDS] = seconds;
    of[COUNTER_BYTES] = bytes;
    of[COUNTER_OPS] = is_known(run->records[side]) ? run->records[side] + run->partial[side]
                                                   : ceil(bytes / block_bytes_of(run, side));
    if (text_equal(direction, "read") || text_equal(direction, "copy"))
        of[COUNTER_BYTES_READ] = bytes;
    if (text_equal(direction, "write") || text_equal(direction, "copy"))
        of[COUNTER_BYTES_WRITTEN] = bytes;
    if (run->timing.where.start) {
        sample_set_cpu(&sample, run->timing.user_s, run->timing.system_s);
        sample.printed[METRIC_REAL_S] = run->timing.real_s;
        sample.printed[METRIC_USER_S] = run->timing.user_s;
        sample.printed[METRIC_SYS_S] = run->timing.system_s;
    }
    return sample;
}

static void add_run(struct paste *paste, struct dd_run *run)
{
    const char *direction = run->command.whole.start ? dd_command_direction(&run->command) : NULL;
    bool has_own_clock = is_known(run->summary.seconds);
    bool is_timed = run->timing.where.start;
    double clock_s = is_timed ? run->timing.clock_s : NAN;
    double seconds = has_own_clock ? run->summary.seconds
                     : is_timed    ? run->timing.real_s
                                   : seconds_between_dates(&run->where, &clock_s);
    struct sample sample = sample_of(run, direction, seconds);
    double bytes = sample.counters.of[COUNTER_BYTES];
    /* Five digits or more. */
    bool is_fine = has_own_clock && fabs(remainder(seconds, seconds < 10 ? 1e-3 : 1e-2)) > 1e-9;

    if (!(seconds > 0) || sample.counters.of[COUNTER_OPS] == 0) {
        if (direction || scan_within(run->where, "records"))
            paste_problem(paste, run->where.start, "this dd gives no rate, as %s",
                          sample.counters.of[COUNTER_OPS] == 0 ? "it moved nothing"
                          : seconds == 0
                              ? "it took less than a tick of the clock"
                              : "neither it nor a time or date around it gives its time");
        return;
    }
    if (!paste_claim(paste, run->where, (double[]){bytes, seconds}, 2,
                     is_fine ? NEVER_RECURS : MAY_RECUR))
        return;

    struct trial *trial =
        trial_of(paste, run, block_bytes_of(run, !text_equal(direction, "read")), bytes);

    trial_add(trial, &sample);
    if (!has_own_clock) {
        facts_set_text(trial->details, "timed_by", is_timed ? "time" : "date");
        facts_set_number(trial->details, "clock_s", clock_s);
    }
}

static void release(struct paste *paste)
{
    struct dd_state *state = state_of(paste);

    if (state->held.where.start)
        add_run(paste, &state->held);
    state->previous_end = state->held.where.end;
    state->held.where.start = NULL;
}

static bool fits(const struct dd_command *command, const struct dd_run *run)
{
    double bytes = run->summary.bytes;

    if (scan_within(command->input_flags, "count_bytes"))
        return true;
    return !(run->records[0] + run->partial[0] > command->count) &&
           !(bytes > command->count * command->input_bytes) &&
           !(run->partial[0] == 0 &&
             fabs(bytes / run->records[0] - command->input_bytes) > command->input_bytes / 2);
}

/* Output with no command of its own is a repeat, unless the text before it speaks of another. */
static bool may_repeat(const struct dd_state *state, const struct dd_command *command,
                       const struct dd_run *run)
{
    struct span gap = {MAX(state->held.where.end, behind(run->where.start, LOOKED_AT_BYTES)),
                       run->where.start};
    bool reads = text_equal(dd_command_direction(command), "read");
    struct span typed = after_prompt(line_before(run->where.start));

    if (span_length(typed) && typed.start > gap.start && !scan_within(typed, "kill") &&
        *typed.start != '!')
        return false;
    return state->command_count > 1 || span_length(span_trim(gap)) == 0 ||
           !(scan_within(gap, reads ? "writ" : "read") ||
             scan_within(gap, reads ? "Writ" : "Read"));
}

static void take_command(struct dd_state *state, struct dd_run *run)
{
    for (unsigned i = 0; i < state->command_count; i++) {
        const struct dd_command *command =
            &state->commands[(state->turns + i) % state->command_count];

        if (!fits(command, run))
            continue;
        if (state->turns >= state->command_count && !may_repeat(state, command, run))
            break;
        run->command = *command;
        state->turns += i + 1;
        return;
    }
    state->command_count = 0;
}

/* On a signal, dd reports how far it has come, in the form of its summary. */
static bool goes_on_from(const struct dd_run *run, const struct dd_run *held)
{
    return held->where.start && held->command.whole.start && !held->timing.where.start &&
           held->command.whole.start == run->command.whole.start && !run->command.has_variables &&
           run->summary.bytes > held->summary.bytes && run->summary.seconds > held->summary.seconds;
}

static const char *hold(struct paste *paste, struct dd_run *run)
{
    struct dd_state *state = state_of(paste);

    take_command(state, run);
    if (goes_on_from(run, &state->held))
        run->where.start = state->held.where.start;
    else
        release(paste);
    state->held = *run;
    state->progress = NULL;
    return run->where.end;
}

static const char *read_records(struct paste *paste, const char *at)
{
    struct dd_run run = {{back_over(at, G_CSET_DIGITS)}, .summary = {.bytes = NAN, .seconds = NAN}};

    at = run.where.start;
    if (g_ascii_isalpha(at[-1]) || !scan(&at, "%u+%u", &run.records[0], &run.partial[0]) ||
        g_ascii_isalpha(*at) ||
        !scan_find(&at, ahead(at, NEARBY_BYTES), "%u+%u", &run.records[1], &run.partial[1]) ||
        g_ascii_isalpha(*at))
        return NULL;
    run.where.end = scan(&at, " records out") ? at : MIN(rest_of_line(at).end, skip_phrase(at, 0));

    const char *limit = MIN(ahead(at, NEARBY_BYTES), line_after(line_after(at).start).end);

    for (; at < limit && !(*at == '+' && g_ascii_isdigit(at[-1])); at++) {
        if (g_ascii_isdigit(*at) && !g_ascii_isdigit(at[-1]) && read_summary(at, &run.summary)) {
            run.where.end = run.summary.where.end;
            break;
        }
    }
    return hold(paste, &run);
}

static bool is_progress(const struct dd_state *state, const struct summary_line *summary)
{
    const char *at = summary->where.end;

    return !summary->is_bsd &&
           (summary->seconds == floor(summary->seconds) || scan(&at, "\t\r") ||
            scan_within(summary->where, "transferred %Ns") ||
            (state->command_count && state->commands[0].shows_progress && scan(&at, " %U+%U")));
}

/* A summary without the counts of records, as after "| tail -1". */
static const char *read_lone_summary(struct paste *paste, const char *at)
{
    struct dd_run run = {.records = {NAN, NAN}, .partial = {NAN, NAN}};

    for (int i = 0; i < LONGEST_PHRASE / 2 && at[-1] && !g_ascii_isdigit(at[-1]); i++)
        at--;

    const char *start = back_over(at, G_CSET_DIGITS ",");

    for (int i = 0; i < 4 && at - start == 3 && start[-1] == ' ' && g_ascii_isdigit(start[-2]); i++)
        start = back_over(at = start - 1, G_CSET_DIGITS);
    if (start < paste->done || !read_summary(start, &run.summary) || !run.summary.is_surely_dd)
        return NULL;
    run.where = run.summary.where;
    if (!is_progress(state_of(paste), &run.summary))
        return hold(paste, &run);
    state_of(paste)->progress = start;
    return run.where.end;
}

static void tell_of_progress(struct paste *paste, struct dd_state *state)
{
    if (state->progress)
        paste_problem(paste, state->progress, "this progress line of dd has no summary after it");
    state->progress = NULL;
}

static bool is_relative(struct span path)
{
    return span_length(path) > 0 && !strchr("/~$", *path.start);
}

static const char *read_cd(struct paste *paste, const char *at)
{
    struct span directory;

    if (after_prompt(line_at(at)).start != at || !scan(&at, "cd\t%w", &directory))
        return NULL;
    paste->place.directory = directory;
    return at;
}

static const char *read_command(struct paste *paste, const char *at)
{
    struct dd_command command;

    if (!dd_command_read(at, &command))
        return NULL;

    struct dd_state *state = state_of(paste);
    const char *after = command.whole.end;

    /* zsh names the command once more, before its times. */
    if (scan_find(&after, MIN(rest_of_line(after).end, ahead(after, NEARBY_BYTES)),
                  "%Ns user %Ns system") &&
        !scan_within((struct span){command.whole.end, after}, "%U+%U"))
        return command.whole.end;
    tell_of_progress(paste, state);
    paste_notice_prompt(paste, at);
    command.place = paste->place;
    if (!is_relative(command.input) && !is_relative(command.output))
        command.place.directory = span_of("");
    if (state->command_count && !state->turns) {
        struct span line = line_at(at);
        const char *last = state->commands[state->command_count - 1].whole.end;

        if (last < line.start && (span_length(after_prompt(line)) || at - last > SCRIPT_GAP_BYTES))
            state->command_count = 0;
    }
    if (state->turns || state->command_count == MOST_COMMANDS)
        state->command_count = state->turns = 0;
    state->commands[state->command_count++] = command;
    return command.whole.end;
}

bool dd_take_timing(struct paste *paste, const struct timing *timing, const char *since)
{
    struct dd_state *state = state_of(paste);
    struct dd_run *run = &state->held;
    struct span gap = {run->where.end, timing->where.start};
    const char *command = timing->command.start;

    if (!run->where.start || run->timing.where.start || span_length(gap) > LOOKED_AT_BYTES ||
        run->summary.seconds > timing->real_s + timing->clock_s)
        return false;
    if (since ? since > run->where.start || (state->previous_end && state->previous_end > since)
              : line_before(timing->where.start).start > run->where.end)
        return false;
    if (command && !scan_find(&command, timing->command.end, "dd"))
        return false;
    if (command && !run->command.whole.start && !dd_command_read(command - 2, &run->command))
        run->command.whole.start = NULL;
    run->timing = *timing;
    run->where.end = timing->where.end;
    return true;
}

static void finish(struct paste *paste)
{
    release(paste);
    tell_of_progress(paste, state_of(paste));
}

static const struct cue cues[] = {
    {"dd", read_command},
    {"cd ", read_cd},
    {"+#", read_records},
    {"(#", read_lone_summary},
    {"transferred", read_lone_summary},
    {"copied,", read_lone_summary},
    {NULL},
};

const struct format format_dd = {"dd", cues, finish};
