#include "import/numbers.h"

#include "base/units.h"
#include "import/fields.h"

#include <math.h>
#include <string.h>

#define QUOTED_LENGTH 40
#define MOST_COLUMNS 10000
/* Squares of larger values would overflow on the way to a deviation. */
#define LARGEST_VALUE 1e150

struct reader {
    const char *name;
    struct number_format format;
    unsigned line_number;
    struct span heading;  /* the last line before the data */
    struct span previous; /* the last row of them */
    char separator;
    char point;           /* 0 until a value shows which it is */
    unsigned column;      /* from 1; 0 while it is not known */
    struct span unit;     /* the word after the first value */
    unsigned unsure_line; /* where a comma may mark thousands, if nothing says otherwise */
    bool comma_is_decimal;
    unsigned skipped; /* the last line before the data, if there was more than a plain heading */
    unsigned empty_cells;
};

static bool refuse_field(const struct reader *reader, struct span field, const char *problem,
                         GError **error)
{
    return refuse(error, "%s:%u: '%.*s' %s", reader->name, reader->line_number,
                  MIN(span_length(field), QUOTED_LENGTH), field.start, problem);
}

/* `pattern` is static text. It is compiled once, since a file may have millions of such lines. */
static bool span_matches(struct span span, const char *pattern)
{
    static GHashTable *compiled;
    g_autofree char *text = g_utf8_make_valid(span.start, span_length(span));

    compiled = compiled ? compiled : g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(compiled, pattern))
        g_hash_table_insert(compiled, (char *)pattern,
                            g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL));
    return g_regex_match(g_hash_table_lookup(compiled, pattern), text, 0, NULL);
}

/* Or the fence of a block pasted from Markdown. */
static bool is_empty_row(struct span line)
{
    if (span_length(line) >= 3 && !memcmp(line.start, "```", 3))
        return true;
    for (const char *at = line.start; at < line.end; at++)
        if (*at != ' ' && *at != '\t' && *at != ',' && *at != ';' && *at != '"')
            return false;
    return true;
}

/* Tabs may also just be trailing, or among the blanks between aligned columns. */
static bool is_tab_separated(struct span line)
{
    return line.start && span_has(line, '\t') &&
           !span_matches(line, "^\\s*\\S+\\s*$|\\t\\t| \\t|\\t |^\\t");
}

static unsigned count_fields(struct span line, char separator)
{
    struct span field;
    unsigned count = 0;

    while (next_field(&line, separator, &field))
        count += span_length(field) > 0;
    return count;
}

static unsigned count_cells(struct span line, char separator)
{
    struct span field;
    unsigned count = 0;

    while (next_field(&line, separator, &field))
        count++;
    return count;
}

/* Whether it has a cell under each heading. A spreadsheet pads a title too, with empty cells. */
static bool fits_heading(const struct reader *reader, struct span line, char separator)
{
    return reader->heading.start && separator != ' ' &&
           count_fields(reader->heading, separator) > 1 &&
           count_cells(line, separator) == count_cells(reader->heading, separator);
}

static char separator_of(const struct reader *reader, struct span line)
{
    bool has_commas =
        span_has(line, ',') && !reader->format.decimal_comma &&
        !span_matches(line,
                      "^\\s*(\\S+\\s+)*[-+]?\\d+,\\d+\\s+[^,\\s]|^[^,]*\\d\\s+[-+]?\\d+,\\d+\\s*$");
    bool has_tabs =
        is_tab_separated(line) || (span_has(line, '\t') && is_tab_separated(reader->heading));

    /* A cell's text may hold the other separators. */
    if (fits_heading(reader, line, ';'))
        return ';';
    if (has_tabs && fits_heading(reader, line, '\t'))
        return '\t';
    if (has_commas && fits_heading(reader, line, ','))
        return ',';
    return (char)(span_has(line, ';') ? ';' : has_tabs ? '\t' : has_commas ? ',' : ' ');
}

