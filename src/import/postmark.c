#include "import/postmark.h"

#include "base/list.h"
#include "base/text.h"
#include "base/units.h"
#include "import/fields.h"

#include <string.h>

#define MOST_FILES_LOADED 32
#define MOST_RUNS 64
#define MOST_FILES 100000000
#define MOST_TRANSACTIONS 1000000000
#define MOST_SUBDIRECTORIES 1000000
#define MOST_WEIGHT 1000000
#define LARGEST_FILE ((int)GIB - 1)
#define LARGEST_BLOCK (64 * (int)MIB)
#define LONGEST_QUOTE 40
#define PROMPT "pm>"

struct reader {
    postmark_loader *load;
    GPtrArray *remarks;
    GPtrArray *runs;
    struct postmark_config config;
    GPtrArray *locations;
    unsigned files_loaded;
    const char *place; /* "FILE:LINE" */
    bool quitting;     /* the file at hand */
};

struct verb;

/* Takes what it understands from `rest`. */
typedef bool verb_action(struct reader *reader, const struct verb *verb, struct span *rest,
                         GError **error);

struct verb {
    const char *name;
    verb_action *act;
    size_t offset; /* of the number that it sets, with that number's range */
    int least;
    int most;
};

static bool read_file(struct reader *reader, const char *path, GError **error);

static char *copy_of(struct span span)
{
    return g_strndup(span.start, (size_t)span_length(span));
}

static char *quote(struct span span)
{
    return g_strdup_printf("'%.*s%s'", MIN(span_length(span), LONGEST_QUOTE), span.start,
                           span_length(span) > LONGEST_QUOTE ? "..." : "");
}

static bool has_word(struct span rest)
{
    struct span word;

    return next_field(&rest, ' ', &word);
}

static void remark(struct reader *reader, const char *text)
{
    g_ptr_array_add(reader->remarks, g_strdup_printf("%s: %s", reader->place, text));
}

/* PostMark reads 10k as 10 and 1e6 as 1, which nobody means. */
static bool take_number(struct span *rest, const char *what, int least, int most, int *number,
                        GError **error)
{
    struct span word;
    gint64 value;

    if (!next_field(rest, ' ', &word))
        return refuse(error, "%s needs a whole number from %d to %d", what, least, most);

    g_autofree char *text = copy_of(word);
    g_autofree char *quoted = quote(word);

    if (!g_ascii_string_to_signed(text, 10, least, most, &value, NULL))
        return refuse(error, "%s needs a whole number from %d to %d, not %s", what, least, most,
                      quoted);
    *number = (int)value;
    return true;
}

static bool take_choice(struct span *rest, const struct verb *verb, const char *first,
                        const char *second, bool *is_first, GError **error)
{
    struct span word;

    if (!next_field(rest, ' ', &word) || !(span_is(word, first) || span_is(word, second)))
        return refuse(error, "%s needs '%s' or '%s'", verb->name, first, second);
    *is_first = span_is(word, first);
    return true;
}

static bool set_number(struct reader *reader, const struct verb *verb, struct span *rest,
                       GError **error)
{
    return take_number(rest, verb->name, verb->least, verb->most,
                       postmark_setting(&reader->config, verb->offset), error);
}

static bool set_subdirectories(struct reader *reader, const struct verb *verb, struct span *rest,
                               GError **error)
{
    int before = reader->config.subdirectories;

    return set_number(reader, verb, rest, error) &&
           (reader->config.subdirectories > 0 || before <= 1 ||
            refuse(error, "PostMark would keep its %d subdirectories here; write 1 for none",
                   before));
}

static bool set_size(struct reader *reader, const struct verb *verb, struct span *rest,
                     GError **error)
{
    struct postmark_config *config = &reader->config;

    if (!set_number(reader, verb, rest, error))
        return false;
    config->size_high = config->size_low;
    if (has_word(*rest) &&
        !take_number(rest, verb->name, verb->least, verb->most, &config->size_high, error))
        return false;
    if (config->size_high < config->size_low)
        remark(reader, "the second size is the smaller, so all files get the first");
    config->size_high = MAX(config->size_high, config->size_low);
    return true;
}

static bool set_buffering(struct reader *reader, const struct verb *verb, struct span *rest,
                          GError **error)
{
    return take_choice(rest, verb, "true", "false", &reader->config.buffering, error);
}

static bool set_report(struct reader *reader, const struct verb *verb, struct span *rest,
                       GError **error)
{
    bool verbose;

    (void)reader;
    return take_choice(rest, verb, "verbose", "terse", &verbose, error);
}

static void location_free(struct postmark_location *location)
{
    g_free(location->path);
    g_free(location->place);
    g_free(location);
}

