#include "import/paste/assemble.h"

#include "base/list.h"
#include "base/text.h"
#include "import/paste/devices.h"
#include "model/about.h"

#define MOST_PLACES_TOLD 6

static bool shares_name(const struct trial *a, const struct trial *b)
{
    return text_equal(a->name, b->name) && text_equal(a->side, b->side) && b->parts->phases->len;
}

/* Each qualifier is added if it tells this trial from one that those before it do not. */
static char *name_of(const struct paste *paste, const struct trial *trial)
{
    GString *name = g_string_new(trial->name);
    bool is_needed[MOST_QUALIFIERS] = {false};
    unsigned earlier_twins = 0;
    bool is_earlier = true;

    FOR_EACH (const struct trial, other, paste->trials) {
        int i = 0;

        is_earlier &= other != trial;
        if (!shares_name(trial, other))
            continue;
        while (i < MOST_QUALIFIERS && text_equal(trial->qualifiers[i], other->qualifiers[i]))
            i++;
        if (i < MOST_QUALIFIERS)
            is_needed[i] = true;
        else
            earlier_twins += is_earlier;
    }
    for (int i = 0; i < MOST_QUALIFIERS; i++)
        if (is_needed[i] && trial->qualifiers[i] && *trial->qualifiers[i])
            g_string_append_printf(name, "-%s", trial->qualifiers[i]);
    if (earlier_twins)
        g_string_append_printf(name, "-%u", earlier_twins + 1);
    return g_string_free(name, false);
}

static void move_phases(struct trial *trial, const char *name, struct setup *setup)
{
    while (trial->parts->phases->len) {
        struct phase *phase = setup_take_phase(trial->parts, 0);
        g_autofree char *part = phase->name;

        phase->name = g_strconcat(name, *name && *part ? "/" : "", part, NULL);
        while (setup_find_phase(setup, phase->name)) {
            g_autofree char *taken = phase->name;

            phase->name = g_strdup_printf("%s-%u", taken, setup->phases->len + 1);
        }
        phase->workload = g_strdup(trial->workload);
        json_object_update_missing(phase->params, trial->params);
        json_object_update_missing(phase->details, trial->details);
        facts_set_number(phase->details, "line", trial->line);
        for (int i = 0; i < METRIC_COUNT; i++)
            figure_average(&phase->figures[i]);
        setup_put_phase(setup, phase);
    }
}

static int by_start(const void *a, const void *b)
{
    return (int)((*(struct trial *const *)a)->start - (*(struct trial *const *)b)->start);
}

/* The sides that the output names come first, since those are what it compares. */
static void add_phases(struct paste *paste, struct result *result)
{
    g_autoptr(GPtrArray) names = LIST_OF(g_free);
    struct setup *own = NULL;

    FOR_EACH (const struct trial, trial, paste->trials)
        if (trial->side && trial->parts->phases->len && !result_find_setup(result, trial->side))
            result_add_setup(result, trial->side);
    g_ptr_array_sort(paste->trials, by_start);
    FOR_EACH (const struct trial, trial, paste->trials)
        g_ptr_array_add(names, name_of(paste, trial));
    FOR_EACH (struct trial, trial, paste->trials) {
        if (!trial->parts->phases->len)
            continue;
        if (!trial->side && !own)
            own = result_add_setup(result, paste->name);
        move_phases(trial, names->pdata[trial_index],
                    trial->side ? result_find_setup(result, trial->side) : own);
    }
}

/* "/dev/rada0p2" is on ada0, and "/dev/sdaa" is not on sda. */
static bool is_on(const char *target, const char *disk)
{
    const char *at = target ? target : "";

    if (!disk || !scan(&at, "/dev/"))
        return false;
    at += *at == 'r';
    if (!g_str_has_prefix(at, disk))
        return false;
    at += strlen(disk);
    return g_ascii_isdigit(at[-1]) ? !g_ascii_isdigit(*at) : !g_ascii_isalpha(*at);
}

static json_t *measured_disk(const struct setup *setup, const json_t *disks)
{
    FOR_EACH (const struct phase, phase, setup->phases)
        for (size_t i = 0; i < json_array_size(disks); i++)
            if (is_on(facts_text(phase->details, "target"),
                      facts_text(json_array_get(disks, i), "device.name")))
                return json_array_get(disks, i);
    return NULL;
}

static void add_facts(const struct paste *paste, json_t *disks, struct result *result)
{
    struct setup *setup = result->setups->pdata[result->setups->len - 1];
    json_t *disk = measured_disk(setup, disks);

    FOR_EACH (struct setup, each, result->setups)
        if (each == setup || !json_array_size(disks))
            json_object_update(each->facts, paste->machine);
    json_object_update(setup->facts, disk ? disk : json_array_get(disks, 0));
    if (json_array_size(disks) < 2)
        return;
    json_object_set(result->run, "disks", disks);
    g_ptr_array_add(result->remarks,
                    g_strdup_printf("%s describes %zu disks; the facts are those of %s, %s.",
                                    paste->name, json_array_size(disks),
                                    facts_text(setup->facts, "device.name"),
                                    disk ? "which a command names" : "the first"));
}

