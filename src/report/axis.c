#include "report/axis.h"

#include <math.h>
#include <string.h>

#define MOST_STEPS 4
#define MOST_TICKS 12
/* Of an axis's length. Nearer labels would touch on a phone. */
#define NEAREST_TICKS 0.16
#define NARROWEST_LOG_SWEEP 8

double axis_place(const struct axis *axis, double value)
{
    double share = axis->logarithmic ? log(fmax(value, 0) / axis->low) / log(axis->high / axis->low)
                                     : (value - axis->low) / (axis->high - axis->low);

    return isnan(share) ? 0.5 : CLAMP(share, 0, 1);
}

struct short_text axis_describe(const struct axis *axis, double value)
{
    struct short_text out = format_value(value, axis->unit);

    if (axis->scale == SCALE_TAIL)
        g_snprintf(out.text, sizeof out.text, "%.*g%%", 4 + (int)CLAMP(value, 0, 12) - (value > 1),
                   100 * (1 - pow(10, -value)));
    return out;
}

/* "2.50 GB/s" becomes "2.5 GB/s". */
static void drop_zeros(char *text)
{
    char *point = strchr(text, '.');
    char *end = point ? point + 1 + strspn(point + 1, G_CSET_DIGITS) : NULL;
    char *kept = end;

    if (!point)
        return;
    while (kept[-1] == '0')
        kept--;
    memmove(kept - (kept[-1] == '.'), end, strlen(end) + 1);
}

static void add_tick(struct axis *axis, double value)
{
    struct tick tick = {value, axis_describe(axis, value)};
    char *text = tick.label.text;

    if (axis->scale == SCALE_RATIO && (value >= 2 || axis->low < 0.05) && value != 1)
        g_snprintf(text, sizeof tick.label, "x%.4g", value);
    else if (axis->scale == SCALE_RATIO)
        g_snprintf(text, sizeof tick.label, "%+.3g%%", 100 * (value - 1));
    if (value == (axis->scale == SCALE_RATIO ? 1 : 0))
        g_strlcpy(text, axis->scale == SCALE_TAIL ? "min" : "0", sizeof tick.label);
    drop_zeros(text);
    g_array_append_val(axis->ticks, tick);
}

static void add_tick_if_room(struct axis *axis, double value)
{
    for (guint i = 0; i < axis->ticks->len; i++)
        if (fabs(axis_place(axis, value) - axis_place(axis, axis_tick(axis, i)->value)) <
            NEAREST_TICKS)
            return;
    add_tick(axis, value);
}

/* The next of 1, 2, 5, 10 and so on; sizes go by powers of two. */
static double round_up(double value, enum unit unit)
{
    double decade = pow(10, floor(log10(value)));
    double digits = value / decade / (1 + 1e-9);

    if (unit == UNIT_BYTES)
        return exp2(ceil(log2(value)));
    return decade * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 5 ? 5 : 10);
}

/* Ticks lie at whole steps from `origin`. */
static void fit_steps(struct axis *axis, double least, double origin)
{
    double size = fmax(fabs(least), fabs(axis->most));
    /* Labels have three digits, or eight for plain numbers, and must differ. */
    double finest = pow(10, floor(log10(size)) - (axis->unit == UNIT_NONE ? 7 : 2));
    double rough = fmax((axis->most - least) / MOST_STEPS, axis->unit == UNIT_COUNT ? 1 : finest);
    double step = rough > 0 ? round_up(rough, axis->unit) : 1;
    double first = floor((least - origin) / step);
    double last = fmax(ceil((axis->most - origin) / step), first + 1);

    axis->low = origin + first * step;
    axis->high = origin + last * step;
    /* A last step that is nearly full gets its tick. */
    if (axis->scale == SCALE_EXTENT && axis->high - axis->most > step / 10)
        axis->high = axis->most;
    for (int i = 0; i < MOST_TICKS && origin + (first + i) * step <= axis->high; i++)
        add_tick(axis, origin + (first + i) * step);
}

static void fit_decades(struct axis *axis)
{
    double stride = ceil(log10(axis->most / axis->least) / MOST_STEPS);
    bool narrow = axis->most < 30 * axis->least;
    double value =
        narrow ? 1 / round_up(1 / axis->least, UNIT_NONE) : pow(10, floor(log10(axis->least)));

    axis->logarithmic = true;
    axis->low = value;
    for (int i = 0; i < MOST_TICKS; i++) {
        add_tick(axis, axis->high = value);
        if (i && value >= axis->most)
            break;
        value = narrow ? round_up(1.5 * value, UNIT_NONE) : value * pow(10, stride);
    }
}

static void fit_ratios(struct axis *axis)
{
    double margin = pow(axis->most / axis->least, 0.04);
    double doublings = log2(axis->most / axis->least);
    double factor = doublings < 6 ? 2 : 10;

    if (axis->least > 0.5 && axis->most < 1.6) {
        fit_steps(axis, axis->least, 1);
        return;
    }
    axis->logarithmic = true;
    axis->low = fmin(axis->least, axis->least < 0.7 ? 0.5 : 1) / margin;
    axis->high = fmax(axis->most, axis->most > 1.4 ? 2 : 1) * margin;
    add_tick(axis, 1);
    for (int i = 1; i < MOST_TICKS; i++) {
        if (pow(factor, i) <= axis->high)
            add_tick_if_room(axis, pow(factor, i));
        if (pow(factor, -i) >= axis->low)
            add_tick_if_room(axis, pow(factor, -i));
    }
}

static void fit_tail(struct axis *axis)
{
    int stride = 1 + (axis->most > 5) + (axis->most > 8.5);

    axis->low = 0;
    axis->high = axis->most;
    add_tick(axis, 0);
    for (int nines = stride; nines <= axis->most && nines < MOST_TICKS; nines += stride)
        add_tick(axis, nines);
    if (axis->most < 2.1)
        add_tick_if_room(axis, log10(2));
}

static void fit_swept(struct axis *axis, const GArray *marks)
{
    axis->low = axis->least;
    axis->high = axis->most;
    axis->logarithmic = axis->least > 0 && axis->most >= NARROWEST_LOG_SWEEP * axis->least;
    for (guint i = 0; marks && i < marks->len; i++)
        add_tick_if_room(axis, g_array_index(marks, struct mark, i).x);
}

void axis_fit(struct axis *axis, const GArray *marks)
{
    switch (axis->scale) {
    case SCALE_FROM_ZERO:
    case SCALE_EXTENT:
        fit_steps(axis, fmin(0, axis->least), 0);
        break;
    case SCALE_TIGHT:
        fit_steps(axis, axis->least, 0);
        break;
    case SCALE_LOG:
        fit_decades(axis);
        break;
    case SCALE_SWEPT:
        fit_swept(axis, marks);
        break;
    case SCALE_TAIL:
        fit_tail(axis);
        break;
    case SCALE_RATIO:
        fit_ratios(axis);
        break;
    }
}
