#include "import/fio/script.h"

#include "base/list.h"
#include "base/text.h"
#include "import/fio/parse.h"
#include "import/fio/special.h"

#include <string.h>

#define MOST_JOBS 4096
#define MOST_NOTICES 100
#define LONGEST_VALUE (256 * KIB)
#define SHOWN_VALUE 80

static void job_free(struct fio_job *job)
{
    json_decref(job->given);
    g_free(job);
}

static struct fio_script *script_new(void)
{
    struct fio_script *script = g_new0(struct fio_script, 1);

    for (int i = 0; i < FIO_FLAG_COUNT; i++)
        script->flags[i] = LIST_OF(g_free);
    script->jobs = LIST_OF(job_free);
    script->globals = json_object();
    script->sources = LIST_OF(g_free);
    script->notices = LIST_OF(g_free);
    script->owned = LIST_OF(g_free);
    return script;
}

void fio_script_free(struct fio_script *script)
{
    for (int i = 0; i < FIO_FLAG_COUNT; i++)
        g_ptr_array_unref(script->flags[i]);
    g_ptr_array_unref(script->jobs);
    json_decref(script->globals);
    g_ptr_array_unref(script->sources);
    g_ptr_array_unref(script->notices);
    g_ptr_array_unref(script->owned);
    g_free(script);
}

const char *fio_flag(const struct fio_script *script, enum fio_flag flag)
{
    const GPtrArray *values = script->flags[flag];

    return values->len ? values->pdata[values->len - 1] : NULL;
}

void fio_notice(struct fio_script *script, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    if (script->notices->len < MOST_NOTICES)
        text_add_once(script->notices, text);
}

void *fio_own(struct fio_script *script, void *memory)
{
    g_ptr_array_add(script->owned, memory);
    return memory;
}

bool fio_begin_section(struct fio_parse *parse, const char *name, const char *place, GError **error)
{
    struct fio_script *script = parse->script;

    parse->job = NULL;
    parse->inherits_files = false;
    if (fio_is_global(name))
        return true;
    if (strlen(name) > FIO_LONGEST_NAME)
        return refuse(error, "%.100s: the limit for a job's name is %d bytes", place,
                      FIO_LONGEST_NAME);
    if (script->jobs->len == MOST_JOBS)
        return refuse(error, "%s: the limit is %d jobs", place, MOST_JOBS);
    parse->job = g_new(struct fio_job, 1);
    *parse->job = (struct fio_job){fio_own(script, g_strdup(name)),
                                   fio_own(script, g_strdup(place)), json_object(), parse->globals};
    parse->job->settings.name = NULL;
    parse->job->settings.stonewall |= parse->starts_file;
    parse->inherits_files = parse->globals.files != NULL;
    parse->starts_file = false;
    g_ptr_array_add(script->jobs, parse->job);
    return true;
}

/* Adds the names of those that are not set to `unset`. */
static GString *expand_variables(const struct fio_world *world, const char *text, GPtrArray *unset)
{
    GString *out = g_string_new(NULL);

    for (const char *start, *end;
         out->len <= LONGEST_VALUE && (start = strstr(text, "${")) && (end = strchr(start, '}'));
         text = end + 1) {
        g_autofree char *name = g_strndup(start + 2, (size_t)(end - start - 2));
        const char *value = g_environ_getenv(world->environment, name);

        g_string_append_len(out, text, start - text);
        g_string_append(out, value ? value : "");
        if (!value && unset->len < MOST_NOTICES)
            text_add_once(unset, name);
    }
    return g_string_append(out, text);
}

static bool expand_keyword(GString *text, const char *keyword, uint64_t value)
{
    g_autofree char *number = g_strdup_printf("%" G_GUINT64_FORMAT, value);

    return g_string_replace(text, keyword, number, 0) > 0;
}

/* Returns whether it held any. */
static bool expand_keywords(const struct fio_world *world, GString *text)
{
    bool any = expand_keyword(text, "$pagesize", world->page_bytes);

    any |= expand_keyword(text, "$mb_memory", world->memory_bytes / MIB);
    any |= expand_keyword(text, "$ncpus", world->cpus);
    return any;
}

static bool take_value(const struct fio_reading *reading, const char *value, GError **error)
{
    const struct fio_option *option = reading->option;
    bool may_be_empty = fio_option_is_switch(option) || option->read == fio_read_log_name;

    if (!option->read && fio_option_is_idle(option, value))
        return true;
    if (option->treatment == FIO_REFUSED)
        return refuse(error, "not supported: %s", option->note);
    if (option->treatment == FIO_HARMLESS) {
        fio_notice(reading->script, "%s is ignored: %s", option->name, option->note);
        return true;
    }
    if (!*value && !may_be_empty)
        return refuse(error, "it needs a value");
    if (strstr(value, "{{") && !text_equal(option->name, "description"))
        return refuse(error, "this is a template whose {{ }} has not been filled in");
    return option->read(reading, value, (char *)reading->settings + option->offset, error);
}

