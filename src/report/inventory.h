/* The report of a result that describes disks, or a change to them. */
#pragma once

#include "model/result.h"
#include "report/document.h"

struct document *inventory_report(const struct result *result, bool verbose);