static bool is_number(struct span field)
{
    double number;

    return field_number(field, '.', &number) || field_number(field, ',', &number);
}

/* What is meant as a value but is none must not pass for a heading. */
static bool looks_like_value(struct span field)
{
    if (!span_length(field) || !strchr(G_CSET_DIGITS "+-.,nNiI", *field.start))
        return false;
    return is_number(field) ||
           span_matches(field, "^[-+]?(nan|inf(inity)?|\\d[\\d.,']*(e[-+]?\\d+|[a-z%]{1,3})?)$");
}

static bool field_at(struct span line, char separator, unsigned column, struct span *field,
                     struct span *after)
{
    for (unsigned i = 0; i < column; i++)
        if (!next_field(&line, separator, field))
            return false;
    *after = line;
    return true;
}

static unsigned find_heading(const struct reader *reader, struct span line)
{
    char separator = separator_of(reader, line);
    struct span field;

    for (unsigned column = 1; next_field(&line, separator, &field); column++)
        if (span_is(field, reader->format.column))
            return column;
    return 0;
}

/* Counts the line's values, and gives the column of the first. */
static unsigned count_values(struct span line, char separator, unsigned *first)
{
    struct span field;
    unsigned count = 0;

    for (unsigned column = 1; column <= MOST_COLUMNS && next_field(&line, separator, &field);
         column++)
        if (looks_like_value(field) && count++ == 0)
            *first = column;
    return count;
}

static struct span next_row(struct span rest)
{
    struct span next = {NULL, NULL};

    while (next_line(&rest, &next) && is_empty_row(next))
        next.end = next.start;
    return next;
}

/*
 * If `line` is the first row under a table's headings, the first column with a value in it or in
 * the next row, since a cell may be empty or spoilt. Else 0.
 */
static unsigned first_column_of_table(const struct reader *reader, struct span line,
                                      struct span rest)
{
    char separator = separator_of(reader, line);
    struct span next = span_length(next_row(rest)) ? next_row(rest) : line;
    unsigned first = 0;
    unsigned next_first = 0;

    if (!fits_heading(reader, line, separator) || !fits_heading(reader, next, separator))
        return 0;
    count_values(line, separator, &first);
    count_values(next, separator, &next_first);
    return MIN(first, next_first);
}

/* A title may hold a number ("Run 2 of 5"), but then the next line is not shaped like it. */
static bool is_title(const struct reader *reader, struct span line, struct span rest,
                     unsigned column)
{
    char separator = separator_of(reader, line);
    unsigned first = 0;
    unsigned next_first = 0;
    unsigned values = count_values(line, separator, &first);
    struct span next = next_row(rest);
    struct span field;

    if (values == count_fields(line, separator) || first_column_of_table(reader, line, rest))
        return false;
    if (span_length(next) == 0)
        return first > 1 && !reader->format.column;
    separator = separator_of(reader, next);
    return count_values(next, separator, &next_first) != values || next_first != first ||
           count_fields(next, separator) != count_fields(line, separator_of(reader, line)) ||
           !field_at(next, separator, column, &field, &next);
}

static bool is_one_number_or_two(const struct reader *reader, struct span line)
{
    return !reader->format.column && !reader->format.decimal_comma &&
           span_matches(line, "^\\s*[-+]?(\\d+,\\d+|\\d{1,3}(,\\d{3})+(\\.\\d+)?)\\s*$") &&
           !(reader->heading.start && span_has(reader->heading, ','));
}

