/* time, as the shells, POSIX, BSD and GNU print it. */
#include "import/paste/dd.h"

#include <string.h>

#define NEARBY_BYTES 80
#define VERBOSE_BYTES 600
#define DURATION G_CSET_DIGITS ".,:"
#define NOT_COMMANDS "to is of and the for in it I was on a at as with that has when but or per"

struct time_state {
    struct span command; /* the latest that was timed */
    struct span label;   /* or else the latest that printed times, such as a grep of a log */
    const char *since;   /* the start of that command, or the end of its last output */
};

static struct time_state *state_of(struct paste *paste)
{
    return paste_state(paste, &format_time, sizeof(struct time_state));
}

/* What the last digit of the number that ends at `end` is worth. */
static double last_place(const char *end)
{
    double steps = 1;

    for (; g_ascii_isdigit(end[-1]); end--)
        steps *= 10;
    return end[-1] == '.' || end[-1] == ',' ? 1 / steps : 1;
}

/* "1.5", "1m2.5s", "1m 2.50s", "1:02.50" or "1:02:03". */
static bool scan_duration(const char **text, double *seconds, double *clock_s)
{
    const char *at = past_blanks(*text);
    double number;
    double minutes = 0;

    if (!g_ascii_isdigit(*at))
        return false;
    for (int i = 0; scan_number(&at, &number); i++) {
        if (i < 2 && (*at == ':' || *at == 'h' || *at == 'm')) {
            minutes = 60 * minutes + number;
            at += 1 + (at[1] == ' ');
            continue;
        }

        *seconds = 60 * minutes + number;
        if (clock_s)
            *clock_s = last_place(at);
        *text = at + (*at == 's' && !g_ascii_isalpha(at[1]));
        return true;
    }
    return false;
}

static bool scan_cpu(const char **at, double *seconds)
{
    return scan_duration(at, seconds, NULL);
}

static bool scan_real(const char **at, struct timing *timing)
{
    return scan_duration(at, &timing->real_s, &timing->clock_s);
}

static struct trial *trial_of(struct paste *paste, struct span command, struct span label)
{
    bool is_new;
    struct trial *trial =
        paste_trial(paste, "command",
                    KEY(KEY_SPAN(command), KEY_SPAN(label), KEY_SPAN(paste->place.host),
                        KEY_SPAN(paste->place.directory)),
                    &is_new);
    struct span words = command.start ? command : label;
    struct span program = {NULL, NULL};
    const char *at = words.start;

    if (!is_new)
        return trial;
    facts_set_span(trial->params, "command", command);
    facts_set_span(trial->details, "command", label);
    while (at && scan(&at, " %w", &program) && at < words.end && span_is(program, "sudo"))
        ;
    trial_qualify(trial, program);
    trial_qualify(trial, (struct span){program.end, MAX(program.end, words.end)});
    trial_qualify(trial, paste->place.host);
    trial_qualify(trial, paste->place.directory);
    return trial;
}

/* A prompt just above, with no time in it, starts other output. */
static void notice_prompt(const struct paste *paste, struct time_state *state, const char *at)
{
    if (back_over(at, " \n\r") <= paste->done && paste->done > paste->text)
        return;

    struct span typed = after_prompt(line_before(at));

    if (span_length(typed) && typed.start >= paste->done && !scan_within(typed, "time ") &&
        *typed.start != '!')
        *state = (struct time_state){.label = typed};
}

