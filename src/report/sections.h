/* The parts of a report, and the wording that they share. */
#pragma once

#include "model/result.h"
#include "report/document.h"

struct report {
    const struct result *result;
    const struct setup *baseline;
    struct document *document;
    bool verbose;
};

void report_headline(const struct report *report);
void report_figures(const struct report *report);
void report_samples(const struct report *report, const struct phase *phase);
void report_details(const struct report *report);
/* Of all set-ups, or of the two sides of `gap`. */
void report_time_split(const struct report *report, const struct phase *like,
                       const struct finding *gap);
void report_profile(const struct report *report, const struct phase *like);
void report_facts(const struct report *report);
/* The notes, or else the causes. */
void report_findings(const struct report *report, bool notes);
void report_method(const struct report *report);

/* The sentence for one phase's `details`, such as a cliff; and its tables. */
void report_particulars(const struct report *report, const struct setup *setup,
                        const struct phase *phase);

/* "randread 4 KiB q32": the phase with those of its parameters that all set-ups share. */
char *phase_title(const struct result *result, const struct phase *phase);
struct short_text format_figure(const struct phase *phase, enum metric metric);
/* "-73% [-75, -71]" or "x8.5 [7.9, 9.1]". */
struct short_text format_change(struct interval ratio);
/* Adds the cells for the change and the verdict; empty ones if `comparison` is NULL. */
void table_add_verdict(struct block *table, const struct comparison *comparison);
/* Whether a phase's samples are whole runs or plain numbers, few enough to be looked at singly. */
bool has_whole_samples(const struct result *result, const struct phase *phase);
