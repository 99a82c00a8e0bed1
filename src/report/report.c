#include "report/report.h"

#include "base/list.h"
#include "base/text.h"
#include "model/about.h"
#include "model/profile.h"
#include "report/classics.h"
#include "report/inventory.h"
#include "report/sections.h"

/* By default only for the first gap, which is the widest that has a cause. */
static void add_time(const struct report *report)
{
    const struct finding *first = NULL;

    FOR_EACH (const struct finding, finding, report->result->findings)
        first = !first && finding->against ? finding : first;
    FOR_EACH (const struct phase, phase, report->baseline->phases) {
        bool is_first =
            first && (text_equal(first->phase, phase->name) || report->baseline->phases->len == 1);

        if (is_first || (report->verbose && !phase_is_part(phase)))
            report_time_split(report, phase, report->verbose ? NULL : first);
        if (phase_profile(phase))
            report_profile(report, phase);
    }
}

struct document *report_build(const struct result *result, bool verbose)
{
    if (result_about(result))
        return inventory_report(result, verbose);

    struct report report = {result, result->setups->pdata[0], document_new(), verbose};

    if (result->partial)
        document_add(report.document, BLOCK_LEAD, "Partial result: the run was stopped early%s%s.",
                     result->stopped_by ? " by " : "",
                     result->stopped_by ? result->stopped_by : "");
    report_headline(&report);
    report_figures(&report);
    report_bonnie(&report);
    report_postmark(&report);
    FOR_EACH (const struct setup, setup, result->setups)
        FOR_EACH (const struct phase, phase, setup->phases)
            report_particulars(&report, setup, phase);
    FOR_EACH (const struct phase, phase, report.baseline->phases)
        if (has_whole_samples(result, phase) && (verbose || !phase_is_part(phase)))
            report_samples(&report, phase);
    if (verbose)
        report_details(&report);
    report_findings(&report, false);
    add_time(&report);
    report_facts(&report);
    report_findings(&report, true);
    report_method(&report);
    return report.document;
}