static const char *add(struct paste *paste, struct timing *timing, const char *end)
{
    struct time_state *state = state_of(paste);
    struct sample sample = sample_new(NULL, METRIC_REAL_S);

    timing->where.end = end;
    notice_prompt(paste, state, timing->where.start);

    bool is_of_dd =
        (!state->command.start || scan_within(state->command, "dd") ||
         state->since > state->command.end) &&
        dd_take_timing(paste, timing, scan_within(state->command, "dd") ? state->since : NULL);

    state->since = end;
    if (is_of_dd) {
        paste_saw(paste, timing->where);
        return end;
    }
    if (!paste_claim(paste, timing->where,
                     (double[]){timing->real_s, timing->user_s, timing->system_s}, 3, MAY_RECUR))
        return end;

    struct span label = label_before(timing->where.start);
    struct trial *trial = timing->command.start
                              ? trial_of(paste, timing->command, (struct span){NULL, NULL})
                              : trial_of(paste, state->command, label.start ? label : state->label);

    sample.counters.of[COUNTER_SECONDS] = timing->real_s;
    sample_set_cpu(&sample, timing->user_s, timing->system_s);
    sample.printed[METRIC_USER_S] = timing->user_s;
    sample.printed[METRIC_SYS_S] = timing->system_s;
    if (!trial->parts->phases->len)
        facts_set_number(trial->details, "clock_s", timing->clock_s);
    trial_add(trial, &sample);
    return end;
}

/* "1.50 real 0.20 user 0.30 sys" */
static const char *read_bsd(struct paste *paste, const char *at)
{
    struct timing timing = {{back_over(back_over(at, " "), DURATION "ms")}};

    at = timing.where.start;
    if (at < paste->done || !g_ascii_isdigit(*at) || !scan_real(&at, &timing) ||
        timing.clock_s == 1 || !scan(&at, " real") || !scan_cpu(&at, &timing.user_s) ||
        !scan(&at, " user") || !scan_cpu(&at, &timing.system_s) || !scan(&at, " sys"))
        return NULL;
    scan(&at, "tem");

    /* With a time after the last word too, each belongs to the word before it. A count is none. */
    const char *after = at;
    struct timing next;
    bool has_time_after = scan(&after, "\t") && g_ascii_isdigit(*after) &&
                          scan_real(&after, &next) && next.clock_s < 1;

    return has_time_after && !scan(&after, " real") ? NULL : add(paste, &timing, at);
}

static bool scan_named(const char **at, const char *name, double *seconds)
{
    const char *next = past_blanks(*at);

    /* A log's prefix may stand before it. */
    if (!scan(&next, name) && (!scan_find(&next, ahead(next, NEARBY_BYTES), name) ||
                               scan_within((struct span){*at, next}, "real")))
        return false;
    scan(&next, "tem");
    scan(&next, ":");
    if (!scan_cpu(&next, seconds))
        return false;
    *at = next;
    return true;
}

/* "real 0m1.500s", and then user and sys. Alone and without its unit it is a plain number. */
static const char *read_shell(struct paste *paste, const char *at)
{
    struct timing timing = {{at}, .user_s = NAN, .system_s = NAN};
    const char *end = read_bsd(paste, at);

    if (end)
        return end;
    at += strlen("real");
    scan(&at, ":");

    const char *figure = at;

    if (!scan_real(&at, &timing))
        return NULL;

    bool has_user = scan_named(&at, "user", &timing.user_s);
    bool has_system = scan_named(&at, "sys", &timing.system_s);

    return (has_user && has_system) || scan(&figure, " %Um") || scan(&figure, " %Uh")
               ? add(paste, &timing, at)
               : NULL;
}

/* GNU: "0.20user 0.30system 0:01.50elapsed". zsh: "ls  0.20s user 0.30s system 33% cpu 1.500 total"
 */
static const char *read_user_first(struct paste *paste, const char *at)
{
    struct timing timing = {{back_over(back_over(at, " "), DURATION "s")}};

    at = timing.where.start;
    if (!scan_cpu(&at, &timing.user_s) || !scan(&at, " user") || !scan_cpu(&at, &timing.system_s) ||
        !scan(&at, " system"))
        return NULL;
    if (!scan(&at, " %U%% cpu"))
        return scan_real(&at, &timing) && scan(&at, " elapsed") ? add(paste, &timing, at) : NULL;

    struct span command =
        span_trim((struct span){line_at(timing.where.start).start, timing.where.start});

    if (span_length(command) > 0)
        timing.command = command;
    return scan_real(&at, &timing) && scan(&at, " total") ? add(paste, &timing, at) : NULL;
}

