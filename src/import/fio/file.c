/* A job file: [sections], options, comments and includes. */
#include "base/list.h"
#include "base/text.h"
#include "import/fields.h"
#include "import/fio/parse.h"

#include <string.h>

#define MOST_BYTES (4 * MIB)
#define MOST_FILES 20000
#define MOST_NESTING 16

struct line {
    const struct fio_option *option;
    char *value;
    char *place;
};

struct job_file {
    struct fio_parse *parse;
    GPtrArray *lines; /* of the section so far */
    bool in_section;
    bool skipping;
};

static void line_free(struct line *line)
{
    g_free(line->value);
    g_free(line->place);
    g_free(line);
}

/* Some options bear on how others are read, wherever in the section they stand. */
static bool goes_first(const struct fio_option *option)
{
    static const char *const names[] = {"kb_base", "directory", "ioengine", NULL};

    return g_strv_contains(names, option->name);
}

static bool end_section(struct job_file *file, GError **error)
{
    g_autoptr(GPtrArray) lines = file->lines;

    file->lines = LIST_OF(line_free);
    for (int first = 1; first >= 0; first--)
        FOR_EACH (const struct line, line, lines)
            if (goes_first(line->option) == first &&
                !fio_assign(file->parse, line->option, line->value, line->place, error))
                return false;
    return true;
}

/* What is wrong with an earlier line, such as its engine, may be the reason for this one. */
static bool refuse_line(struct job_file *file, const char *place, const char *problem,
                        GError **error)
{
    return end_section(file, error) && refuse(error, "%s: %s", place, problem);
}

static bool read_heading(struct job_file *file, char *text, const char *place, GError **error)
{
    GPtrArray *wanted = file->parse->script->flags[FIO_FLAG_SECTION];

    if (!g_str_has_suffix(text, "]"))
        return refuse_line(file, place, "a section's heading must end in ]", error);
    text[strlen(text) - 1] = '\0';

    const char *name = g_strstrip(text + 1);

    if (!*name)
        return refuse_line(file, place, "the section has no name", error);
    file->in_section = true;
    file->skipping = wanted->len && !fio_is_global(name) &&
                     !g_ptr_array_find_with_equal_func(wanted, name, g_str_equal, NULL);
    return end_section(file, error) &&
           (file->skipping || fio_begin_section(file->parse, name, place, error));
}

static bool read_option(struct job_file *file, char *text, const char *place, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(text, "=", 2);
    g_autoptr(GError) problem = NULL;
    const struct fio_option *option = fio_option_find(g_strstrip(halves[0]), &problem);

    if (strstr(text, " //") || g_str_has_prefix(text, "//"))
        return refuse_line(file, place, "// starts no comment in a job file; use ; or #", error);
    if (!option)
        return refuse_line(file, place, problem->message, error);

    struct line *line = g_new(struct line, 1);

    *line = (struct line){option, halves[1] ? g_strdup(g_strstrip(halves[1])) : NULL,
                          g_strconcat(place, ": ", NULL)};
    g_ptr_array_add(file->lines, line);
    return true;
}

static bool refuse_stray(const char *text, const char *place, GError **error)
{
    if (g_regex_match_simple("(^|[\\s/])fio\\s+-", text, G_REGEX_RAW, 0))
        return refuse(error,
                      "%s: this is a command, not a job file; give its flags to "
                      "'ioverdict fio'",
                      place);
    return refuse(error, "%s: '%.40s' stands before the first [section]", place, text);
}

static bool check_text(struct fio_parse *parse, const GString *text, const char *path,
                       GError **error)
{
    parse->bytes_read += text->len;
    if (parse->bytes_read > MOST_BYTES || parse->script->sources->len > MOST_FILES)
        return refuse(error,
                      "%s: the limit for job files, with all that they include, is %s and "
                      "%d files",
                      path, format_size(MOST_BYTES).text, MOST_FILES);
    if (g_str_has_prefix(text->str, "\xff\xfe") || g_str_has_prefix(text->str, "\xfe\xff"))
        return refuse(error, "%s is in UTF-16; save it as UTF-8", path);
    return strlen(text->str) == text->len || refuse(error, "%s is not a text file", path);
}

/* As in fio, a name is tried as it stands, and then beside the file that includes it. */
static GString *load_included(const struct fio_world *world, const char *includer, char **path,
                              GError **error)
{
    GString *text = world->load(*path, NULL);

    if (text)
        return text;
    if (!g_path_is_absolute(*path) && strchr(includer, '/')) {
        g_autofree char *folder = g_path_get_dirname(includer);
        g_autofree char *name = *path;

        *path = g_build_filename(folder, name, NULL);
    }
    return world->load(*path, error);
}

static bool read_lines(struct job_file *file, GString *text, const char *path, unsigned nesting,
                       GError **error);

// NOLINTBEGIN(misc-no-recursion): no deeper than MOST_NESTING
static bool read_include(struct job_file *file, const char *name, const char *includer,
                         const char *place, unsigned nesting, GError **error)
{
    g_autofree char *path = g_strstrip(g_strdup(name));

    if (nesting == MOST_NESTING)
        return refuse(error, "%s: includes are nested %d deep; does a file include itself?", place,
                      MOST_NESTING);

    g_autoptr(GString) text = load_included(file->parse->world, includer, &path, error);

    if (!text)
        g_prefix_error(error, "%s: ", place);
    return text && read_lines(file, text, path, nesting + 1, error);
}

static bool read_line(struct job_file *file, char *text, const char *path, const char *place,
                      unsigned nesting, GError **error)
{
    if (text[0] == '[' && nesting)
        return refuse_line(file, place, "an included file may not have sections", error);
    if (text[0] == '[')
        return read_heading(file, text, place, error);
    if (!file->in_section)
        return refuse_stray(text, place, error);
    if (file->skipping)
        return true;
    if (g_str_has_prefix(text, "include") && g_ascii_isspace(text[strlen("include")]))
        return read_include(file, text + strlen("include"), path, place, nesting, error);
    return read_option(file, text, place, error);
}

static char *tidy(struct span span)
{
    char *text = g_strndup(span.start, (size_t)span_length(span));

    blank_no_break_spaces(text);
    text[strcspn(text, ";#")] = '\0';
    return g_strstrip(text);
}

static bool read_lines(struct job_file *file, GString *text, const char *path, unsigned nesting,
                       GError **error)
{
    struct span rest = {text->str, text->str + text->len};
    struct span span;

    g_ptr_array_add(file->parse->script->sources, g_strdup(path));
    if (!check_text(file->parse, text, path, error))
        return false;
    for (unsigned number = 1; next_line(&rest, &span); number++) {
        g_autofree char *line = tidy(span);
        g_autofree char *place = *line ? g_strdup_printf("%s:%u", path, number) : NULL;

        if (*line && !read_line(file, line, path, place, nesting, error))
            return false;
    }
    return true;
}
// NOLINTEND(misc-no-recursion)

bool fio_read_job_file(struct fio_parse *parse, const char *path, GError **error)
{
    g_autoptr(GString) text = parse->world->load(path, error);
    struct job_file file = {parse, LIST_OF(line_free)};
    bool fine = text && read_lines(&file, text, path, 0, error) && end_section(&file, error);

    g_ptr_array_unref(file.lines);
    return fine;
}