static void add_location(GPtrArray *locations, const char *path, const char *place)
{
    struct postmark_location location = {g_strdup(path), g_strdup(place)};

    g_ptr_array_add(locations, g_memdup2(&location, sizeof location));
}

static gboolean has_path(const void *location, const void *path)
{
    return text_equal(((const struct postmark_location *)location)->path, path);
}

static bool drop_location(struct reader *reader, const char *path, GError **error)
{
    int *weights = reader->config.weights;
    guint index;

    if (!g_ptr_array_find_with_equal_func(reader->locations, path, has_path, &index))
        return refuse(error, "there is no location '%s' to take away", path);
    g_ptr_array_remove_index(reader->locations, index);
    memmove(weights + index, weights + index + 1,
            (reader->locations->len - index) * sizeof *weights);
    return true;
}

/* DIR replaces the list, +DIR adds to it and -DIR takes from it. */
static bool set_location(struct reader *reader, const struct verb *verb, struct span *rest,
                         GError **error)
{
    struct span word = {rest->end, rest->end};
    bool named = next_field(rest, ' ', &word);
    g_autofree char *text = copy_of(word);
    const char *path = text + (*text == '+' || *text == '-');
    int weight = 1;

    if (!named || !*path)
        return refuse(error, "%s needs a directory", verb->name);
    /* The part before the # might be another directory that exists. */
    if (*word.end == '#')
        return refuse(error, "the # may start a comment or belong to the directory; put a blank "
                             "before it, or give the directory as the TARGET");
    if (*text == '-')
        return drop_location(reader, path, error);
    if (*text != '+')
        g_ptr_array_set_size(reader->locations, 0);
    if (reader->locations->len == POSTMARK_MOST_LOCATIONS)
        return refuse(error, "the limit is %d locations", POSTMARK_MOST_LOCATIONS);
    if (has_word(*rest) &&
        !take_number(rest, "a location's weight", 1, MOST_WEIGHT, &weight, error))
        return false;
    reader->config.weights[reader->locations->len] = weight;
    add_location(reader->locations, path, reader->place);
    return true;
}

static void run_free(struct postmark_run *run)
{
    g_ptr_array_unref(run->locations);
    g_free(run);
}

static void add_run(struct reader *reader)
{
    struct postmark_run *run = g_new(struct postmark_run, 1);

    *run = (struct postmark_run){reader->config, LIST_OF(location_free)};
    FOR_EACH (const struct postmark_location, location, reader->locations)
        add_location(run->locations, location->path, location->place);
    if (run->locations->len == 0)
        add_location(run->locations, ".", NULL);
    run->config.location_count = run->locations->len;
    g_ptr_array_add(reader->runs, run);
}

/* After `run` and `show`, a word is a file that PostMark would append its report to. */
static bool pass_over_output(struct reader *reader, const struct verb *verb, struct span *rest,
                             GError **error)
{
    (void)verb;
    (void)error;
    if (has_word(*rest))
        remark(reader, "the file named here is not written; -o FILE saves the result");
    rest->start = rest->end;
    return true;
}

static bool run(struct reader *reader, const struct verb *verb, struct span *rest, GError **error)
{
    if (reader->runs->len == MOST_RUNS)
        return refuse(error, "the limit is %d runs in a config; --runs repeats one", MOST_RUNS);
    add_run(reader);
    return pass_over_output(reader, verb, rest, error);
}

static bool load_another(struct reader *reader, const struct verb *verb, struct span *rest,
                         GError **error)
{
    struct span word;

    if (!next_field(rest, ' ', &word))
        return refuse(error, "%s needs a file", verb->name);

    g_autofree char *path = copy_of(word);

    return read_file(reader, path, error);
}

static bool do_nothing(struct reader *reader, const struct verb *verb, struct span *rest,
                       GError **error)
{
    (void)reader, (void)verb, (void)error;
    rest->start = rest->end;
    return true;
}

static bool quit(struct reader *reader, const struct verb *verb, struct span *rest, GError **error)
{
    reader->quitting = true;
    return do_nothing(reader, verb, rest, error);
}

#define SETS(member) offsetof(struct postmark_config, member)

static const struct verb verbs[] = {
    {"set size", set_size, SETS(size_low), 1, LARGEST_FILE},
    {"set number", set_number, SETS(number), 1, MOST_FILES},
    {"set seed", set_number, SETS(seed), 1, G_MAXINT},
    {"set transactions", set_number, SETS(transactions), 1, MOST_TRANSACTIONS},
    {"set location", set_location},
    {"set subdirectories", set_subdirectories, SETS(subdirectories), 0, MOST_SUBDIRECTORIES},
    {"set read", set_number, SETS(read_block), 1, LARGEST_BLOCK},
    {"set write", set_number, SETS(write_block), 1, LARGEST_BLOCK},
    {"set buffering", set_buffering},
    {"set bias read", set_number, SETS(bias_read), POSTMARK_NO_STEP, POSTMARK_BIAS_SCALE},
    {"set bias create", set_number, SETS(bias_create), POSTMARK_NO_STEP, POSTMARK_BIAS_SCALE},
    {"set report", set_report},
    {"run", run},
    {"load", load_another},
    {"show", pass_over_output},
    {"help", do_nothing},
    {"?", do_nothing},
    {"quit", quit},
    {"exit", quit},
};