/* "0.200u 0.300s 0:01.50 33.3% 0+0k 0+0io 0pf+0w" */
static const char *read_csh(struct paste *paste, const char *at)
{
    struct timing timing = {{back_over(at, DURATION)}};

    at = timing.where.start;
    if (!scan_cpu(&at, &timing.user_s) || !scan(&at, "u") || !scan_cpu(&at, &timing.system_s) ||
        at[-1] != 's' || !scan_real(&at, &timing) || !scan(&at, " %N%%"))
        return NULL;
    return add(paste, &timing, at);
}

static const char *read_gnu_verbose(struct paste *paste, const char *at)
{
    struct timing timing = {{at}};
    struct span above = line_before(at);
    const char *command = above.start;
    double status;

    if (!scan(&at, "User time (seconds): %n", &timing.user_s) ||
        !scan_find(&at, ahead(at, NEARBY_BYTES), "System time (seconds): %n", &timing.system_s) ||
        !scan_find(&at, ahead(at, VERBOSE_BYTES), "m:ss):") || !scan_real(&at, &timing))
        return NULL;
    if (scan_find(&command, above.end, "Command being timed: \"") && command < above.end) {
        timing.command = (struct span){command, above.end - (above.end[-1] == '"')};
        timing.where.start = above.start;
    }

    const char *rest = at;

    if (scan_find(&rest, ahead(at, 2 * VERBOSE_BYTES), "Exit status: %u", &status) && status > 0)
        paste_problem(paste, rest, "the timed command ended with status %.0f", status);
    return add(paste, &timing, at);
}

static bool is_joined_output(const char *at)
{
    return (g_ascii_isdigit(*at) || *at == 'r') &&
           (scan(&at, "%U+%U") || scan(&at, "%Nu %Ns") || scan(&at, "real\t%U") ||
            scan(&at, "%N\treal") || scan(&at, "%Nuser"));
}

/* Less time's own options. */
static struct span command_after(const char *at)
{
    struct span word;

    for (const char *next = at; scan(&next, "\t-%w", &word); at = next)
        if (span_among(word, "f o"))
            (void)(scan(&next, "\t\"%T\"") || scan(&next, "\t'%T'") || scan(&next, "\t%W"));

    struct span command = rest_of_line(at);
    const char *end = command.start;

    if (scan_find(&end, command.end, ";\tdone"))
        command.end = back_over(end - strlen("done"), " ;");
    for (end = command.start; end < command.end; end++)
        if (end[-1] == ' ' && is_joined_output(end))
            command.end = end;
    return span_trim(command);
}

static const char *read_command(struct paste *paste, const char *at)
{
    const char *next = at + strlen("time");
    struct span program;

    if (!scan(&next, "\t%w", &program))
        return NULL;

    const char *start = at[-1] == '/' ? back_over(at, G_CSET_a_2_z "/") : at - (at[-1] == '\\');
    struct span before = word_before(start);
    bool opens_line = back_over(start, " ")[-1] == '\n' || !span_length(before);
    bool follows_shell = span_length(before) && (strchr("$#%>;&({", before.end[-1]) ||
                                                 span_among(before, "do sudo env command"));

    if (!(follows_shell && !opens_line) &&
        !(opens_line && !span_among(program, NOT_COMMANDS) &&
          (g_ascii_islower(*program.start) || strchr("-./({", *program.start))))
        return NULL;

    struct span command = command_after(at + strlen("time"));

    paste_notice_prompt(paste, at);
    if (span_length(command) > 0)
        *state_of(paste) = (struct time_state){.command = command, .since = at};
    return at + strlen("time");
}

static const struct cue cues[] = {
    {"time ", read_command},         {"real", read_shell},
    {"user", read_user_first},       {"u ", read_csh},
    {"User time", read_gnu_verbose}, {NULL},
};

const struct format format_time = {"time", cues};
