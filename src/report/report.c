#include "report/report.h"

#include "model/about.h"
#include "report/classics.h"
#include "report/sections.h"

/* A list of sections ends in an empty row. */
struct section {
    void (*add)(const struct report *report);
    const char *heading;
    bool appendix;
    bool only_verbose;
};

static void report_partial(const struct report *report)
{
    const char *cause = report->result->stopped_by;

    if (report->result->partial)
        document_add(report->document, BLOCK_ALERT,
                     "Partial result: the run was stopped early%s%s.", cause ? " by " : "",
                     cause ? cause : "");
}

static const struct section as_text[] = {
    {report_partial},
    {report_headline},
    {report_figures},
    {report_pasted},
    {report_bonnie},
    {report_postmark},
    {report_particulars},
    {report_samples},
    {report_details, .only_verbose = true},
    {report_sweeps, .only_verbose = true},
    {report_timelines, .only_verbose = true},
    {report_tails, .only_verbose = true},
    {report_causes},
    {report_time},
    {report_facts},
    {report_notes},
    {report_method},
    {report_driver_costs},
    {NULL},
};

static const struct section as_page[] = {
    {report_partial},
    {report_headline},
    {report_causes},
    {report_driver_costs},
    {report_sweeps, "The sweep"},
    {report_ratios, "What changed"},
    {report_figures, "Figures"},
    {report_pasted},
    {report_bonnie},
    {report_postmark},
    {report_notes},
    {report_curves, "Curves"},
    {report_particulars},
    {report_samples, "Samples"},
    {report_timelines, "Over time"},
    {report_tails, "Latency, out to the tail"},
    {report_time_charts, "Where the time went"},
    {report_profiles, "Profile"},
    {report_differing_facts, "Facts that differ"},
    {report_method, "How it was made"},
    {report_origin},
    {report_details, "Percentiles and times in full", .appendix = true},
    {report_time},
    {report_all_facts, "All facts", .appendix = true},
    {NULL},
};

static const struct section disks_as_text[] = {{report_inventory}, {NULL}};

static const struct section disks_as_page[] = {
    {report_inventory},
    {report_origin, "How it was made"},
    {report_all_facts, "All facts", .appendix = true},
    {NULL},
};

static const struct section as_values[] = {{report_values}, {NULL}};

static const struct section *sections_for(const struct result *result, enum layout layout)
{
    if (layout == LAYOUT_VALUES)
        return as_values;
    if (result_about(result))
        return layout == LAYOUT_PAGE ? disks_as_page : disks_as_text;
    return layout == LAYOUT_PAGE ? as_page : as_text;
}

struct document *report_build(const struct result *result, enum layout layout, bool verbose)
{
    struct report report = {result, result->setups->len ? result->setups->pdata[0] : NULL,
                            document_new(), verbose, layout == LAYOUT_PAGE};

    for (const struct section *section = sections_for(result, layout); section->add; section++) {
        if (section->heading)
            document_add(report.document, section->appendix ? BLOCK_APPENDIX : BLOCK_HEADING, "%s",
                         section->heading);
        if (verbose || !section->only_verbose)
            section->add(&report);
        document_end_section(report.document);
    }
    if (layout == LAYOUT_MESSAGE)
        report_origin(&report);
    return report.document;
}
