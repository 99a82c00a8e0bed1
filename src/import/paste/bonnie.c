/* The tables of bonnie and bonnie++, and the latter's CSV line, which repeats them more exactly. */
#include "import/paste/reader.h"

#include <string.h>

#define TESTS 6 /* in a table: each has a rate and a percentage of CPU */
#define MOST_FIELDS 50
#define LONGEST_CSV 600
#define MOST_NAME_WORDS 4
#define NEARBY_BYTES 3000
#define RECENT_ROWS 32
#define WORDS_OF_PROSE 3
#define OWN_WORDS "bonnie Bonnie File size: volumes: Writing Reading with Seeker done: kB/s Output"
#define ROUNDING 0.06
#define HEADINGS "K/sec /sec M/sec %CP %CPU etc Size MB"

enum {
    CHAR_OUTPUT,
    BLOCK_OUTPUT,
    REWRITE,
    CHAR_INPUT,
    BLOCK_INPUT,
    SEEKS,
    FIRST_OF_FILES,
    TEST_COUNT = 2 * TESTS
};

static const char *const parts[TEST_COUNT] = {
    "char-output", "block-output", "rewrite",    "char-input",    "block-input", "seeks",
    "seq-create",  "seq-stat",     "seq-delete", "random-create", "random-stat", "random-delete"};

enum {
    AS_TABLE = 1,
    AS_CSV = 2
};

struct row {
    struct span where;
    char machine[64];
    double bytes;
    double files;
    double rates[TEST_COUNT]; /* INFINITY where bonnie++ found a test too short to time */
    double percents[TEST_COUNT];
    bool is_rounded; /* to three digits and a suffix */
    unsigned forms;
};

/* Rows wait until the end, since a second table and a CSV line may add to them. */
struct bonnie_state {
    GArray *rows;
    guint awaiting_files; /* the next row of the latest table that has no file tests yet */
};

static struct bonnie_state *state_of(struct paste *paste)
{
    struct bonnie_state *state = paste_state(paste, &format_bonnie, sizeof *state);

    if (!state->rows)
        state->rows = g_array_new(false, false, sizeof(struct row));
    return state;
}

static struct row *row_at(const struct bonnie_state *state, guint index)
{
    return &g_array_index(state->rows, struct row, index);
}

static struct row row_new(const char *start, struct span machine)
{
    struct row row = {{start, start}, .bytes = NAN, .files = NAN, .forms = AS_TABLE};

    g_snprintf(row.machine, sizeof row.machine, "%.*s", SPAN(machine));
    for (int i = 0; i < TEST_COUNT; i++)
        row.rates[i] = row.percents[i] = NAN;
    return row;
}

/* `unit` is that of a figure without a suffix. */
static bool read_cell(struct span cell, double unit, double *value)
{
    const char *at = cell.start;

    *value = span_begins(cell, "+++") ? INFINITY : NAN;
    if (!span_length(cell) || isinf(*value))
        return true;
    if (!scan(&at, "%n", value) || cell.end - at > 1)
        return false;
    *value *= at < cell.end ? prefix_factor(*at, KIB) : unit;
    return at >= cell.end || is_known(*value);
}

static void read_cells(struct row *row, int test, const struct span *cells, double unit)
{
    read_cell(cells[0], test < SEEKS ? unit : 1, &row->rates[test]);
    read_cell(cells[1], 1, &row->percents[test]);
}

/* "200" (MiB), "8000M", "2G:64k" or "2*500". */
static bool read_size(struct span word, double *bytes)
{
    const char *at = word.start;
    double volumes = 1;

    scan(&at, "%u*", &volumes);
    if (!span_length(word) || !scan(&at, "%u", bytes))
        return false;
    *bytes *= volumes * (at < word.end && strchr("MGT", *at) ? prefix_factor(*at++, KIB) : MIB);
    return at == word.end || *at == ':';
}

