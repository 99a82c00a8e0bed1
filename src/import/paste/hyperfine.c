/* hyperfine's JSON. Several commands in one file are there to be compared, so each is a set-up. */
#include "import/paste/reader.h"

static void add_command(struct paste *paste, const json_t *entry, struct span where, bool has_peers)
{
    const char *command = facts_text(entry, "command");
    const json_t *times = json_object_get(entry, "times");
    const json_t *statuses = json_object_get(entry, "exit_codes");
    size_t failures = 0;
    bool is_new;

    if (!command || !json_array_size(times) ||
        !paste_claim(paste, where, (double[]){facts_number(entry, "mean")}, 1, NEVER_RECURS))
        return;

    struct trial *trial = paste_trial(paste, "command", KEY(span_of(command)), &is_new);
    struct phase *phase = NULL;

    if (is_new) {
        trial->side = has_peers ? g_strdup(command) : NULL;
        facts_set_text(has_peers ? trial->details : trial->params, "command", command);
        trial_qualify(trial, span_of(command));
    }
    for (size_t i = 0; i < json_array_size(times); i++) {
        struct sample sample = sample_new(NULL, METRIC_REAL_S);

        if (!json_is_number(json_array_get(times, i)))
            continue;
        sample.counters.of[COUNTER_SECONDS] = json_number_value(json_array_get(times, i));
        sample_set_cpu(&sample, facts_number(entry, "user"), facts_number(entry, "system"));
        phase = trial_add(trial, &sample);
        failures += json_integer_value(json_array_get(statuses, i)) != 0;
    }
    /* Of these it keeps only the means, which count as one sample. */
    if (phase) {
        figure_add_sample(&phase->figures[METRIC_USER_S], facts_number(entry, "user"));
        figure_add_sample(&phase->figures[METRIC_SYS_S], facts_number(entry, "system"));
    }
    if (failures)
        paste_problem(paste, where.start, "'%s' failed in %zu of its runs", command, failures);
}

static const char *read_json(struct paste *paste, const char *at)
{
    const char *inside = at;
    struct span where;

    if (!scan(&inside, "\"results\" : [ { \"command\""))
        return NULL;

    g_autoptr(json_t) root = paste_json(paste, &at, &where);
    const json_t *results = json_object_get(root, "results");

    for (size_t i = 0; i < json_array_size(results); i++)
        add_command(paste, json_array_get(results, i), where, json_array_size(results) > 1);
    return at;
}

static const struct cue cues[] = {{"\"results\"", read_json}, {NULL}};

const struct format format_hyperfine = {"hyperfine JSON", cues};
