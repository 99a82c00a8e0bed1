#include "model/outcome.h"
#include "runner/remote/layouts.h"

#define MOST_PARTS 8192
#define LONGEST_PART 1024
#define MOST_POINTS 4096
/* Far above what one slice can count, and low enough that no sum of them overflows. */
#define LARGEST_FIGURE 0x1p62
#define LARGEST_BUCKET (INT64_C(1) << 44)

static bool is_figure(const json_t *value)
{
    return json_is_number(value) && fabs(json_number_value(value)) < LARGEST_FIGURE;
}

static json_t *write_counters(const struct field *field, const void *member)
{
    const struct counters *counters = member;
    json_t *object = json_object();

    (void)field;
    for (int i = COUNTER_NONE + 1; i < COUNTER_COUNT; i++)
        facts_set_number(object, counter_types[i].name, counters->of[i]);
    return object;
}

/* Shares of CPU ticks and fitted figures may be negative; the work done may not. */
static bool read_counters(const struct field *field, const json_t *value, void *member,
                          GError **error)
{
    struct counters *counters = member;

    (void)field;
    if (!json_is_object(value))
        return fail(error, "they are missing");
    for (int i = COUNTER_NONE + 1; i < COUNTER_COUNT; i++) {
        const json_t *figure = json_object_get(value, counter_types[i].name);

        counters->of[i] = figure ? json_number_value(figure) : NAN;
        if ((figure && !is_figure(figure)) || (i < COUNTER_CPU_NS && counters->of[i] < 0))
            return fail(error, "%s is out of range", counter_types[i].name);
    }
    return true;
}

/* Each bucket in use, then its count. */
static json_t *write_histogram(const struct field *field, const void *member)
{
    const struct histogram *histogram = *(struct histogram *const *)member;
    json_t *array = histogram ? json_array() : NULL;

    (void)field;
    for (unsigned i = 0; histogram && i < HISTOGRAM_BUCKETS; i++) {
        if (!histogram->counts[i])
            continue;
        json_array_append_new(array, json_integer(i));
        json_array_append_new(array, json_integer((json_int_t)histogram->counts[i]));
    }
    return array;
}

static bool read_histogram(const struct field *field, const json_t *value, void *member,
                           GError **error)
{
    struct histogram **histogram = member;

    (void)field;
    g_clear_pointer(histogram, g_free);
    if (value && !json_is_array(value))
        return fail(error, "a histogram is damaged");
    if (json_array_size(value) == 0)
        return true;
    *histogram = g_new0(struct histogram, 1);
    for (size_t i = 0; i < json_array_size(value); i += 2) {
        const json_t *bucket = json_array_get(value, i);
        json_int_t index = json_is_integer(bucket) ? json_integer_value(bucket) : -1;
        json_int_t count = json_integer_value(json_array_get(value, i + 1));

        if (index < 0 || index >= HISTOGRAM_BUCKETS || count <= 0 || count > LARGEST_BUCKET)
            return fail(error, "a histogram is damaged");
        (*histogram)->counts[index] = (uint64_t)count;
    }
    return true;
}

static json_t *write_points(const struct field *field, const void *member)
{
    const GArray *points = *(GArray *const *)member;
    json_t *array = points->len ? json_array() : NULL;

    (void)field;
    for (guint i = 0; i < points->len; i++)
        json_array_append_new(array, json_pack("[f, f]", g_array_index(points, struct point, i).x,
                                               g_array_index(points, struct point, i).y));
    return array;
}

static bool read_points(const struct field *field, const json_t *value, void *member,
                        GError **error)
{
    GArray *points = *(GArray **)member;

    if ((value && !json_is_array(value)) || json_array_size(value) > field->most)
        return fail(error, "the curve is damaged");
    g_array_set_size(points, 0);
    for (size_t i = 0; i < json_array_size(value); i++) {
        const json_t *x = json_array_get(json_array_get(value, i), 0);
        const json_t *y = json_array_get(json_array_get(value, i), 1);

        if (!is_figure(x) || !is_figure(y))
            return fail(error, "the curve is damaged");
        g_array_append_vals(points, &(struct point){json_number_value(x), json_number_value(y)}, 1);
    }
    return true;
}

static const struct carrier as_counters = {write_counters, read_counters, sizeof(struct counters)};
static const struct carrier as_histogram = {write_histogram, read_histogram, sizeof(void *)};
static const struct carrier as_points = {write_points, read_points, sizeof(GArray *)};

/* No part that arrives has this name, so it always makes a new one. */
static void add_reading(void *outcome)
{
    outcome_part(outcome, "");
}

static const char *part_named(const char *name, GError **error)
{
    return *name || fail(error, "it is empty") ? g_intern_string(name) : NULL;
}

static const struct field latencies_fields[] = {
    FIELD(latencies, of, &as_histogram),
};
static const struct layout latencies_layout = LAYOUT(latencies, latencies_fields);

static const struct field reading_fields[] = {
    FIELD(reading, part, &as_name, .most = LONGEST_PART, .look_up = part_named),
    FIELD(reading, primary, &as_unsigned, .most = METRIC_COUNT),
    FIELD(reading, totals_per_repeat, &as_flag),
    FIELD(reading, counters, &as_counters),
    FIELD(reading, latencies, &as_struct, .layout = &latencies_layout),
    FIELD(reading, seen, &as_facts),
    FIELD(reading, trace, NULL),
    FIELD(reading, points, &as_points, .most = MOST_POINTS),
};
static const struct layout reading_layout = LAYOUT(reading, reading_fields);

static const struct field outcome_fields[] = {
    FIELD(outcome, readings, &as_list, .most = MOST_PARTS, .layout = &reading_layout,
          .add_item = add_reading),
};
const struct layout outcome_layout = LAYOUT(outcome, outcome_fields);
