#include "import/paste/reader.h"

#include "base/list.h"
#include "base/text.h"

#include <string.h>

#define MOST_PROBLEMS 10
#define MOST_SIGHTINGS 200
#define LINES_BETWEEN_RUNS 3
#define LINES_BETWEEN_FACTS 100
/* Among more runs than these, equal figures come about by chance. */
#define FEW_RUNS 50
#define REMEMBERED_RUNS 2000

static void trial_free(struct trial *trial)
{
    g_free(trial->name);
    for (int i = 0; i < MOST_QUALIFIERS; i++)
        g_free(trial->qualifiers[i]);
    g_free(trial->side);
    json_decref(trial->params);
    json_decref(trial->details);
    g_free(trial);
}

static void string_free(void *string)
{
    g_string_free(string, true);
}

struct paste *paste_new(const char *text, const GByteArray *depths, const char *name)
{
    struct paste paste = {
        .name = name,
        .text = text,
        .done = text,
        .trials = LIST_OF(trial_free),
        .sightings = g_array_new(false, false, sizeof(struct sighting)),
        .problems = LIST_OF(g_free),
        .devices = json_object(),
        .machine = json_object(),
        .depths = depths,
        .counted = text,
        .line = 1,
        .trials_by_key = g_hash_table_new_full((GHashFunc)g_string_hash, (GEqualFunc)g_string_equal,
                                               string_free, NULL),
        .fingerprints = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .key = g_string_new(NULL),
        .store = result_new(),
    };

    return g_memdup2(&paste, sizeof paste);
}

void paste_free(struct paste *paste)
{
    g_ptr_array_unref(paste->trials);
    g_array_unref(paste->sightings);
    g_ptr_array_unref(paste->problems);
    json_decref(paste->devices);
    json_decref(paste->machine);
    for (int i = 0; i < MOST_STATES; i++)
        g_free(paste->states[i].data);
    g_hash_table_unref(paste->trials_by_key);
    g_hash_table_unref(paste->fingerprints);
    string_free(paste->key);
    result_free(paste->store);
    g_free(paste);
}

void *paste_state(struct paste *paste, const void *owner, size_t size)
{
    int i = 0;

    while (paste->states[i].owner && paste->states[i].owner != owner)
        i++;
    if (!paste->states[i].owner)
        paste->states[i] = (struct state){owner, g_malloc0(size)};
    return paste->states[i].data;
}

static unsigned count_lines(const char *from, const char *to)
{
    unsigned count = 0;

    while ((from = memchr(from, '\n', (size_t)(to - from)))) {
        count++;
        from++;
    }
    return count;
}

unsigned paste_line(struct paste *paste, const char *at)
{
    if (at > paste->counted)
        paste->line += count_lines(paste->counted, at);
    else
        paste->line -= count_lines(at, paste->counted);
    paste->counted = at;
    return paste->line;
}

void paste_problem(struct paste *paste, const char *at, const char *format, ...)
{
    va_list arguments;

    if (paste->problems->len == MOST_PROBLEMS)
        g_ptr_array_add(paste->problems, g_strdup_printf("%s has more such places", paste->name));
    if (paste->problems->len > MOST_PROBLEMS)
        return;
    va_start(arguments, format);

    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    g_ptr_array_add(paste->problems,
                    g_strdup_printf("%s:%u: %s", paste->name, paste_line(paste, at), text));
}

void paste_notice_prompt(struct paste *paste, const char *at)
{
    struct span line = {line_at(at).start, at};
    const char *sign = line.start < at ? memchr(line.start, '@', (size_t)span_length(line)) : NULL;
    struct span typed = sign ? after_prompt((struct span){line.start, at + 1}) : line;

    if (!sign || span_length(typed) == 0 || typed.start < sign)
        return;

    const char *end = back_over(back_over(typed.start, " ") - 1, " ])");
    struct span host = {sign + 1, sign + 1};

    while (host.end < end && (g_ascii_isalnum(*host.end) || strchr("-_.", *host.end)))
        host.end++;

    struct span rest = span_trim((struct span){MIN(host.end + 1, end), MAX(end, host.end)});

    paste->place.host = host;
    /* A prompt may also hold the time, or a command's number. */
    if (span_length(rest) > 0 && span_count_words(rest) == 1 && !g_ascii_isdigit(*rest.start))
        paste->place.directory = rest;
}

