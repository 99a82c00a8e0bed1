#include "base/list.h"
#include "base/text.h"
#include "cli/run_fio.h"
#include "cli/run_plan.h"
#include "cli/run_postmark.h"
#include "cli/substitute.h"
#include "workload/workload.h"

#include <string.h>

#define LARGEST_BLOCK GIB
#define MOST_DEPTH 16384
#define MOST_JOBS 1024
#define MOST_WARMUPS 1000
#define MOST_OPS_PER_S 1e9

static const struct {
    const struct workload_type *type;
    unsigned depth;
} default_suite[] = {
    {&workload_read, 1},      {&workload_write, 1},     {&workload_randread, 1},
    {&workload_randread, 32}, {&workload_randwrite, 1}, {&workload_randwrite, 32},
    {&workload_fsync, 1},     {&workload_overhead, 1},
};

static bool read_count(const struct arguments *arguments, enum option option, unsigned least,
                       unsigned most, unsigned *count, GError **error)
{
    const char *text = argument(arguments, option);

    return !text || option_check(option, parse_count(text, least, most, count, error), error);
}

static bool read_size(const struct arguments *arguments, enum option option, uint64_t most,
                      uint64_t *bytes, GError **error)
{
    const char *text = argument(arguments, option);

    return !text ||
           option_check(option,
                        parse_size(text, bytes, error) &&
                            (*bytes <= most || refuse(error, "'%s' is more than the limit of %s",
                                                      text, format_size(most).text)),
                        error);
}

static bool parse_cache(const char *text, enum cache_mode *cache, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (*cache = CACHE_DIRECT; *cache < CACHE_MODE_COUNT; (*cache)++) {
        if (text_equal(text, cache_mode_names[*cache]))
            return true;
        g_ptr_array_add(names, (char *)cache_mode_names[*cache]);
    }
    return refuse_unknown(error, "cache mode", text, names);
}

/* Requests a second if it is a plain number or ends in k or iops; otherwise bytes. */
static bool parse_rate(const char *given, struct wishes *wishes, GError **error)
{
    g_autofree char *text = g_ascii_strdown(given, -1);
    const char *suffix;
    uint64_t bytes;
    double number;

    if (g_str_has_suffix(text, "/s"))
        text[strlen(text) - 2] = '\0';
    if (!parse_leading_number(text, &number, &suffix) || !(number >= 0.001))
        return refuse(error, "'%s' is not a rate such as 500, 2k or 10m", given);
    if (!*suffix || text_equal(suffix, "iops") || text_equal(suffix, "k") ||
        text_equal(suffix, "kiops"))
        wishes->load.ops_per_s = fmin(number * (*suffix == 'k' ? 1024 : 1), MOST_OPS_PER_S);
    else if (parse_size(text, &bytes, error))
        wishes->bytes_per_s = (double)bytes;
    else
        return false;
    return true;
}

static bool read_wishes(const struct arguments *arguments, struct wishes *wishes, GError **error)
{
    const char *engine_name = argument(arguments, OPTION_ENGINE);
    const char *cache = argument(arguments, OPTION_CACHE);
    const char *rate = argument(arguments, OPTION_RATE);
    const struct engine_type *engine = engine_name ? engine_find(engine_name, error) : NULL;
    struct load *load = &wishes->load;

    *wishes = (struct wishes){
        .load = {.engine = engine ? engine->name : NULL, .jobs = 1, .read_percent = 50},
        .has_warmups = argument(arguments, OPTION_WARMUP)};
    return (!engine_name || engine) && (!cache || parse_cache(cache, &load->cache, error)) &&
           (!rate || option_check(OPTION_RATE, parse_rate(rate, wishes, error), error)) &&
           read_size(arguments, OPTION_BS, LARGEST_BLOCK, &load->block_bytes, error) &&
           read_count(arguments, OPTION_DEPTH, 1, MOST_DEPTH, &load->depth, error) &&
           read_count(arguments, OPTION_JOBS, 1, MOST_JOBS, &load->jobs, error) &&
           read_count(arguments, OPTION_READ_PERCENT, 0, 100, &load->read_percent, error) &&
           read_count(arguments, OPTION_WARMUP, 0, MOST_WARMUPS, &wishes->warmups, error);
}

static struct load load_for(const struct workload_type *type, const struct wishes *wishes,
                            unsigned depth)
{
    const struct load *wished = &wishes->load;
    struct load load = {
        .engine = type->uses & USES_ENGINE ? wished->engine : NULL,
        .cache = type->uses & USES_CACHE ? wished->cache : CACHE_BEST,
        .block_bytes =
            type->uses & USES_BS && wished->block_bytes ? wished->block_bytes : type->block_bytes,
        .depth = type->uses & USES_DEPTH && wished->depth ? wished->depth : depth,
        .jobs = type->uses & USES_JOBS ? wished->jobs : 1,
        .read_percent = wished->read_percent,
    };

    if (type->uses & USES_RATE)
        load.ops_per_s = wished->ops_per_s +
                         fmin(wishes->bytes_per_s / (double)load.block_bytes, MOST_OPS_PER_S);
    return load;
}