static void add_test(struct trial *trial, const struct row *row, int test)
{
    enum metric metric = test < SEEKS ? METRIC_BYTES_PER_S : METRIC_OPS_PER_S;
    struct sample sample = sample_new(parts[test], metric);
    double *of = sample.counters.of;
    double cpu_ns = isfinite(row->percents[test]) ? 1e7 * row->percents[test] : NAN;

    if (!(row->rates[test] > 0))
        return;
    sample.printed[metric] = row->rates[test];
    sample.printed[test < SEEKS ? METRIC_CPU_NS_PER_BYTE : METRIC_CPU_NS_PER_OP] =
        cpu_ns > 0 ? cpu_ns / row->rates[test] : NAN;
    /* How much the other tests do depends on the version. */
    if (test == BLOCK_OUTPUT || test == REWRITE || test == BLOCK_INPUT) {
        of[COUNTER_BYTES] = row->bytes;
        of[COUNTER_SECONDS] = row->bytes / row->rates[test];
        of[COUNTER_CPU_NS] = cpu_ns > 0 ? cpu_ns * of[COUNTER_SECONDS] : NAN;
    }

    struct phase *phase = trial_add(trial, &sample);

    if (phase && test >= FIRST_OF_FILES)
        facts_set_number(phase->params, "files", row->files);
    else if (phase)
        facts_set_number(phase->params, "size", row->bytes);
}

static bool has_prose(struct span gap)
{
    int count = 0;
    struct span word;

    for (const char *at = gap.start;
         count < WORDS_OF_PROSE && scan(&at, " %w", &word) && at < gap.end;)
        count += g_ascii_isalpha(*word.start) && !span_has(word, '-') && !span_has(word, '@') &&
                 !scan_within(word, "...") && !span_among(word, OWN_WORDS);
    return count == WORDS_OF_PROSE;
}

static void add_row(struct paste *paste, const struct row *row, double breaks)
{
    g_autoptr(GString) too_short = g_string_new(NULL);
    bool is_new;

    if (!paste_claim(paste, row->where, row->rates, TEST_COUNT, NEVER_RECURS))
        return;

    double bytes = or_zero(row->bytes);
    struct trial *trial =
        paste_trial(paste, "bonnie",
                    KEY(span_of(row->machine), KEY_NUMBER(bytes), KEY_NUMBER(breaks)), &is_new);

    if (is_new) {
        trial->workload = "bonnie";
        facts_set_span(trial->details, "machine", span_of(row->machine));
        trial_qualify(trial, span_of(row->machine));
        trial_qualify_size(trial, row->bytes);
    }
    for (int i = 0; i < TEST_COUNT; i++) {
        if (isinf(row->rates[i]))
            g_string_append_printf(too_short, "%s%s", too_short->len ? ", " : "", parts[i]);
        else
            add_test(trial, row, i);
    }
    if (too_short->len)
        paste_problem(paste, row->where.start, "too quick for bonnie++ to time, and left out: %s",
                      too_short->str);
}

static void finish(struct paste *paste)
{
    struct bonnie_state *state = state_of(paste);
    double breaks = 0;

    for (guint i = 0; i < state->rows->len; i++) {
        const struct row *row = row_at(state, i);

        /* Nothing else says whether rows without a name are of one disk. */
        if (i && !*row->machine)
            breaks += has_prose((struct span){row[-1].where.end, row->where.start});
        add_row(paste, row, breaks);
    }
    g_array_unref(state->rows);
}

static bool says_the_same(const struct row *a, const struct row *b)
{
    for (int i = 0; i < TESTS; i++)
        if (fabs(a->rates[i] - b->rates[i]) >
            (i < SEEKS && a->is_rounded + b->is_rounded ? ROUNDING : 1e-3) * b->rates[i] + 1)
            return false;
    return !strncmp(a->machine, b->machine, MIN(strlen(a->machine), strlen(b->machine)));
}

