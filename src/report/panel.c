#include "report/panel.h"

#include "base/list.h"

static void draw_phase(const struct report *report, const struct setup *owner,
                       const struct phase *like, GHashTable *drawn, panel_drawing *draw)
{
    const GPtrArray *setups = report->result->setups;
    g_autofree char *title = phase_title(report->result, like);
    struct panel panel = {title};

    FOR_EACH (const struct setup, setup, setups) {
        struct phase *phase = setup_counterpart(setup, owner, like);

        if (phase && g_hash_table_add(drawn, phase)) {
            panel.setups[panel.count] = setup;
            panel.phases[panel.count++] = phase;
        }
        if (panel.count &&
            ((setup_index + 1) % CHART_COLOURS == 0 || setup_index + 1 == setups->len)) {
            draw(report, &panel);
            panel.count = 0;
        }
    }
}

bool phase_is_charted(const struct phase *phase)
{
    static const char *const covered[] = {"postmark", "seek", NULL};

    return !phase_is_part(phase) || !phase->workload || !g_strv_contains(covered, phase->workload);
}

void for_each_panel(const struct report *report, panel_drawing *draw)
{
    g_autoptr(GHashTable) drawn = g_hash_table_new(NULL, NULL);

    FOR_EACH (const struct setup, setup, report->result->setups)
        FOR_EACH (const struct phase, phase, setup->phases)
            if (phase_is_charted(phase) && !g_hash_table_contains(drawn, phase))
                draw_phase(report, setup, phase, drawn, draw);
}

struct series *panel_add_series(const struct report *report, const struct panel *panel, guint index,
                                struct chart *chart)
{
    struct series *series = chart_add_series(chart, panel->setups[index]->name);
    guint place = 0;

    g_ptr_array_find(report->result->setups, panel->setups[index], &place);
    series->colour = place % CHART_COLOURS;
    return series;
}