/* Looks at a line before the data. Sets the separator if it is the first row of them. */
static bool seek_data(struct reader *reader, struct span line, struct span rest, GPtrArray *remarks,
                      GError **error)
{
    char separator = separator_of(reader, line);
    unsigned first = 0;
    unsigned values = count_values(line, separator, &first);
    unsigned column = reader->format.column ? reader->column : first;
    struct span field = line;
    struct span after;

    if (reader->format.column && !reader->column) {
        reader->column = find_heading(reader, line);
        /* What follows the heading that was asked for is data, whatever it looks like. */
        if (reader->column) {
            reader->separator = separator;
            return true;
        }
    } else if (column && field_at(line, separator, column, &field, &after) &&
               looks_like_value(field)) {
        if (is_one_number_or_two(reader, line))
            return refuse_field(
                reader, line, "may be one number or two; give --decimal-comma or --column", error);
        if (is_title(reader, line, rest, column) && first == 1)
            return refuse_field(reader, line,
                                "may be a value or a title; if it is a title, put # before it",
                                error);
        if (!is_title(reader, line, rest, column)) {
            reader->separator = separator;
            if (!reader->format.column && first_column_of_table(reader, line, rest))
                column = first_column_of_table(reader, line, rest);
            reader->column = column;
            if ((values > 1 || column != first) && !reader->format.column)
                g_ptr_array_add(remarks,
                                g_strdup_printf("%s has several columns of numbers. Column %u was "
                                                "read; --column picks another.",
                                                reader->name, column));
            return true;
        }
    }
    if (reader->heading.start || span_matches(line, "\\p{Nd}|^\\W*n/?a\\W*$"))
        reader->skipped = reader->line_number;
    reader->heading = line;
    return true;
}

static bool parse_value(struct reader *reader, struct span field, double *value, GError **error)
{
    if (!reader->point && (span_has(field, ',') || span_has(field, '.')))
        reader->point = span_has(field, '.') ? '.' : ',';
    if (!field_number(field, (char)(reader->point ? reader->point : '.'), value))
        return refuse_field(reader, field,
                            is_number(field) ? "has another decimal mark than the lines before it"
                                             : "is not a plain, finite number",
                            error);
    if (fabs(*value) > LARGEST_VALUE)
        return refuse_field(reader, field, "is beyond the limit of 1e150", error);
    if (reader->point == ',' && !reader->comma_is_decimal && span_has(field, ',')) {
        reader->comma_is_decimal =
            span_length(field) < 5 || field.end[-4] != ',' || *field.start == '0';
        reader->unsure_line = reader->unsure_line ? reader->unsure_line : reader->line_number;
    }
    return true;
}

/* "900 ms" and "1.2 s" must not be averaged as they stand. */
static bool check_unit(struct reader *reader, struct span after, GError **error)
{
    struct span word;

    if (!next_field(&after, reader->separator, &word))
        return true;
    if (!reader->unit.start)
        reader->unit = word;
    if (span_length(word) > 12 || span_length(word) == 0 || !g_ascii_isalpha(word.end[-1]) ||
        (span_length(word) == span_length(reader->unit) &&
         !memcmp(word.start, reader->unit.start, (size_t)span_length(word))))
        return true;
    return !span_matches(word, "^((n|u|m|\\x{b5}|nano|micro|milli)?(s|secs?|seconds?)|min(ute)?s?|["
                               "kmgt]?i?(b|bytes)(/s)?)$") ||
           refuse_field(reader, word, "is not the unit of the lines before it", error);
}

static bool is_summary_row(const struct reader *reader, struct span line)
{
    static const char *const labels[] = {"total", "sum", "mean", "average", "median"};
    struct span label = line;

    for (size_t i = 0; reader->column > 1 && i < G_N_ELEMENTS(labels); i++)
        if (field_at(line, reader->separator, 1, &label, &(struct span){0}) &&
            span_is(label, labels[i]))
            return true;
    return false;
}

static bool span_starts(struct span span, const char *word)
{
    return span_length(span) > (int)strlen(word) && !memcmp(span.start, word, strlen(word));
}

/* As in "15.230;1,25". Only the first point is looked at, since the others must be like it. */
static bool may_group_by_point(const struct reader *reader, struct span field, struct span line)
{
    return !reader->point && reader->separator != ',' && span_has(field, '.') &&
           span_matches(field, "^[-+]?[1-9]\\d{0,2}\\.\\d{3}$") &&
           span_matches(line, "\\d,(\\d{1,2}|\\d{4,})\\b");
}

