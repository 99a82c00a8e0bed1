/* What only some phases have to show: the overhead fit, and the curve of zones. */
#include "base/list.h"
#include "base/text.h"
#include "model/record.h"
#include "report/sections.h"

#define BAR_COLUMNS 44

static char *title_of(const struct report *report, const struct setup *setup,
                      const struct phase *phase)
{
    return report->result->setups->len > 1 ? g_strdup_printf("%s on %s", phase->name, setup->name)
                                           : g_strdup(phase->name);
}

static char *with_interval(const struct phase *phase, enum metric metric)
{
    const struct figure *figure = &phase->figures[metric];
    enum unit unit = metric_types[metric].unit;

    if (!isfinite(figure->low + figure->high))
        return g_strdup(format_value(figure->value, unit).text);
    return g_strdup_printf("%s [%s, %s]", format_value(figure->value, unit).text,
                           format_value(figure->low, unit).text,
                           format_value(figure->high, unit).text);
}

static void add_classic(const struct report *report, const json_t *classic)
{
    g_autoptr(GString) text = g_string_new("The classic figure, from 4096 and 8192 bytes alone: ");

    if (is_known(facts_number(classic, "overhead_ns")))
        g_string_append_printf(
            text, "%s and %s.", format_ns(facts_number(classic, "overhead_ns")).text,
            format_value(facts_number(classic, "transfer_bytes_per_s"), UNIT_BYTES_PER_S).text);
    else
        g_string_append_printf(text, "none, as they took %s and %s.",
                               format_ns(facts_number(classic, "time_4096_ns")).text,
                               format_ns(facts_number(classic, "time_8192_ns")).text);
    document_add(report->document, BLOCK_DETAIL, "%s", text->str);
}

static void add_overhead(const struct report *report, const char *title, const struct phase *phase)
{
    const char *no_fit = facts_text(phase->details, "no_fit");
    g_autofree char *fixed = with_interval(phase, METRIC_OVERHEAD_NS);
    g_autofree char *rate = with_interval(phase, METRIC_TRANSFER_BYTES_PER_S);

    if (!is_known(phase_value(phase, METRIC_OVERHEAD_NS)))
        document_add(report->document, BLOCK_PARAGRAPH, "%s: no line fits, because %s.", title,
                     no_fit ? no_fit : "of a cause that was not saved");
    else if (no_fit)
        document_add(report->document, BLOCK_PARAGRAPH, "%s: a request costs %s; %s.", title, fixed,
                     no_fit);
    else
        document_add(report->document, BLOCK_PARAGRAPH,
                     "%s: a request costs %s, plus its bytes at %s.", title, fixed, rate);
    if (is_known(facts_number(phase->details, "stalled_share")))
        document_add(report->document, BLOCK_DETAIL,
                     "This holds only between stalls, which took %.0f%% of the time.",
                     100 * facts_number(phase->details, "stalled_share"));
    if (json_object_get(phase->details, "classic") &&
        (report_is_full(report) || !setup_find_phase(report->baseline, "randread-q32")))
        add_classic(report, json_object_get(phase->details, "classic"));
}

/* By phase and over all set-ups, so that their bars share a scale. */
static json_t *highest_points(const struct report *report)
{
    json_t *highest = json_object();

    FOR_EACH (const struct setup, setup, report->result->setups) {
        FOR_EACH (const struct phase, phase, setup->phases) {
            g_autoptr(GArray) curve = phase_curve(phase);

            for (guint i = 0; i < curve->len; i++)
                facts_set_number(highest, phase->name,
                                 fmax(facts_number(highest, phase->name),
                                      g_array_index(curve, struct point, i).y));
        }
    }
    return highest;
}

static void add_curve(const struct report *report, const char *title, const struct phase *phase,
                      enum unit unit, double highest)
{
    g_autoptr(GArray) curve = phase_curve(phase);
    struct block *table = document_add_table(report->document, "rrl");

    table_add_row(table, unit == UNIT_NS ? "size" : "from", unit == UNIT_NS ? "median" : "rate",
                  title, NULL);
    for (guint i = 0; i < curve->len; i++) {
        const struct point *point = &g_array_index(curve, struct point, i);
        g_autofree char *bar = g_strnfill(
            point->y > 0 && highest > 0 ? (gsize)lround(point->y / highest * BAR_COLUMNS) : 0, '#');

        table_add_row(table, format_value(point->x, UNIT_BYTES).text,
                      format_value(point->y, unit).text, NULL);
        table_add_cell(table, TONE_QUIET, bar);
    }
}

static bool spans_the_disk(const struct phase *phase)
{
    return !phase_is_part(phase) &&
           (text_equal(phase->workload, "seek") || text_equal(phase->workload, "zones"));
}

static void add_particulars(const struct report *report, const struct setup *setup,
                            const struct phase *phase, double highest)
{
    g_autofree char *title = title_of(report, setup, phase);
    const char *kind = facts_text(setup->facts, "target.kind");
    bool has_curve = json_object_get(phase->details, "curve");
    bool is_overhead = phase->primary == METRIC_OVERHEAD_NS;

    if (is_overhead && (has_curve || facts_text(phase->details, "no_fit")) &&
        (report->result->setups->len <= 2 || report->verbose))
        add_overhead(report, title, phase);
    if (has_curve && !report->page && (!is_overhead || report->verbose))
        add_curve(report, title, phase, is_overhead ? UNIT_NS : UNIT_BYTES_PER_S, highest);
    if (setup == report->baseline && spans_the_disk(phase) && kind && !text_equal(kind, "device"))
        document_add(report->document, BLOCK_PARAGRAPH,
                     "%s spans only %s of file data, not the disk; give the device for that.",
                     title, format_value(facts_number(phase->params, "size"), UNIT_BYTES).text);
}

void report_particulars(const struct report *report)
{
    g_autoptr(json_t) highest = highest_points(report);

    FOR_EACH (const struct setup, setup, report->result->setups)
        FOR_EACH (const struct phase, phase, setup->phases)
            add_particulars(report, setup, phase, facts_number(highest, phase->name));
}
