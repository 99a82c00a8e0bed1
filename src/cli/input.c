#include "cli/input.h"

#include "base/list.h"
#include "base/text.h"
#include "import/identify_dump.h"
#include "import/numbers.h"
#include "import/paste.h"
#include "model/result_file.h"
#include "os/block.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_INPUT_BYTES GIB
/* Parsed JSON takes about ten times the room of its text. */
#define MOST_RESULT_BYTES (256 * MIB)
#define READ_BYTES (64 * KIB)

/* fio and hyperfine name themselves at the top of their JSON, or just below once it is sorted. */
static bool is_result_file(const GString *text)
{
    return g_regex_match_simple("\\A\\s*+\\{\\s*+(?!\"fio version\"|\"disk_util\"|"
                                "\"results\"\\s*:\\s*\\[\\s*\\{\\s*\"command\"|[a-z]+ )",
                                text->str, G_REGEX_RAW | G_REGEX_ANCHORED, 0);
}

/* The first block tells a result file, so that one over its limit is refused unread. */
static bool read_all(int fd, const char *name, uint64_t most_bytes, GString *text, GError **error)
{
    struct stat status;

    if (fstat(fd, &status) != 0 || S_ISDIR(status.st_mode) || block_is_device(&status))
        return refuse(error, "%s is not a file of results or numbers", name);

    size_t stated = (size_t)status.st_size;

    while (MAX(text->len, stated) <= most_bytes) {
        size_t before = text->len;
        size_t room = READ_BYTES + (before && before < stated ? stated - before : 0);
        ssize_t count = read(fd, g_string_set_size(text, before + room)->str + before, room);

        g_string_truncate(text, before + (size_t)MAX(count, 0));
        if (count == 0)
            return true;
        if (count < 0)
            return refuse(error, "cannot read %s: %s", name, g_strerror(errno));
        if (before < READ_BYTES && is_result_file(text))
            most_bytes = MIN(most_bytes, MOST_RESULT_BYTES);
    }
    return refuse(error, "%s is larger than the limit of %s", name, format_size(most_bytes).text);
}

GString *input_read_text(const char *path, const char *name, uint64_t most_bytes, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int fd =
        text_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

    if (fd < 0) {
        error_set(error, STATUS_REFUSED, "%s: %s", name, g_strerror(errno));
        return NULL;
    }

    bool fine = read_all(fd, name, most_bytes, text, error);

    close(fd);
    if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
        g_string_erase(text, 0, strlen(BYTE_ORDER_MARK));
    return fine ? g_steal_pointer(&text) : NULL;
}

static struct result *result_of_numbers(const struct arguments *arguments, const GString *text,
                                        const char *name, GError **error)
{
    struct number_format format = {argument(arguments, OPTION_COLUMN),
                                   argument(arguments, OPTION_DECIMAL_COMMA)};
    g_autoptr(result_t) result = result_new();
    struct phase *phase =
        setup_add_phase(result_add_setup(result, name), metric_types[METRIC_VALUE].name);
    struct figure *figure = &phase->figures[METRIC_VALUE];

    result->design = DESIGN_NUMBERS;
    phase->primary = METRIC_VALUE;
    figure->samples = g_array_new(false, false, sizeof(double));
    if (!numbers_read(text->str, text->len, name, format, figure->samples, result->remarks, error))
        return NULL;
    figure_average(figure);
    return g_steal_pointer(&result);
}

static bool may_be_a_paste(const struct arguments *arguments, const GString *text)
{
    return !argument(arguments, OPTION_COLUMN) &&
           text->str[strspn(text->str, G_CSET_DIGITS ".,;+-eE \t\r\n")] != '\0';
}

/* Whatever holds no output of a known tool is taken for a column of numbers. */
static struct result *result_of_text(const struct arguments *arguments, const GString *text,
                                     const char *name, GError **error)
{
    g_autoptr(GError) problem = NULL;
    bool is_tried = may_be_a_paste(arguments, text);
    bool is_too_large = text->len > MOST_PASTE_BYTES;
    struct result *result =
        is_tried && !is_too_large ? paste_read(text->str, text->len, name, &problem) : NULL;

    if (result || problem) {
        if (problem)
            g_propagate_error(error, g_steal_pointer(&problem));
        return result;
    }
    if ((result = result_of_numbers(arguments, text, name, is_tried ? &problem : error)) ||
        !problem)
        return result;

    g_autofree char *formats = paste_list_formats();

    if (strstr(text->str, "\"format\":") && strstr(text->str, "\"setups\":"))
        error_set(error, STATUS_REFUSED,
                  "%s has other text before a result file; keep only what is from { to }", name);
    else if (is_too_large)
        error_set(error, STATUS_REFUSED,
                  "%s; and as other tools' output it is over the limit of %s", problem->message,
                  format_size(MOST_PASTE_BYTES).text);
    else
        error_set(error, STATUS_REFUSED, "%s. Nor was any of these found in it: %s",
                  problem->message, formats);
    return NULL;
}

struct result *input_load(const struct arguments *arguments, const char *path, GError **error)
{
    const char *name = text_equal(path, "-") ? "stdin" : path;
    g_autoptr(GString) text = input_read_text(path, name, MOST_INPUT_BYTES, error);

    if (!text)
        return NULL;
    if (identify_dump_recognised(text->str, text->len))
        return identify_dump_read(text->str, text->len, name, error);
    if (!is_result_file(text))
        return result_of_text(arguments, text, name, error);
    if (text->len <= MOST_RESULT_BYTES)
        return result_from_text(text->str, text->len, name, error);
    error_set(error, STATUS_REFUSED, "%s is larger than the limit of %s for a result file", name,
              format_size(MOST_RESULT_BYTES).text);
    return NULL;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *input_list(const char *path, GError **error)
{
    g_autoptr(GPtrArray) files = LIST_OF(g_free);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

    if (!folder)
        g_ptr_array_add(files, g_strdup(path));
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *lower = g_ascii_strdown(name, -1);

        if (name[0] != '.' && g_str_has_suffix(lower, ".json"))
            g_ptr_array_add(files, g_build_filename(path, name, NULL));
    }
    if (files->len == 0) {
        error_set(error, STATUS_REFUSED,
                  "%s holds no result files (*.json); 'ioverdict run -o DIR/' saves one", path);
        return NULL;
    }
    g_ptr_array_sort(files, by_name);
    return g_steal_pointer(&files);
}
