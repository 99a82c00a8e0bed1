/* ministat's tables. A table becomes a phase, and each of its rows a set-up. */
#include "import/paste/reader.h"

#include "base/list.h"
#include "base/text.h"

#include <string.h>

#define MOST_ROWS 8
#define MOST_LINES_OF_VERDICT 5
#define MOST_LINES_OF_PLOT 200
#define MOST_WORDS_IN_TITLE 4
#define SEPARATORS "-_./ "

struct row {
    struct span name; /* of its file, or else its mark */
    struct summary summary;
    double median;
};

struct table {
    struct span title;
    struct row rows[MOST_ROWS];
    int count;
};

static bool scan_row(const char **at, struct row *row)
{
    struct summary *summary = &row->summary;
    const char *next = *at;
    double count;

    if (!scan(&next, " %w %u %n %n %n %n", &row->name, &count, &summary->min, &summary->max,
              &row->median, &summary->mean) ||
        !(scan(&next, " %n", &summary->stddev) || count == 1) ||
        !(count >= 1 && count < 1e9 && summary->min <= row->median && row->median <= summary->max))
        return false;
    summary->count = (size_t)count;
    summary->stddev = count > 1 ? summary->stddev : NAN;
    *at = next;
    return true;
}

/* From the second row on, a verdict follows each. */
static bool find_row(const char **at, struct row *row)
{
    const char *next = *at;

    if (scan_row(at, row))
        return true;
    if (!scan(&next, " Difference at") && !scan(&next, " No difference"))
        return false;
    for (int i = 0; i < MOST_LINES_OF_VERDICT; i++) {
        next = rest_of_line(next + (*next == '\n')).end;
        if (scan_row(&next, row)) {
            *at = next;
            return true;
        }
        scan(&next, " ");
    }
    return false;
}

static bool name_row(struct table *table, struct span line)
{
    for (int i = 0; i < table->count && line.start[1] == ' '; i++) {
        struct row *row = &table->rows[i];

        if (span_length(row->name) == 1 && *row->name.start == *line.start &&
            span_length(line) > 2) {
            row->name = span_trim((struct span){line.start + 1, line.end});
            return true;
        }
    }
    return false;
}

/* Above the table: the plot, a line for each mark, and perhaps a title. False if no mark has one.
 */
static bool read_legend(const char *at, const char *limit, struct table *table)
{
    struct span line = line_before(at);
    bool has_names = false;

    for (int i = 0; i < MOST_LINES_OF_PLOT && line.start >= limit && span_length(line);
         i++, line = line_before(line.start)) {
        if (span_begins(line, "|") || span_begins(line, "+-"))
            continue;
        if (name_row(table, line)) {
            has_names = true;
            continue;
        }
        if (table->title.start || span_count_words(line) > MOST_WORDS_IN_TITLE ||
            span_length(after_prompt(line)) || scan_within(line, "pooled") ||
            scan_within(line, "proven"))
            break;
        table->title = line;
        if (has_names)
            break;
    }
    return has_names;
}

/* How many bytes of whole words all names start with; or, with a `step` of -1, end in. */
static int shared_length(const struct table *table, int step)
{
    int shared = 0;

    for (int length = 0; table->count > 1; length++) {
        char first = 0;

        for (int i = 0; i < table->count; i++) {
            struct span name = table->rows[i].name;

            if (length + 1 >= span_length(name))
                return shared;

            char letter = (char)(step > 0 ? name.start[length] : name.end[-1 - length]);

            if (i && letter != first)
                return shared;
            first = letter;
        }
        shared = strchr(SEPARATORS, first) ? length + 1 : shared;
    }
    return 0;
}

/* Of "old-create" and "new-create", the shared word names the table and the rest its sides. */
static void split_names(struct table *table)
{
    for (int step = -1; step <= 1; step += 2) {
        int length = shared_length(table, step);
        struct span name = table->rows[0].name;
        struct span shared = step > 0 ? (struct span){name.start, name.start + length}
                                      : (struct span){name.end - length, name.end};

        if (length && !span_among(shared, ".txt .dat .log .out") && !span_has(shared, '/'))
            table->title = shared;
        for (int i = 0; i < table->count; i++) {
            table->rows[i].name.start += step > 0 ? length : 0;
            table->rows[i].name.end -= step < 0 ? length : 0;
        }
    }
}

