/* A profile's stacks as flame graphs. Two sides share one scale, and are coloured by their change.
 */
#include "analysis/gap.h"
#include "base/list.h"
#include "base/text.h"
#include "model/profile.h"
#include "report/sections.h"

#include <string.h>

#define NARROWEST_SHARE 0.004
#define DEEPEST 64
/* Of a thousand frames that did not change, about three get a colour by chance. */
#define DEVIATIONS 3

enum {
    BEFORE,
    AFTER,
    SIDES
};

struct frame {
    double ns[SIDES];
    GTree *callees; /* by name */
};

struct graph {
    const char *names[SIDES]; /* of the set-ups; only the first for a lone one */
    double work[SIDES];
    double widest_ns; /* for each unit of work */
};

static void frame_free(void *frame)
{
    g_tree_unref(((struct frame *)frame)->callees);
    g_free(frame);
}

static int by_name(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return strcmp(a, b);
}

static struct frame *frame_new(void)
{
    struct frame *frame = g_new0(struct frame, 1);

    frame->callees = g_tree_new_full(by_name, NULL, g_free, frame_free);
    return frame;
}

static void add_stack(struct frame *frame, const char *stack, int side, double ns)
{
    g_auto(GStrv) names = g_strsplit(stack, ";", -1);

    frame->ns[side] += ns;
    for (int depth = 0; depth < DEEPEST && names[depth]; depth++) {
        struct frame *callee = g_tree_lookup(frame->callees, names[depth]);

        if (!callee)
            g_tree_insert(frame->callees, g_strdup(names[depth]), callee = frame_new());
        frame = callee;
        frame->ns[side] += ns;
    }
}

/* Returns the work done, in MiB or in operations. */
static double add_side(struct frame *root, const struct phase *phase, int side, bool by_bytes)
{
    g_autoptr(json_t) sum = profile_sum(phase_profile(phase));
    const char *stack;
    json_t *ns;

    json_object_foreach (json_object_get(phase_profile(phase), "stacks"), stack, ns)
        if (json_number_value(ns) > 0)
            add_stack(root, stack, side, json_number_value(ns));
    return by_bytes ? facts_number(json_object_get(sum, "counters"), "bytes") / MIB
                    : profile_work(sum);
}

/* Samples come as Poisson counts, which gives the change that chance alone would bring. */
static double heat_of(const struct graph *graph, const struct frame *frame)
{
    double before = frame->ns[BEFORE] / graph->work[BEFORE];
    double after = frame->ns[AFTER] / graph->work[AFTER];
    double pooled =
        (frame->ns[BEFORE] + frame->ns[AFTER]) / (graph->work[BEFORE] + graph->work[AFTER]);
    double variance =
        1e9 / PROFILE_SAMPLES_PER_S * pooled * (1 / graph->work[BEFORE] + 1 / graph->work[AFTER]);

    return fabs(after - before) > DEVIATIONS * sqrt(variance)
               ? (after - before) / fmax(before, after)
               : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST */
static void add_spans(struct chart *chart, const struct graph *graph, int side, const char *name,
                      const struct frame *frame, struct chart_span place)
{
    double width = frame->ns[side] / graph->work[side];

    if (!(width >= NARROWEST_SHARE * graph->widest_ns))
        return;

    struct chart_span *span = chart_add_span(chart, name, place.row++, place.from, width);

    if (graph->names[AFTER]) {
        span->heat = heat_of(graph, frame);
        span->note = g_strdup_printf("%s, against %s", format_ns(width).text,
                                     format_ns(frame->ns[!side] / graph->work[!side]).text);
    }
    for (GTreeNode *node = g_tree_node_first(frame->callees); node; node = g_tree_node_next(node)) {
        const struct frame *callee = g_tree_node_value(node);

        add_spans(chart, graph, side, g_tree_node_key(node), callee, place);
        place.from += callee->ns[side] / graph->work[side];
    }
}

static void draw(const struct report *report, const struct graph *graph, int side,
                 const struct frame *root, const char *title)
{
    struct chart *chart = chart_new(CHART_FLAME, "%s on %s", title, graph->names[side]);

    axis_set(&chart->x, "CPU", UNIT_NS, SCALE_EXTENT);
    chart->x.most = graph->widest_ns;
    add_spans(chart, graph, side, "all", root, (struct chart_span){0});
    document_add_chart(report->document, chart);
}

/* `other` is NULL for a lone set-up. */
static void draw_pair(const struct report *report, const struct phase *like,
                      const struct setup *other, const struct phase *twin)
{
    bool by_bytes = unit_of_work(like, other ? twin : like) == COUNTER_BYTES;
    g_autofree char *title = g_strdup_printf("%s: CPU per %s", like->name, by_bytes ? "MiB" : "op");
    struct frame *root = frame_new();
    struct graph graph = {{report->baseline->name, other ? other->name : NULL},
                          {add_side(root, like, BEFORE, by_bytes),
                           other ? add_side(root, twin, AFTER, by_bytes) : NAN}};

    graph.widest_ns =
        fmax(root->ns[BEFORE] / graph.work[BEFORE], root->ns[AFTER] / graph.work[AFTER]);
    if (other && !document_is_full(report->document))
        document_add(
            report->document, BLOCK_PARAGRAPH,
            "The commonest stacks of %s, callers on top, on one scale. Orange takes more "
            "CPU on %s than on %s, and hatched blue less; grey differs by no more than chance.",
            like->name, other->name, report->baseline->name);
    for (int side = other ? AFTER : BEFORE; side >= 0 && isfinite(graph.widest_ns); side--)
        draw(report, &graph, side, root, title);
    frame_free(root);
}

void report_flames(const struct report *report, const struct phase *like)
{
    if (report->result->setups->len == 1)
        draw_pair(report, like, NULL, NULL);
    FOR_EACH (const struct setup, setup, report->result->setups) {
        const struct phase *twin = setup_counterpart(setup, report->baseline, like);

        if (setup != report->baseline && twin && phase_profile(twin))
            draw_pair(report, like, setup, twin);
    }
}