/* A table's row and a CSV line that agree are one run, for which the line is kept. */
static void keep(struct bonnie_state *state, struct row *row)
{
    for (guint i = state->rows->len - MIN(state->rows->len, RECENT_ROWS); i < state->rows->len;
         i++) {
        struct row *other = row_at(state, i);

        if (other->forms & row->forms || row->where.start - other->where.end > NEARBY_BYTES ||
            !says_the_same(other, row))
            continue;
        row->where.start = other->where.start;
        *other = row->forms == AS_CSV ? *row : *other;
        other->where.end = row->where.end;
        other->forms = AS_TABLE | AS_CSV;
        return;
    }
    g_array_append_val(state->rows, *row);
}

static bool scan_headings(const char **at, double *unit)
{
    int count = 0;
    struct span word;

    *unit = NAN;
    for (const char *next = *at; count < 2 * TEST_COUNT && scan(&next, " %w", &word); *at = next) {
        if (!span_among(word, HEADINGS))
            break;
        count++;
        if (span_among(word, "K/sec M/sec"))
            *unit = prefix_factor(*word.start, KIB);
    }
    return count >= 2 * TESTS;
}

/* With -f, bonnie++ leaves the columns of the two tests by character blank. */
static bool scan_cells(const char **text, struct row *row, int first, double unit,
                       bool may_be_short)
{
    struct span cells[2 * TESTS];
    const char *at = *text;
    int count = 0;

    while (count < 2 * TESTS && scan(&at, " %w", &cells[count]) &&
           read_cell(cells[count], 1, &(double){0}))
        count++;

    bool is_short = count < 2 * TESTS;

    if (is_short && (!may_be_short || count != 2 * (TESTS - 2)))
        return false;
    for (int test = 0, cell = 0; test < TESTS; test++) {
        if (is_short && (test == CHAR_OUTPUT || test == CHAR_INPUT))
            continue;
        read_cells(row, first + test, &cells[cell], unit);
        cell += 2;
        *text = row->where.end = cells[cell - 1].end;
    }
    return true;
}

static bool scan_row(const char **text, double unit, struct row *row)
{
    const char *at = *text;
    struct span word;

    scan(&at, " ");

    struct span machine = {at, at};

    for (int i = 0; i <= MOST_NAME_WORDS && scan(&at, " %w", &word); i++) {
        const char *cells = at;

        *row = row_new(machine.start, machine);
        if (read_size(word, &row->bytes) &&
            scan_cells(&cells, row, 0, unit, span_has(word, 'M') || span_has(word, 'G'))) {
            *text = cells;
            return true;
        }
        machine.end = word.end;
    }
    return false;
}

static const char *read_table(struct paste *paste, const char *at)
{
    struct bonnie_state *state = state_of(paste);
    const char *start = at;
    struct span title = {at, at};
    struct row row;
    double unit;
    int count = 0;

    if (!scan(&at, "%W") || !scan_headings(&at, &unit))
        return NULL;
    state->awaiting_files = state->rows->len;
    for (;; count++) {
        struct span next = line_after(at);
        const char *after_title = next.end;

        /* People put titles between the rows. */
        if (span_length(next) && next.end[-1] == ':' && scan_row(&after_title, unit, &row)) {
            title = next;
            at = after_title;
        } else if (!scan_row(&at, unit, &row)) {
            break;
        }

        g_autofree char *name = g_strdup(row.machine);

        g_snprintf(row.machine, sizeof row.machine, "%.*s%s", SPAN(title), name);
        row.where.start = count ? row.where.start : start;
        row.is_rounded = !is_known(unit);
        keep(state, &row);
        scan(&at, " Latency\t%T\n");
    }
    if (count == 0)
        paste_problem(paste, start, "no whole row follows this heading of bonnie's");
    return at;
}

/* "[NAME] FILES[:MAX:MIN]", in thousands of files, and the cells. */
static bool scan_files_row(const char **text, struct row *row)
{
    const char *at = *text;
    struct span count;

    for (int i = 0; i < 2 && scan(&at, " %w", &count); i++) {
        if (!scan(&count.start, "%u", &row->files) ||
            (count.start < count.end && *count.start != ':' && *count.start != '/') ||
            !scan_cells(&at, row, TESTS, 1, false))
            continue;
        row->files *= KIB;
        /* Versions 1.98 and 2.00 print the number of files in place of these rates. */
        for (int test = TESTS; test < TEST_COUNT; test++)
            row->rates[test] = row->rates[test] == row->files ? NAN : row->rates[test];
        *text = at;
        return true;
    }
    return false;
}

