/* What only some workloads have to show. */
#include "report/sections.h"

void report_particulars(const struct report *report, const struct setup *setup,
                        const struct phase *phase)
{
    (void)report;
    (void)setup;
    (void)phase;
}