static struct sighting *sight(struct paste *paste, struct span where, unsigned nearby)
{
    GArray *all = paste->sightings;
    struct sighting fresh = {paste->format, paste_line(paste, where.start)};

    fresh.last_line = paste_line(paste, span_trim(where).end);
    paste->claimed = where.start;
    paste->claimed_line = fresh.first_line;
    for (guint i = all->len; i-- > 0;) {
        struct sighting *last = &g_array_index(all, struct sighting, i);

        if (last->format != paste->format)
            continue;
        if (fresh.first_line > last->last_line + nearby && all->len < MOST_SIGHTINGS)
            break;
        last->last_line = MAX(last->last_line, fresh.last_line);
        return last;
    }
    g_array_append_val(all, fresh);
    return &g_array_index(all, struct sighting, all->len - 1);
}

void paste_saw(struct paste *paste, struct span where)
{
    sight(paste, where, LINES_BETWEEN_FACTS);
}

static guint64 fingerprint_of(const double *figures, size_t count)
{
    guint64 print = count;

    for (size_t i = 0; i < count; i++) {
        guint64 bits = 1;

        if (is_known(figures[i]))
            memcpy(&bits, &figures[i], sizeof bits);
        print = (print ^ bits ^ print >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return print ^ print >> 32;
}

bool paste_claim(struct paste *paste, struct span where, const double *figures, size_t count,
                 enum likeness likeness)
{
    struct sighting *sighting = sight(paste, where, LINES_BETWEEN_RUNS);
    guint64 print = fingerprint_of(figures, count);
    unsigned depth = 1U + paste->depths->data[MIN(paste->claimed_line, paste->depths->len) - 1];
    unsigned earlier = GPOINTER_TO_UINT(g_hash_table_lookup(paste->fingerprints, &print));
    guint known = g_hash_table_size(paste->fingerprints);

    if (earlier && (earlier != depth || (likeness == NEVER_RECURS && known <= FEW_RUNS))) {
        if (paste->copies++ == 0)
            paste->first_copy_line = paste->claimed_line;
        return false;
    }
    if (!earlier && known < REMEMBERED_RUNS)
        g_hash_table_insert(paste->fingerprints, g_memdup2(&print, sizeof print),
                            GUINT_TO_POINTER(depth));
    sighting->runs++;
    return true;
}

struct span span_of(const char *text)
{
    return (struct span){text, text + strlen(text)};
}

static struct trial *add_trial(struct paste *paste, const char *name)
{
    struct trial *trial = g_new0(struct trial, 1);

    trial->name = g_utf8_make_valid(name, -1);
    trial->params = json_object();
    trial->details = json_object();
    trial->parts = result_add_setup(paste->store, "");
    trial->start = paste->claimed;
    trial->line = paste->claimed_line;
    facts_set_text(trial->details, PASTED_FROM, paste->format->name);
    g_ptr_array_add(paste->trials, trial);
    g_hash_table_insert(paste->trials_by_key,
                        g_string_new_len(paste->key->str, (gssize)paste->key->len), trial);
    return trial;
}

struct trial *paste_trial(struct paste *paste, const char *name, const struct span *key,
                          bool *is_new)
{
    g_string_assign(paste->key, name);
    for (; key->start; key++)
        g_string_append_len(g_string_append_c(paste->key, '\n'), key->start, span_length(*key));

    struct trial *trial = g_hash_table_lookup(paste->trials_by_key, paste->key);

    *is_new = !trial && paste->trials->len < MOST_TRIALS;
    if (trial || *is_new)
        return trial ? trial : add_trial(paste, name);
    /* The paste will be refused, so it does not matter where this run goes. */
    paste->too_many_trials = true;
    return paste->trials->pdata[0];
}

void trial_qualify(struct trial *trial, struct span text)
{
    int place = 0;

    while (trial->qualifiers[place])
        place++;
    trial->qualifiers[place] = span_slug(text);
}

void trial_qualify_size(struct trial *trial, double bytes)
{
    const char *suffix = " kmgt";

    for (; bytes > 0 && fmod(bytes, KIB) == 0 && suffix[1]; suffix++)
        bytes /= KIB;

    g_autofree char *text = g_strdup_printf("%.0f%c", bytes, *suffix);

    trial_qualify(trial, span_of(bytes > 0 ? text : ""));
}

void facts_set_span(json_t *facts, const char *key, struct span span)
{
    g_autofree char *text = span_text(span);

    facts_set_text(facts, key, text);
}

struct sample sample_new(const char *part, enum metric primary)
{
    struct sample sample;

    sample.part = part;
    sample.primary = primary;
    for (int i = 0; i < COUNTER_COUNT; i++)
        sample.counters.of[i] = NAN;
    for (int i = 0; i < METRIC_COUNT; i++)
        sample.printed[i] = NAN;
    sample.counters.of[COUNTER_REPEATS] = 1;
    return sample;
}

void sample_set_cpu(struct sample *sample, double user_s, double system_s)
{
    double *of = sample->counters.of;

    of[COUNTER_USER_CPU_NS] = 1e9 * user_s;
    of[COUNTER_SYSTEM_CPU_NS] = 1e9 * system_s;
    of[COUNTER_CPU_NS] = of[COUNTER_PROCESS_CPU_NS] = 1e9 * (user_s + system_s);
}

/* The length of a run is a result only where its work was fixed. */
static inline double value_of(const struct sample *sample, enum metric metric)
{
    bool is_length = metric == METRIC_REAL_S || metric == METRIC_USER_S || metric == METRIC_SYS_S;

    if (is_known(sample->printed[metric]) || (is_length && metric != sample->primary))
        return sample->printed[metric];
    if (!is_known(metric_term(metric_types[metric].numerator, &sample->counters) +
                  metric_term(metric_types[metric].denominator, &sample->counters)))
        return NAN;
    return metric_of(metric, &sample->counters);
}

struct phase *trial_add(struct trial *trial, const struct sample *sample)
{
    const char *part = sample->part ? sample->part : "";
    struct phase *phase = setup_find_phase(trial->parts, part);

    if (!isfinite(value_of(sample, sample->primary)))
        return NULL;
    if (!phase) {
        phase = setup_add_phase(trial->parts, part);
        phase->primary = sample->primary;
    }
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (is_known(sample->counters.of[counter]))
            counters_add(&phase->totals, counter, sample->counters.of[counter]);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        double value = value_of(sample, metric);

        if (isfinite(value))
            figure_add_sample(&phase->figures[metric], value);
    }
    return phase;
}

struct source {
    const char *at;
};

static size_t feed(void *buffer, size_t room, void *context)
{
    struct source *source = context;
    size_t count = strnlen(source->at, room);

    /* To JSON a line break is a blank, and so a mailer may have broken a string there. */
    for (size_t i = 0; i < count; i++)
        ((char *)buffer)[i] = (char)(source->at[i] == '\n' ? ' ' : source->at[i]);
    source->at += count;
    return count;
}

json_t *paste_json(struct paste *paste, const char **at, struct span *where)
{
    const char *start = back_over(*at, " \n\r");
    json_error_t problem;

    /* A tool such as jq may have sorted the keys of a whole file. */
    if (start[-1] != '{' && paste->text[0] == '{' && paste->done <= paste->text)
        start = paste->text + 1;
    if (start[-1] != '{')
        return NULL;

    struct source source = {--start};
    json_t *root = json_load_callback(feed, &source, JSON_DISABLE_EOF_CHECK, &problem);

    *at = MAX(*at + 1, ahead(start, (size_t)MAX(problem.position, 0)));
    *where = (struct span){start, *at};
    if (!root && json_error_code(&problem) == json_error_premature_end_of_input)
        paste_problem(paste, start, "the %s is incomplete: it is cut off", paste->format->name);
    else if (!root)
        paste_problem(paste, *at, "the %s is incomplete or damaged: %s", paste->format->name,
                      problem.text);
    return root;
}