/* Its rows go with those of the table before it, in order. */
static const char *read_files_table(struct paste *paste, const char *at)
{
    struct bonnie_state *state = state_of(paste);
    const char *start = at;
    double unit;

    if (!scan(&at, "%W") || !scan_headings(&at, &unit))
        return NULL;
    for (;; state->awaiting_files++) {
        struct row *first =
            state->awaiting_files < state->rows->len ? row_at(state, state->awaiting_files) : NULL;
        bool has_first =
            first && first->forms == AS_TABLE && start - first->where.end < NEARBY_BYTES;
        struct row row = has_first ? *first : row_new(start, span_of(""));

        if (!scan_files_row(&at, &row))
            return at;
        if (has_first)
            *first = row;
        else if (!state->rows->len ||
                 row_at(state, state->rows->len - 1)->forms != (AS_TABLE | AS_CSV))
            g_array_append_val(state->rows, row);
        scan(&at, " Latency\t%T\n");
    }
}

/* A terminal may have wrapped it. */
static int split_csv(const char **at, char *line, struct span *fields)
{
    char *out = line;
    int count = 0;

    fields[0].start = out;
    for (; **at && **at != ' ' && out - line < LONGEST_CSV; (*at)++) {
        const char *next = *at;
        struct span word;

        if (**at == '\n' && (count == 26 || count >= 47 || !scan(&next, "\n\t%w", &word) ||
                             !span_has(word, ',') || count < 4))
            break;
        if (**at == '\n') {
            *at = word.start - 1;
            continue;
        }
        /* A field ends in a NUL, so that no comma is taken for a decimal one. */
        *out++ = (char)(**at == ',' ? '\0' : **at);
        if (**at == ',' && count + 1 < MOST_FIELDS) {
            fields[count].end = out - 1;
            fields[++count].start = out;
        }
    }
    *out = '\0';
    fields[count].end = out;
    return count + 1;
}

static const char *read_csv(struct paste *paste, const char *at)
{
    static const struct {
        int count, machine, size, data, files, names;
    } layouts[] = {{27, 0, 1, 2, 14, 15}, {48, 2, 5, 7, 19, 24}, {50, 2, 5, 9, 21, 26}};
    const char *start = word_before(at).start;
    char line[LONGEST_CSV + 1];
    struct span fields[MOST_FIELDS];
    int count = start >= paste->done ? (at = start, split_csv(&at, line, fields)) : 0;

    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        if (count != layouts[i].count)
            continue;

        struct row row = row_new(start, fields[layouts[i].machine]);
        struct span size = fields[layouts[i].size];

        if (span_length(size)
                ? !read_size(size, &row.bytes) || !(span_has(size, 'M') || span_has(size, 'G'))
                : span_length(fields[layouts[i].data + 2]) ||
                      !span_length(fields[layouts[i].files]))
            break;
        for (int test = 0; test < TEST_COUNT; test++)
            read_cells(
                &row, test,
                &fields[2 * (test % TESTS) + (test < TESTS ? layouts[i].data : layouts[i].names)],
                KIB);
        if (scan(&fields[layouts[i].files].start, "%u", &row.files))
            row.files *= KIB;
        row.where.end = at;
        row.forms = AS_CSV;
        keep(state_of(paste), &row);
        return at;
    }
    /* Another table's row, which need not be split again at each comma. */
    return count > 4 ? at : NULL;
}

static const struct cue cues[] = {
    {"Machine", read_table},
    {"MB K/sec", read_table},
    {"Size K/sec", read_table},
    {"Name:Size", read_table},
    {"files", read_files_table},
    {"M,", read_csv},
    {"G,", read_csv},
    {"M:#", read_csv},
    {"G:#", read_csv},
    {",,,,,,,,,,,,", read_csv},
    {NULL},
};

const struct format format_bonnie = {"bonnie", cues, finish};