static void add_disks(const struct paste *paste, const json_t *disks, struct result *result)
{
    facts_set_text(result->run, "about", ABOUT_PASTE);
    for (size_t i = 0; i < json_array_size(disks); i++) {
        json_t *disk = json_array_get(disks, i);
        struct setup *setup = result_add_setup(result, facts_text(disk, "device.name"));

        json_object_update(setup->facts, paste->machine);
        json_object_update(setup->facts, disk);
    }
}

static char *describe_format(const struct paste *paste, const struct format *format)
{
    GString *text = g_string_new(NULL);
    unsigned places = 0;
    unsigned runs = 0;
    bool is_one_line = true;

    for (guint i = 0; i < paste->sightings->len; i++) {
        const struct sighting *seen = &g_array_index(paste->sightings, struct sighting, i);

        runs += seen->format == format ? seen->runs : 0;
        if (seen->format != format || places++ >= MOST_PLACES_TOLD)
            continue;
        g_string_append_printf(text, "%s%u", places > 1 ? ", " : "", seen->first_line);
        if (seen->last_line > seen->first_line)
            g_string_append_printf(text, "-%u", seen->last_line);
        is_one_line = places == 1 && seen->last_line == seen->first_line;
    }
    g_string_prepend(text, is_one_line ? " (line " : " (lines ");
    g_string_prepend(text, format->name);
    g_string_append(text, places > MOST_PLACES_TOLD ? " and on" : "");
    if (runs > 1)
        g_string_append_printf(text, "; %u results", runs);
    return g_string_free(g_string_append_c(text, ')'), false);
}

static int by_first_line(const void *a, const void *b)
{
    return (int)((const struct sighting *)a)->first_line -
           (int)((const struct sighting *)b)->first_line;
}

static void tell_what_was_read(const struct paste *paste, struct result *result)
{
    g_autoptr(GPtrArray) formats = g_ptr_array_new();
    g_autoptr(GPtrArray) phrases = LIST_OF(g_free);
    json_t *recognised = json_array();

    g_array_sort(paste->sightings, by_first_line);
    for (guint i = 0; i < paste->sightings->len; i++) {
        const struct sighting *seen = &g_array_index(paste->sightings, struct sighting, i);

        json_array_append_new(recognised,
                              json_pack("{s:o, s:s, s:i, s:i}", "file", json_from_text(paste->name),
                                        "format", seen->format->name, "first_line",
                                        seen->first_line, "last_line", seen->last_line));
        if (g_ptr_array_find(formats, seen->format, NULL))
            continue;
        g_ptr_array_add(formats, (void *)seen->format);
        g_ptr_array_add(phrases, describe_format(paste, seen->format));
    }
    json_object_set_new(result->run, RECOGNISED, recognised);

    g_autofree char *list = text_join(phrases, "and");

    g_ptr_array_insert(result->remarks, 0, g_strdup_printf("Read from %s: %s.", paste->name, list));
    FOR_EACH (const char, problem, paste->problems)
        g_ptr_array_add(result->remarks, g_strconcat(problem, ".", NULL));
    if (paste->copies)
        finding_set_text(result_add_finding(result, "duplicate-sample", FINDING_NOTE, NULL, NULL),
                         "%s:%u repeats an earlier run, which was counted once%s.", paste->name,
                         paste->first_copy_line, paste->copies > 1 ? "; so do other lines" : "");
}

struct result *assemble(struct paste *paste, GError **error)
{
    g_autoptr(result_t) result = result_new();
    g_autoptr(json_t) disks = devices_list_disks(paste);

    if (paste->too_many_trials) {
        error_set(error, STATUS_REFUSED, "%s has more than the limit of %d different commands",
                  paste->name, MOST_TRIALS);
        return NULL;
    }
    result->design = DESIGN_RUNS;
    add_phases(paste, result);
    if (result->setups->len)
        add_facts(paste, disks, result);
    else
        add_disks(paste, disks, result);
    if (result->setups->len) {
        tell_what_was_read(paste, result);
        return g_steal_pointer(&result);
    }
    if (paste->problems->len) {
        g_ptr_array_add(paste->problems, NULL);

        g_autofree char *list = g_strjoinv("; ", (char **)paste->problems->pdata);

        error_set(error, STATUS_REFUSED, "%s; so there is no result", list);
    }
    return NULL;
}