static bool read_row(struct reader *reader, struct span line, GArray *values, GError **error)
{
    struct span field = line;
    struct span after;
    double value;

    if (!field_at(line, reader->separator, reader->column, &field, &after))
        return refuse_field(reader, line, "has too few columns", error);
    reader->empty_cells += span_length(field) == 0;
    if (span_length(field) == 0)
        return true;
    if (is_summary_row(reader, line))
        return refuse_field(reader, line, "is a summary, not a value; put # before it", error);
    if (reader->column > 1 && values->len &&
        (span_starts(line, "user") || span_starts(line, "sys")) &&
        span_starts(reader->previous, "real"))
        return refuse_field(
            reader, line,
            "is another measure than the line before it; keep one kind, as with grep real", error);
    if (may_group_by_point(reader, field, line))
        return refuse_field(reader, field,
                            "may have a point for thousands, as its line has a decimal comma; "
                            "save the numbers without separators",
                            error);
    reader->previous = line;
    if (!parse_value(reader, field, &value, error) || !check_unit(reader, after, error))
        return false;
    g_array_append_val(values, value);
    return true;
}

/* A spreadsheet's errors look like comments. */
static bool check_comment(const struct reader *reader, const char *at, GError **error)
{
    struct span comment = {at, at + strcspn(at, "\r\n")};

    return *at != '#' || !span_matches(comment, "^#(N/A|DIV/0!|(VALUE|REF|NUM)!|NAME\\?)$") ||
           refuse_field(reader, comment, "is not a plain, finite number", error);
}

static bool check_ending(const struct reader *reader, const GArray *values, GError **error)
{
    if (!reader->column && reader->format.column &&
        g_ascii_strtod(reader->format.column, NULL) > MOST_COLUMNS)
        return refuse(
            error, "%s has no heading '%s', and as a column's number that is past the limit of %d",
            reader->name, reader->format.column, MOST_COLUMNS);
    if (reader->format.column && values->len == 0)
        return refuse(error, "%s has no numbers in a column '%s'", reader->name,
                      reader->format.column);
    if (values->len == 0)
        return refuse(error, "%s %s", reader->name,
                      reader->heading.start ? "holds no column of numbers and is no result file"
                                            : "is empty");
    return !reader->unsure_line || reader->comma_is_decimal ||
           refuse(error,
                  "%s:%u: the comma may mark decimals or thousands; give --decimal-comma, "
                  "or save the numbers without separators",
                  reader->name, reader->unsure_line);
}

bool numbers_read(const char *text, size_t length, const char *name, struct number_format format,
                  GArray *values, GPtrArray *remarks, GError **error)
{
    struct reader reader = {.name = name,
                            .format = format,
                            .comma_is_decimal = format.decimal_comma,
                            .point = format.decimal_comma ? ',' : 0};
    struct span rest = {text, text + length};
    struct span line;

    if (memchr(text, '\0', length))
        return refuse(error, "%s is binary or UTF-16; save it as UTF-8 text", name);
    if (format.column)
        parse_count(format.column, 1, MOST_COLUMNS, &reader.column, NULL);
    while (next_line(&rest, &line)) {
        reader.line_number++;
        if (is_empty_row(line) && !check_comment(&reader, line.end, error))
            return false;
        if (is_empty_row(line))
            continue;

        bool seeks_heading = format.column && !reader.column;

        if (!reader.separator && !seek_data(&reader, line, rest, remarks, error))
            return false;
        if (reader.separator && !seeks_heading && !read_row(&reader, line, values, error))
            return false;
    }
    if (reader.skipped)
        g_ptr_array_add(
            remarks,
            g_strdup_printf("%s was read from after line %u; what is above was taken for headings.",
                            name, reader.skipped));
    if (reader.empty_cells)
        g_ptr_array_add(remarks, g_strdup_printf("%s has %u empty cells, which were left out.",
                                                 name, reader.empty_cells));
    return check_ending(&reader, values, error);
}
