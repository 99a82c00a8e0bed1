/* Why: the causes of the gaps in a result, and what holds a single set-up back. */
#pragma once

#include "analysis/gap.h"

/* In the slow phase's details: by faster set-up and setting, the little that --prove closed. */
#define RULED_OUT "ruled_out"

/* Needs the comparisons and the notes. */
void add_causes(struct result *result);
void sort_findings(struct result *result);

/* For an experiment. The first is NULL unless the two sides differ in that device setting. */
struct finding *suspect_of_setting(const struct gap *gap, const char *setting);
struct finding *unexplained_for(const struct gap *gap);
