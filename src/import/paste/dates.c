#include "import/paste/dates.h"

#include "model/counter.h"

#define DAY_S 86400
#define MOST_LINES_AWAY 3
#define MOST_WORDS 9
#define LONGEST_DATE 80
#define EARLIEST_EPOCH_S 5e8

struct date {
    struct span line;
    double seconds;
    double day; /* stands for all the line's other figures */
    bool is_epoch;
};

double time_of_day_s(struct span span)
{
    const char *at = span.start;
    double hours;
    double minutes;
    double seconds;

    if (!scan_find(&at, span.end, "%u:%u:%n", &hours, &minutes, &seconds) || hours > 24)
        return NAN;
    if (scan(&at, "\tAM") || scan(&at, "\tam"))
        hours = fmod(hours, 12);
    else if (scan(&at, "\tPM") || scan(&at, "\tpm"))
        hours = fmod(hours, 12) + 12;
    return 3600 * hours + 60 * minutes + seconds;
}

static bool read_date(struct span line, struct date *date)
{
    const char *at = line.start;
    double number;

    if (span_length(line) > LONGEST_DATE)
        return false;
    *date = (struct date){line};
    date->is_epoch = span_length(line) && scan(&at, "%n", &date->seconds) && at == line.end &&
                     date->seconds > EARLIEST_EPOCH_S;
    if (date->is_epoch)
        return true;
    date->seconds = time_of_day_s(line);
    for (at = line.start; scan_find(&at, line.end, "%u", &number);)
        if (*at != ':' && back_over(at, G_CSET_DIGITS)[-1] != ':' &&
            back_over(at, G_CSET_DIGITS)[-1] != '.')
            date->day = 100 * date->day + number;
    return is_known(date->seconds) && span_count_words(line) <= MOST_WORDS &&
           !span_length(after_prompt(line));
}

/* Only commands may stand between a date and the run. */
static bool find_date(const char *from, struct span (*step)(const char *), struct date *date)
{
    for (int i = 0; i < MOST_LINES_AWAY; i++) {
        struct span line = step(from);

        if (read_date(line, date))
            return true;
        if (!scan_within(line, "date") && !(step == line_before && scan_within(line, "dd ")))
            return false;
        from = line.start;
    }
    return false;
}

double seconds_between_dates(struct span *run, double *clock_s)
{
    struct date start;
    struct date end;

    if (!find_date(run->start, line_before, &start) || !find_date(run->end, line_after, &end) ||
        start.is_epoch != end.is_epoch)
        return NAN;

    double seconds = end.seconds - start.seconds;

    /* A later day is taken for the next only where the time of day went back. */
    if (start.day != end.day)
        seconds = seconds < 0 ? seconds + DAY_S : NAN;
    *clock_s = seconds == floor(seconds) ? 1 : NAN;
    *run = (struct span){start.line.start, end.line.end};
    return seconds;
}
