/* One phase on as many set-ups as fit into one chart. */
#pragma once

#include "report/sections.h"

struct panel {
    const char *title;
    guint count;
    const struct setup *setups[CHART_COLOURS];
    const struct phase *phases[CHART_COLOURS];
};

typedef void panel_drawing(const struct report *report, const struct panel *panel);

/* All but the parts for which their whole speaks well enough. */
bool phase_is_charted(const struct phase *phase);
/* Covers those phases of every set-up. */
void for_each_panel(const struct report *report, panel_drawing *draw);
/* A set-up keeps its colour from chart to chart. */
struct series *panel_add_series(const struct report *report, const struct panel *panel, guint index,
                                struct chart *chart);