static void explain(const struct fio_option *option, const char *value, const char *place,
                    const GPtrArray *unset, GError **error)
{
    g_autofree char *names = text_join(unset, "and");

    if (!error)
        return;

    g_autoptr(GError) problem = g_steal_pointer(error);

    error_set(error, STATUS_REFUSED, "%s%s%s%.*s: %s%s%s%s", place, option->name, value ? "=" : "",
              SHOWN_VALUE, value ? value : "", problem->message, unset->len ? "; " : "", names,
              !unset->len       ? ""
              : unset->len == 1 ? " is not set in the environment"
                                : " are not set in the environment");
}

bool fio_assign(struct fio_parse *parse, const struct fio_option *option, const char *value,
                const char *place, GError **error)
{
    g_autoptr(GPtrArray) unset = LIST_OF(g_free);
    g_autoptr(GString) text = expand_variables(parse->world, value ? value : "", unset);
    struct fio_reading reading = {option, parse->job ? &parse->job->settings : &parse->globals,
                                  parse->script};
    bool fine = text->len <= LONGEST_VALUE ||
                refuse(error, "the limit for a value is %s", format_size(LONGEST_VALUE).text);

    reading.bare_arithmetic = fine && expand_keywords(parse->world, text);
    if (!fine || !take_value(&reading, g_strstrip(text->str), error)) {
        explain(option, value, place, unset, error);
        return false;
    }
    FOR_EACH (const char, name, unset)
        fio_notice(parse->script, "%s%s: ${%s} is not set, and stands for nothing", place,
                   option->name, name);
    if (option->read == fio_read_filename && parse->inherits_files)
        fio_notice(parse->script, "%sfilename adds to the global one, as in fio: both are used",
                   place);
    parse->inherits_files &= option->read != fio_read_filename;
    json_object_set_new(parse->job ? parse->job->given : parse->script->globals, option->name,
                        json_from_text(text->str));
    return true;
}

/* An override must also beat the options that would otherwise go before it. */
static void clear_rivals(struct fio_settings *settings, const char *name)
{
    if (text_equal(name, "bs")) {
        memset(settings->bsrange, 0, sizeof settings->bsrange);
        memset(settings->bssplit, 0, sizeof settings->bssplit);
    }
    if (text_equal(name, "size"))
        settings->filesize = (struct fio_range){0};
    if (text_equal(name, "rate") || text_equal(name, "rate_iops")) {
        memset(settings->rate, 0, sizeof settings->rate);
        memset(settings->rate_iops, 0, sizeof settings->rate_iops);
    }
}

static bool apply_override(struct fio_parse *parse, const char *override, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(override, "=", 2);
    const struct fio_option *option = fio_option_find(halves[0], error);

    if (!option)
        return false;
    FOR_EACH (struct fio_job, job, parse->script->jobs) {
        parse->job = job;
        parse->inherits_files = false;
        clear_rivals(&job->settings, option->name);
        if (!fio_assign(parse, option, halves[1], "", error))
            return false;
    }
    return true;
}

static bool check_jobs(const struct fio_script *script, GError **error)
{
    g_autofree char *sources = text_join(script->sources, "and");

    if (script->jobs->len)
        return true;
    if (script->sources->len)
        return refuse(error, "%s: there is no job, which is a [section] other than [global]",
                      sources);
    return refuse(error, "there is no job: give a job file, or --name=NAME and its options");
}

static bool check_sections(const struct fio_script *script, GError **error)
{
    FOR_EACH (const char, name, script->flags[FIO_FLAG_SECTION]) {
        bool found = false;

        FOR_EACH (const struct fio_job, job, script->jobs)
            found |= text_equal(job->section, name);
        if (!found)
            return refuse(error, "--section: there is no section [%s]", name);
    }
    return true;
}

static bool asks_for_help(const struct fio_script *script)
{
    return fio_flag(script, FIO_FLAG_HELP) || fio_flag(script, FIO_FLAG_VERSION) ||
           fio_flag(script, FIO_FLAG_CMDHELP) || fio_flag(script, FIO_FLAG_ENGHELP);
}

/* Each file starts from the global options among the flags, and waits for the file before it. */
static bool read_files(struct fio_parse *parse, const GPtrArray *paths, GError **error)
{
    const struct fio_settings from_flags = parse->globals;

    FOR_EACH (const char, path, paths) {
        parse->globals = from_flags;
        parse->starts_file = path_index > 0;
        if (!fio_read_job_file(parse, path, error))
            return false;
    }
    return true;
}

struct fio_script *fio_script_read(char *const *words, const struct fio_world *world,
                                   GError **error)
{
    g_autoptr(fio_script_t) script = script_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    struct fio_parse parse = {world, script, fio_default_settings()};

    if (!fio_read_flags(&parse, words, paths, error))
        return NULL;
    if (asks_for_help(script)) {
        g_ptr_array_set_size(script->jobs, 0);
        return g_steal_pointer(&script);
    }
    if (!read_files(&parse, paths, error) || !check_sections(script, error) ||
        !check_jobs(script, error))
        return NULL;
    for (const char *const *override = world->overrides; override && *override; override++)
        if (!apply_override(&parse, *override, error))
            return NULL;
    return g_steal_pointer(&script);
}
