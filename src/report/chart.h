/* A chart as data, in the units of what it shows. Each output format draws it in its own way. */
#pragma once

#include "base/units.h"
#include "stats/summary.h"

enum tone {
    TONE_PLAIN,
    TONE_GOOD,
    TONE_BAD,
    TONE_QUIET,
};

enum {
    CHART_COLOURS = 6, /* as many as a reader can tell apart */
    CHART_DOT_COLUMNS = 74,
};

enum chart_kind {
    CHART_CURVES, /* y against x */
    CHART_DOTS,   /* a row for each series: y values near each x, and their summary */
    CHART_RATIOS, /* a row for each series: one x with its interval */
    CHART_STACKS, /* a row of spans for each series */
    CHART_FLAME,  /* spans, each under its caller's */
};

enum scale {
    SCALE_FROM_ZERO,
    SCALE_EXTENT, /* from zero to just the last value */
    SCALE_TIGHT,
    SCALE_LOG,
    SCALE_SWEPT, /* ticks at the values themselves */
    SCALE_TAIL,  /* in nines: 2 is the 99th percentile */
    SCALE_RATIO,
};

struct tick {
    double value;
    struct short_text label;
};

struct axis {
    char *title;
    enum unit unit;
    enum scale scale;
    /* chart_fit sets the rest. */
    double least; /* of the data */
    double most;
    double low; /* of the axis */
    double high;
    bool logarithmic;
    GArray *ticks;
};

struct mark {
    double x;
    double y;
    double low; /* the range of y on a curve, or of x for a ratio; NAN if it has none */
    double high;
};

enum stroke {
    STROKE_JOINED,
    STROKE_POINTS,
    STROKE_GUIDE, /* a line through no measured point, such as a fit */
};

struct series {
    char *name; /* NULL keeps it out of the legend */
    char *note; /* its main figures; may be NULL */
    unsigned colour;
    enum tone tone;
    enum stroke stroke;
    GArray *marks;
    char *event; /* what happens at `event_x`, such as a cliff; may be NULL */
    double event_x;
    struct summary summary;
    double median;
};

struct chart_span {
    char *name;
    char *note;
    unsigned row;
    double from;
    double to;
    unsigned colour;
    double heat; /* in a flame graph: from -1, time that is gone, to 1, time that is new */
};

struct chart {
    enum chart_kind kind;
    char *title;
    struct axis x;
    struct axis y;
    double tolerance; /* of ratios */
    GPtrArray *series;
    GPtrArray *spans;
};

struct chart *chart_new(enum chart_kind kind, const char *title_format, ...) G_GNUC_PRINTF(2, 3);
void chart_free(struct chart *chart);
void axis_set(struct axis *axis, const char *title, enum unit unit, enum scale scale);

/* Each takes the next colour. */
struct series *chart_add_series(struct chart *chart, const char *name);
/* Does nothing unless x and y are finite. */
void series_add(struct series *series, struct mark mark);
struct chart_span *chart_add_span(struct chart *chart, const char *name, unsigned row, double from,
                                  double width);

/* Its marks and spans, and what it takes to draw its rows. */
unsigned chart_size(const struct chart *chart);
/* Sets the range and ticks of both axes from the data. False if there is nothing to draw. */
bool chart_fit(struct chart *chart);

/* From 0 at the axis's start to 1 at its end; what lies beyond stays there. */
double axis_place(const struct axis *axis, double value);
struct short_text axis_describe(const struct axis *axis, double value);

static inline const struct mark *series_mark(const struct series *series, guint index)
{
    return &g_array_index(series->marks, struct mark, index);
}

static inline const struct tick *axis_tick(const struct axis *axis, guint index)
{
    return &g_array_index(axis->ticks, struct tick, index);
}

/* Of the dots at one x of a CHART_DOTS, how many to stack if `most` fit. */
unsigned series_stack(const struct series *series, guint index, unsigned most);
