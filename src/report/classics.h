/* The classic benchmarks' figures, laid out as their users know them. */
#pragma once

#include "report/sections.h"

void report_bonnie(const struct report *report);
void report_postmark(const struct report *report);
