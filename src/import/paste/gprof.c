/* gprof's flat profile. Its unit is whatever its heading says: not every profile is in seconds. */
#include "import/paste/reader.h"

#define HEADING_BYTES 400
#define MOST_FUNCTIONS 300

struct function {
    double percent;
    double cumulative;
    double self;
    double calls;
    struct span name;
};

/* A function that was not compiled for profiling has no calls, and so no times for each. */
static bool scan_function(const char **text, struct function *function)
{
    const char *at = *text;

    function->calls = NAN;
    if (!scan(&at, " %n %n %n", &function->percent, &function->cumulative, &function->self) ||
        function->self > function->cumulative)
        return false;
    (void)(scan(&at, " %u %N %N", &function->calls) || scan(&at, "\t%u", &function->calls));
    scan(&at, " ");
    function->name = rest_of_line(at);

    /* The next row may have been joined to this one. */
    const char *next = at;

    while (scan(&next, "%W\t") && next < function->name.end)
        if (scan(&(const char *){next}, "%N %N %N"))
            function->name = span_trim((struct span){at, next});
    if (span_length(function->name) == 0 || g_ascii_isdigit(*at))
        return false;
    *text = function->name.end;
    return true;
}

static char *unit_of(struct span heading)
{
    struct span unit;
    struct span scale;

    if (!scan_within(heading, "%a %A calls", &unit))
        return NULL;
    if (scan_within(heading, "(%a)", &scale))
        return g_strdup_printf("%.*s %.*s", SPAN(scale), SPAN(unit));
    return span_text(unit);
}

static json_t *json_of(const struct function *function)
{
    json_t *object = json_object();

    facts_set_span(object, "name", function->name);
    facts_set_number(object, "percent", function->percent);
    facts_set_number(object, "self", function->self);
    facts_set_number(object, "calls", function->calls);
    return object;
}

static const char *read_profile(struct paste *paste, const char *at)
{
    struct span heading = {at, at};
    struct function function;
    struct sample sample = sample_new(NULL, METRIC_VALUE);
    double *total = &sample.printed[METRIC_VALUE];
    bool is_new;

    if (!scan(&at, "cumulative self") || !scan_find(&at, ahead(at, HEADING_BYTES), "name"))
        return NULL;
    for (int i = 0; i < 4; i++)
        scan(&at, " (%A)");
    heading.end = at;

    g_autofree char *unit = unit_of(heading);
    g_autoptr(json_t) functions = json_array();

    while (unit && scan_function(&at, &function) && !(function.cumulative < *total)) {
        *total = function.cumulative;
        if (json_array_size(functions) < MOST_FUNCTIONS)
            json_array_append_new(functions, json_of(&function));
    }
    if (!is_known(*total) ||
        !paste_claim(paste, (struct span){heading.start, at},
                     (double[]){*total, facts_number(json_array_get(functions, 0), "self")}, 2,
                     MAY_RECUR))
        return at;

    struct trial *trial = paste_trial(paste, "profile", KEY(KEY_NUMBER(heading.start)), &is_new);

    facts_set_text(trial->params, "unit", unit);
    json_object_set(trial->details, "functions", functions);
    trial_add(trial, &sample);
    return at;
}

static const struct cue cues[] = {{"cumulative", read_profile}, {NULL}};

const struct format format_gprof = {"gprof", cues};
