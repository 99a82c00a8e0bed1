#include "report/report.h"

#include "base/list.h"
#include "model/about.h"
#include "report/classics.h"
#include "report/inventory.h"
#include "report/sections.h"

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
    report_facts(&report);
    report_findings(&report);
    report_method(&report);
    return report.document;
}
