/* The parts of a report, and the wording that they share. */
#pragma once

#include "model/result.h"
#include "report/document.h"

struct report {
    const struct result *result;
    const struct setup *baseline;
    struct document *document;
    bool verbose;
    bool page; /* there is room for every chart, and for details that can be folded away */
};

static inline bool report_is_full(const struct report *report)
{
    return report->verbose || report->page;
}

/* Each adds nothing where it has nothing to say. */
void report_headline(const struct report *report);
void report_causes(const struct report *report);
void report_notes(const struct report *report);
void report_figures(const struct report *report);
void report_pasted(const struct report *report);
void report_particulars(const struct report *report);
void report_samples(const struct report *report);
void report_details(const struct report *report);
void report_time(const struct report *report);
void report_profiles(const struct report *report);
void report_facts(const struct report *report);
void report_differing_facts(const struct report *report);
void report_all_facts(const struct report *report);
void report_method(const struct report *report);
void report_driver_costs(const struct report *report);
void report_origin(const struct report *report);
/* All of a result that describes disks, or a change to them. */
void report_inventory(const struct report *report);
/* One table with a row for each value, in base units and full precision. */
void report_values(const struct report *report);

/* Charts. */
void report_ratios(const struct report *report);
void report_sweeps(const struct report *report);
void report_curves(const struct report *report);
void report_timelines(const struct report *report);
void report_tails(const struct report *report);
void report_time_charts(const struct report *report);
void report_flames(const struct report *report, const struct phase *like);

/* The set-ups, less a last one that only holds what else a paste had beside its tables. */
guint report_compared_count(const struct report *report);
/* The operations, or else the repeats, in the sum of a profile. */
double profile_work(const json_t *sum);
/* By bytes or by operations, whichever the phase is judged by. */
enum metric phase_rate(const struct phase *phase);
enum metric phase_cpu_cost(const struct phase *phase);
enum tone verdict_tone(enum verdict verdict);

/* "a, b and 7 more", with no more than `most` items. */
char *list_briefly(const GPtrArray *names, guint most);
/* "randread 4 KiB q32": the phase with those of its parameters that all set-ups share. */
char *phase_title(const struct result *result, const struct phase *phase);
struct short_text format_figure(const struct phase *phase, enum metric metric);
/* "-73% [-75, -71]" or "x8.5 [7.9, 9.1]". */
struct short_text format_change(struct interval ratio);
/* Adds the cells for the change and the verdict; empty ones if `comparison` is NULL. */
void table_add_verdict(struct block *table, const struct comparison *comparison);
/* Whether a phase's samples are whole runs or plain numbers, few enough to be looked at singly. */
bool has_whole_samples(const struct result *result, const struct phase *phase);