static bool take_prefix(struct span *span, const char *prefix)
{
    size_t length = strlen(prefix);

    if ((size_t)span_length(*span) < length || g_ascii_strncasecmp(span->start, prefix, length))
        return false;
    span->start += length;
    return true;
}

/* The name's last word may run on, as in `set numbers`. */
static bool take_name(struct span *line, const char *name)
{
    g_auto(GStrv) wanted = g_strsplit(name, " ", -1);
    struct span rest = *line;
    struct span word;

    for (char **part = wanted; *part; part++) {
        if (!next_field(&rest, ' ', &word) || !take_prefix(&word, *part))
            return false;
        while (!part[1] && word.start < word.end && g_ascii_isalpha(*word.start))
            word.start++;
        if (word.start < word.end)
            return false;
    }
    *line = rest;
    return true;
}

static bool refuse_command(struct span line, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    struct span name = {line.start, line.start};

    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        g_ptr_array_add(names, (char *)verbs[i].name);
    while (name.end < line.end && (g_ascii_isalpha(*name.end) || *name.end == ' '))
        name.end++;

    g_autofree char *typed = g_strchomp(copy_of(name));
    g_autofree char *quoted = quote(line);
    const char *nearest = span_length(name) < LONGEST_QUOTE ? text_nearest(typed, names) : NULL;

    if (nearest && strlen(nearest) > 1 && !text_equal(typed, "set"))
        return refuse(error, "%s is no PostMark command; did you mean '%s'?", quoted, nearest);
    return refuse(error, "%s is no PostMark command", quoted);
}

static bool check_nothing_follows(const struct verb *verb, struct span rest, GError **error)
{
    struct span word;
    g_autofree char *quoted = next_field(&rest, ' ', &word) ? quote(word) : NULL;

    return !quoted || refuse(error, "%s is one word too many for %s", quoted, verb->name);
}

static bool read_line(struct reader *reader, struct span line, GError **error)
{
    while (take_prefix(&line, " ") || take_prefix(&line, "\t") || take_prefix(&line, PROMPT))
        continue;
    if (line.start == line.end)
        return true;
    /* To pass over it would be worse: it may be what mounts the location. */
    if (*line.start == '!')
        return refuse(error, "a shell command in a config is never run; give it with --prepare");
    for (const struct verb *verb = verbs; verb < verbs + G_N_ELEMENTS(verbs); verb++)
        if (take_name(&line, verb->name))
            return verb->act(reader, verb, &line, error) &&
                   check_nothing_follows(verb, line, error);
    return refuse_command(line, error);
}

static bool read_file(struct reader *reader, const char *path, GError **error)
{
    if (++reader->files_loaded > MOST_FILES_LOADED)
        return refuse(error, "the limit is %d files; does one load itself?", MOST_FILES_LOADED);

    g_autoptr(GString) text = reader->load(path, error);
    struct span line;
    bool any_line = false;

    if (!text)
        return false;
    if (memchr(text->str, '\0', text->len))
        return refuse(error, "%s is not plain text; if it is UTF-16, save it as UTF-8", path);
    blank_no_break_spaces(text->str);

    struct span rest = {text->str, text->str + text->len};

    for (unsigned number = 1; !reader->quitting && next_line(&rest, &line); number++) {
        g_autofree char *place = g_strdup_printf("%s:%u", path, number);

        reader->place = place;
        any_line |= has_word(line);
        if (read_line(reader, line, error))
            continue;
        if (!g_str_has_prefix((*error)->message, place))
            g_prefix_error(error, "%s: ", place);
        return false;
    }
    reader->quitting = false;
    return any_line || reader->files_loaded > 1 ||
           refuse(error, "%s holds no commands; -w postmark runs the defaults", path);
}

GPtrArray *postmark_read(const char *path, postmark_loader *load, GPtrArray *remarks,
                         GError **error)
{
    g_autoptr(GPtrArray) runs = LIST_OF(run_free);
    g_autoptr(GPtrArray) locations = LIST_OF(location_free);
    struct reader reader = {load, remarks, runs, postmark_defaults, locations};

    if (!read_file(&reader, path, error))
        return NULL;
    if (runs->len == 0)
        add_run(&reader);
    return g_steal_pointer(&runs);
}