static void add_row(struct paste *paste, const struct table *table, const struct row *row)
{
    g_autofree char *name = span_slug(table->title);
    struct sample sample = sample_new(NULL, METRIC_VALUE);
    bool is_new;
    struct trial *trial =
        paste_trial(paste, *name ? name : "value", KEY(KEY_NUMBER(paste->trials->len)), &is_new);

    if (!is_new)
        return;
    trial->side = span_text(row->name);
    sample.counters = counters_unknown();
    sample.printed[METRIC_VALUE] = row->summary.mean;

    struct figure *figure = &trial_add(trial, &sample)->figures[METRIC_VALUE];

    g_clear_pointer(&figure->samples, g_array_unref);
    figure_set_summary(figure, row->summary, row->median);
}

static const char *read_table(struct paste *paste, const char *at)
{
    const char *start = word_before(at).start;
    struct table table = {0};
    double figures[3 * MOST_ROWS];

    at = start;
    if (!scan(&at, "N Min Max Median Avg Stddev"))
        return NULL;
    for (double *figure = figures;
         table.count < MOST_ROWS && find_row(&at, &table.rows[table.count]);) {
        const struct row *row = &table.rows[table.count++];

        *figure++ = row->summary.mean;
        *figure++ = row->summary.stddev;
        *figure++ = row->median;
    }
    if (!table.count ||
        !paste_claim(paste, (struct span){start, at}, figures, 3 * (size_t)table.count, MAY_RECUR))
        return at;

    struct table *before = paste_state(paste, &format_ministat, sizeof *before);

    /* One legend may serve several tables. */
    if (read_legend(start, paste->done, &table))
        split_names(&table);
    else if (before->count == table.count && span_length(table.rows[0].name) == 1)
        for (int i = 0; i < table.count; i++)
            table.rows[i].name = before->rows[i].name;
    *before = table;
    for (int i = 0; i < table.count; i++)
        add_row(paste, &table, &table.rows[i]);
    return at;
}

static bool is_row(const struct trial *trial)
{
    return text_equal(facts_text(trial->details, PASTED_FROM), format_ministat.name);
}

static struct phase *only_phase(const struct trial *trial)
{
    return trial->parts->phases->len == 1 ? trial->parts->phases->pdata[0] : NULL;
}

/* Tables whose rows have other names can only be set side by side in the order of their rows. */
static void align_sides(const GPtrArray *rows)
{
    const struct trial *first = rows->pdata[0];
    bool are_alike = true;
    unsigned place = 0;
    const char *table = NULL;

    FOR_EACH (const struct trial, row, rows) {
        are_alike &= row->start == table || text_equal(row->side, first->side);
        table = row->start;
    }
    FOR_EACH (struct trial, row, rows) {
        place = row_index && row->start == table ? place + 1 : 1;
        table = row->start;
        facts_set_text(row->details, "row", row->side);
        if (are_alike)
            continue;
        g_free(row->side);
        row->side = g_strdup_printf("row %u", place);
    }
}

/* The metric of `runs` that `row` sums up, or METRIC_COUNT. */
static enum metric summed_up(const struct trial *row, const struct trial *runs)
{
    struct summary ours = figure_summary(&only_phase(row)->figures[METRIC_VALUE]);
    enum metric metric = 0;

    for (; metric < METRIC_COUNT; metric++) {
        const struct figure *figure = &only_phase(runs)->figures[metric];

        if (!figure->samples || figure->samples->len != ours.count || ours.count < 2)
            continue;

        struct summary theirs = figure_summary(figure);

        if (theirs.min == ours.min && theirs.max == ours.max &&
            fabs(theirs.mean / ours.mean - 1) < 1e-6)
            break;
    }
    return metric;
}

/* Where the runs behind a row were pasted too, they are of its side, and can show it wrong. */
static void check_against_runs(const struct paste *paste, struct trial *row)
{
    FOR_EACH (struct trial, runs, paste->trials) {
        enum metric metric =
            !is_row(runs) && only_phase(runs) ? summed_up(row, runs) : METRIC_COUNT;

        if (metric == METRIC_COUNT)
            continue;
        if (!runs->side)
            runs->side = g_strdup(row->side);
        if (text_equal(runs->side, row->side))
            return;
        FOR_EACH (const struct trial, own, paste->trials)
            if (!is_row(own) && only_phase(own) && text_equal(own->side, row->side))
                facts_set_number(row->details, "mean_of_its_runs",
                                 figure_summary(&only_phase(own)->figures[metric]).mean);
        return;
    }
}

static void finish(struct paste *paste)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();

    FOR_EACH (struct trial, trial, paste->trials)
        if (is_row(trial) && only_phase(trial))
            g_ptr_array_add(rows, trial);
    if (rows->len)
        align_sides(rows);
    FOR_EACH (struct trial, row, rows)
        check_against_runs(paste, row);
}

static const struct cue cues[] = {{"Min ", read_table}, {NULL}};

const struct format format_ministat = {"ministat", cues, finish};