/* A workload that is there already with the same load is not added again. */
static struct phase_plan *add_phase(struct setup_plan *setup, const struct workload_type *type,
                                    const struct wishes *wishes, unsigned depth)
{
    struct load load = load_for(type, wishes, depth);
    g_autofree char *name = g_strdup(type->name);

    FOR_EACH (struct phase_plan, earlier, setup->phases) {
        if (earlier->workload != type->name)
            continue;
        if (earlier->load.depth == load.depth)
            return earlier;
        g_free(name);
        name = g_strdup_printf("%s-q%u", type->name, load.depth);
    }

    struct phase_plan *phase = plan_add_phase(setup, name, type->name);

    phase->load = load;
    /* At a fixed rate the throughput is a given, and the question is the wait. */
    phase->primary = load.ops_per_s > 0 ? METRIC_LATENCY_MEAN_NS : type->primary;
    phase->whole = type->uses & USES_RUNS;
    phase->warmups = wishes->has_warmups ? wishes->warmups : type->warmups;
    phase->least_repeats = type->least_repeats;
    return phase;
}

static bool add_named(const char *list, const struct wishes *wishes, struct setup_plan *setup,
                      GError **error)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);

    if (!names[0])
        return refuse(error, "-w needs the name of a workload");
    for (char **name = names; *name; name++) {
        const struct workload_type *type = workload_find(g_strstrip(*name), error);

        if (!type)
            return false;
        if (!type->summary)
            return refuse(error, type == &workload_fio ? "a fio job is given with --fio FILE"
                                                       : "a command is given with --command CMD");
        add_phase(setup, type, wishes, 1);
    }
    return true;
}

static bool add_command(const struct arguments *arguments, const char *command, json_t *values,
                        const struct wishes *wishes, struct setup_plan *setup, GError **error)
{
    if (!command[strspn(command, " \t\n")])
        return refuse(error, "--command is empty");

    struct phase_plan *phase = add_phase(setup, &workload_command, wishes, 1);
    g_autofree char *shown = substitute_plainly(command, values);

    phase->command = substitute_in_command(command, values, &setup->environment);
    phase->runs_in_target = runs_in_target(arguments);
    facts_set_text(phase->config, "command", shown);
    return true;
}

/* An option that changes nothing would leave the user believing that it did. */
static bool check_options_apply(const struct arguments *arguments, const struct setup_plan *setup,
                                GError **error)
{
    g_autoptr(GPtrArray) names = LIST_OF(g_free);
    unsigned uses = 0;

    FOR_EACH (const struct phase_plan, phase, setup->phases) {
        uses |= phase->streams->len ? ~0U : workload_of(phase)->uses;
        text_add_once(names, phase->workload);
    }

    g_autofree char *list = text_join(names, "or");

    for (enum option option = 0; option < OPTION_COUNT; option++)
        if (argument(arguments, option) && option_types[option].use & ~uses)
            return refuse(error, "--%s has no meaning for %s%s", option_types[option].name, list,
                          option_types[option].use == USES_RUNS ? "; --time sets how long it runs"
                                                                : "");
    return true;
}

bool wants_default_suite(const struct arguments *arguments)
{
    return !argument(arguments, OPTION_WORKLOAD) && !argument(arguments, OPTION_POSTMARK) &&
           !argument(arguments, OPTION_FIO) && !argument(arguments, OPTION_COMMAND);
}

bool phases_from_arguments(const struct arguments *arguments, json_t *values,
                           struct setup_plan *setup, GError **error)
{
    const char *command = argument(arguments, OPTION_COMMAND);
    struct wishes wishes;

    if (!read_wishes(arguments, &wishes, error) ||
        !read_size(arguments, OPTION_SIZE, UINT64_MAX, &setup->size_bytes, error))
        return false;
    for (size_t i = 0; wants_default_suite(arguments) && i < G_N_ELEMENTS(default_suite); i++)
        add_phase(setup, default_suite[i].type, &wishes, default_suite[i].depth);
    FOR_EACH (const char, list, arguments->given[OPTION_WORKLOAD])
        if (!add_named(list, &wishes, setup, error))
            return false;
    if (argument(arguments, OPTION_POSTMARK))
        add_phase(setup, &workload_postmark, &wishes, 1);
    return postmark_plan_phases(arguments, setup, error) &&
           fio_plan_phases(arguments, values, &wishes, setup, error) &&
           (!command || add_command(arguments, command, values, &wishes, setup, error)) &&
           check_options_apply(arguments, setup, error);
}
